"""Lua 5.3 bytecode: instructions, prototypes and binary chunks."""
