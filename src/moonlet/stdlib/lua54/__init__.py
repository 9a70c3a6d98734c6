"""The libraries in which Lua 5.4 differs from 5.3. Each module takes the place of the one of its name."""

ABSENT_LIBRARIES = ()
OWN_MODULES = ()
