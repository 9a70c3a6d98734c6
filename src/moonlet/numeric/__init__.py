"""The rules for Lua numbers, shared by constant folding and execution."""
