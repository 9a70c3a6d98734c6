"""The sizes that lua5.1 makes its libraries' tables with, and the order in which their keys arrive."""

from __future__ import annotations

from moonlet.stdlib.registration_order import RegistrationOrder

ORDER = RegistrationOrder(
    libraries={
        "_G": (
            2,
            "_G assert collectgarbage dofile error gcinfo getfenv getmetatable loadfile load loadstring next pcall "
            "print rawequal rawget rawset select setfenv setmetatable tonumber tostring type unpack xpcall _VERSION "
            "ipairs pairs newproxy coroutine package module require table io os string math debug",
        ),
        "package": (2, "loadlib seeall loaders path cpath config loaded preload"),
        "coroutine": (6, "create resume running status wrap yield"),
        "table": (9, "concat foreach foreachi getn maxn insert remove setn sort"),
        "io": (11, "close flush input lines open output popen read tmpfile type write stdin stdout stderr"),
        "os": (11, "clock date difftime execute exit getenv remove rename setlocale time tmpname"),
        "string": (15, "byte char dump find format gfind gmatch gsub len lower match rep reverse sub upper"),
        "math": (
            28,
            "abs acos asin atan2 atan ceil cosh cos deg exp floor fmod frexp ldexp log10 log max min modf pow rad "
            "random randomseed sinh sin sqrt tanh tan pi huge mod",
        ),
        "debug": (
            14,
            "debug getfenv gethook getinfo getlocal getregistry getmetatable getupvalue setfenv sethook setlocal "
            "setmetatable setupvalue traceback",
        ),
    },
    file_metatable=(0, "__index close flush lines read seek setvbuf write __gc __tostring"),
    loaded=(1, "_G coroutine package table io os string math debug"),
)
