"""From a file's text or bytes to Lua source, and the encoding of the strings in it."""

import codecs

from moonlet.compiler.loader import strip_file_prefix
from moonlet.datafiles.errors import syntax_error
from moonlet.embed.encodings import extends_ascii

# UTF-32 is before UTF-16, because its little-endian mark begins with the other's.
_MARKS = {
    "utf-8": (codecs.BOM_UTF8,),
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}


def codec_of_strings(encoding: str | None) -> str:
    """Lua cannot read an encoding such as UTF-16. A text in one is converted to UTF-8, and so are its strings."""
    codec = codecs.lookup(encoding or "utf-8").name
    return codec if extends_ascii(codec) else "utf-8"


def source_of(text: str | bytes | bytearray, name: str, encoding: str | None) -> tuple[str, str]:
    """The source as a Lua string, and the codec of its strings. A byte order mark wins over `encoding`."""
    encoding = encoding or "utf-8"
    if isinstance(text, str):
        data = _encoded(text.removeprefix("\N{BYTE ORDER MARK}"), name, codec_of_strings(encoding))
    elif isinstance(text, (bytes, bytearray, memoryview)):
        data = bytes(text)
        encoding = next((codec for codec, marks in _MARKS.items() if data.startswith(marks)), encoding)
        if not extends_ascii(encoding):
            data = _encoded(_decoded(data, name, encoding), name, "utf-8")
    else:
        raise TypeError(f"loads takes str or bytes, not {type(text).__name__}")
    return strip_file_prefix(data).decode("latin-1"), codec_of_strings(encoding)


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
