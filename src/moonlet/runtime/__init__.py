"""The heap of a Lua state, and the rules of the language that act on it."""
