"""Which encodings can be those of Lua's strings."""

_ASCII = bytes(range(128))
_SAMPLE_OF_SCRIPTS = "éЖ€あ中한"


def extends_ascii(encoding: str) -> bool:
    """Whether ASCII text is its own bytes and no other text's. A byte order mark or a shift sequence breaks that."""
    try:
        others = [character.encode(encoding, "ignore") for character in _SAMPLE_OF_SCRIPTS]
        return (
            "a".encode(encoding) == b"a"
            and not any(data and data.isascii() for data in others)
            and _ASCII.decode(encoding) == _ASCII.decode()
        )
    except UnicodeError:
        return False
