"""The `encoding` option."""

import codecs

from moonlet.embed.encodings import extends_ascii


def codec_of(encoding: str | None) -> str:
    """The name of the codec by which a `str` becomes Lua's bytes."""
    codec = codecs.lookup(encoding or "utf-8").name
    if codec != "utf-8" and not extends_ascii(codec):
        raise ValueError(
            f"the encoding must agree with ASCII, with no byte order mark or shift state, and {encoding} does not"
        )
    return codec
