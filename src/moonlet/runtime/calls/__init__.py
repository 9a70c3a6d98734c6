"""Calling Lua from Python code that can be unwound, and Python from Lua."""
