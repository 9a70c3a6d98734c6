"""The libraries in which Lua 5.1 differs from 5.3. Each module takes the place of the one of its name."""

ABSENT_LIBRARIES = ("utf8",)
# Beyond those that every version has in `modules`.
OWN_MODULES = ("bit",)
