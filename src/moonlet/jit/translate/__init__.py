"""From bytecode and feedback to IR.

builder.py keeps the state of the frame being translated, and control.py walks its blocks. The other modules
each translate one family of instructions, choosing from the feedback which cases to hold.
"""
