"""Loading a chunk in Moonlet and in real Lua. Each gives the dumped function, or the error message as a str."""

from lupa import lua53

from moonlet.bytecode.dump import dump
from moonlet.bytecode.errors import ChunkError
from moonlet.bytecode.verifier import verify
from moonlet.compiler.loader import load_chunk

real_lua = lua53.LuaRuntime(encoding=None)
_load_and_dump = real_lua.eval("""
    function(data, name, mode, strip)
        local loaded, message = load(data, name, mode)
        return loaded and string.dump(loaded, strip), message
    end
""")


def _as_bytes(chunk):
    return chunk.encode("latin-1") if isinstance(chunk, str) else chunk


def real_load(chunk, name="=test", mode="bt", strip=False):
    dumped, message = _load_and_dump(_as_bytes(chunk), _as_bytes(name), _as_bytes(mode), strip)
    # The limits that have no position are run-time errors, to which lupa adds a traceback.
    return dumped or message.decode("latin-1").partition("\nstack traceback:")[0]


def moonlet_load(chunk, name="=test", mode="bt", strip=False):
    try:
        prototype = load_chunk(_as_bytes(chunk), name, mode)
    except ChunkError as error:
        return str(error)
    verify(prototype)
    return dump(prototype, strip)


def load_in_both(chunk, **options):
    """The outcome, which must be the same."""
    outcome = moonlet_load(chunk, **options)
    assert outcome == real_load(chunk, **options)
    return outcome
