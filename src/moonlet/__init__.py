"""Lua 5.3, written in Python."""

__version__ = "0.1.0"
