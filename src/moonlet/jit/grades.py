"""The grades of compiled code. Each takes several times as long to make as the one before."""

PYTHON, PLAIN, OPTIMISED = range(3)  # The last two are machine code.
