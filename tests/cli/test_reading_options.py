import pytest

from moonlet.cli.options import Options, UsageError


def parse(line):
    return Options(["moonlet", *line.split()])


@pytest.mark.parametrize(
    ("line", "name", "value"),
    [
        ("--jit always", "jit", "always"),
        ("--max-steps=12", "max_steps", 12),
        ("--max-seconds 0.25", "max_seconds", 0.25),
        ("--max-memory 100", "max_memory", 100),
        ("--max-memory 3k", "max_memory", 3 << 10),
        ("--max-memory=1G", "max_memory", 1 << 30),
        ("--hash-seed 0", "hash_seed", 0),
        ("--hash-seed=0xff", "hash_seed", 255),
        ("--opcode-key=-a=b", "opcode_key", "-a=b"),
        ("script.lua --sandbox", "sandbox", False),
    ],
)
def test_values(line, name, value):
    assert getattr(parse(line), name) == value


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("-e", "'-e' needs argument"),
        ("-l -e x", "'-l' needs argument"),
        ("-iv", "unrecognized option '-iv'"),
        ("---", "unrecognized option '---'"),
        ("--sandbox=yes", "unrecognized option '--sandbox=yes'"),
        ("--key-file=", "'--key-file' needs argument"),
        ("--jit script.lua", "'--jit' needs off, auto or always, not 'script.lua'"),
        ("--max-steps=0", "'--max-steps' needs a positive integer, not '0'"),
        ("--max-seconds nan", "'--max-seconds' needs a positive number, not 'nan'"),
        ("--max-memory M", "'--max-memory' needs a positive number of bytes, such as 65536, 512K, 64M or 1G, not 'M'"),
        ("--hash-seed=-1", "'--hash-seed' needs 'random' or an integer from 0 to 4294967295, not '-1'"),
    ],
)
def test_mistakes_are_named(line, message):
    with pytest.raises(UsageError) as caught:
        parse(line)
    assert str(caught.value) == message


def test_dash_is_standard_input_unless_options_have_ended():
    assert parse("- a").script_path() is None
    assert parse("-- -").script_path() == "-"
    assert not parse("-v --").has_script()
