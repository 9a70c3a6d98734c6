"""From a file's text or bytes to Lua source, and the encoding of the strings in it."""

import codecs

from moonlet.compiler.loader import strip_file_prefix
from moonlet.datafiles.errors import syntax_error
from moonlet.embed.encodings import extends_ascii


def codec_of_strings(encoding: str | None) -> str:
    """Lua cannot read an encoding such as UTF-16. A text in one is converted to UTF-8, and so are its strings."""
    codec = codecs.lookup(encoding or "utf-8").name
    return codec if extends_ascii(codec) else "utf-8"


def source_of(text: str | bytes | bytearray, name: str, encoding: str | None) -> tuple[str, str]:
    """The source as a Lua string, and the codec of its strings."""
    if not isinstance(text, (str, bytes, bytearray)):
        raise TypeError(f"loads takes str or bytes, not {type(text).__name__}")
    codec = codec_of_strings(encoding)
    if not isinstance(text, str) and encoding and not extends_ascii(encoding):
        text = _decoded(bytes(text), name, encoding)
    data = _encoded(text.removeprefix("\N{BYTE ORDER MARK}"), name, codec) if isinstance(text, str) else bytes(text)
    return strip_file_prefix(data).decode("latin-1"), codec


def _decoded(data: bytes, name: str, codec: str) -> str:
    try:
        return data.decode(codec)
    except UnicodeDecodeError as error:
        before = error.object[: error.start].decode(codec, "replace")
        raise syntax_error(f"invalid {codec} ({error.reason})", name, before) from None


def _encoded(text: str, name: str, codec: str) -> bytes:
    try:
        return text.encode(codec, "surrogateescape")
    except UnicodeEncodeError as error:
        raise syntax_error(f"{codec} cannot encode {text[error.start]!r}", name, text[: error.start]) from None
