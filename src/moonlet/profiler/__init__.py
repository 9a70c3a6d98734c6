"""Time by Lua function and line, from samples of the stack.

sampler.py and alarm.py decide when to look, stacks.py reads the stack, names.py says what its functions are called,
and tally.py adds the samples up. table.py and speedscope.py show the result.
"""
