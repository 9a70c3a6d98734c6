"""Lua inside a Python program."""
