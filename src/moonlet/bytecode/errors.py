"""Why a chunk did not load."""


class Place:
    """Where the compiler gave up. `line` is that of its message, and `offset` where the token starts in the source.

    `context` is the start of a token some way before it. `culprit` is the text of an earlier token, if the error is
    about that one. `is_at_end` says that the source ran out, perhaps within the token.
    """

    __slots__ = ("context", "culprit", "is_at_end", "line", "offset", "problem")

    def __init__(self, line: int, offset: int, context: int, problem: str) -> None:
        self.line = line
        self.offset = offset
        self.context = context
        self.problem = problem  # The message without its position and its token.
        self.culprit: str | None = None
        self.is_at_end = False


class ChunkError(Exception):
    """Bad source or a bad binary chunk. The message is a Lua string, the one that `load` returns."""

    place: Place | None = None  # Only source has one.


class Inconsistency(Exception):
    """A binary chunk is complete, but no compiler could have written it. The message is the cause."""


def binary_chunk_error(chunk_name: str, problem: str) -> ChunkError:
    name = chunk_name.partition("\0")[0]
    if name.startswith(("@", "=")):
        name = name[1:]
    elif name.startswith("\x1b"):  # `load` names a chunk after its own content.
        name = "binary string"
    return ChunkError(f"{name}: {problem}")
