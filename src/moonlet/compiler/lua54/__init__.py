"""Where the compiler of Lua 5.4 differs from that of 5.3."""
