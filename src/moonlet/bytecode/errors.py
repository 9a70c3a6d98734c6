"""Why a chunk did not load."""


class ChunkError(Exception):
    """Bad source or a bad binary chunk. The message is a Lua string, the one that `load` returns."""


class Inconsistency(Exception):
    """A binary chunk is complete, but no compiler could have written it. The message is the cause."""


def binary_chunk_error(chunk_name: str, problem: str) -> ChunkError:
    name = chunk_name.partition("\0")[0]
    if name.startswith(("@", "=")):
        name = name[1:]
    elif name.startswith("\x1b"):  # `load` names a chunk after its own content.
        name = "binary string"
    return ChunkError(f"{name}: {problem}")
