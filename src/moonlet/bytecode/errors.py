"""Why a chunk did not load."""


class ChunkError(Exception):
    """Bad source or a bad binary chunk. The message is a Lua string, the one that `load` returns."""
