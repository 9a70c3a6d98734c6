"""Where the compiler of Lua 5.1 differs from that of 5.3."""
