"""The libraries in which Lua 5.1 differs from 5.3. Each module takes the place of the one of its name."""

ABSENT_LIBRARIES = ("utf8",)
# `require` finds these in a trusted state, and a host can give them to a sandbox.
OPTIONAL_MODULES = ("bit",)
