import pytest

from moonlet.cli.options import Options, UsageError, usage_of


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
        ("--jit script.lua", "'--jit' needs off, auto, always, native or native-always, not 'script.lua'"),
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


@pytest.mark.parametrize(("version", "option"), [("5.1", "-E"), ("5.1", "-W"), ("5.3", "-W")])
def test_options_of_other_versions_are_unknown(version, option):
    with pytest.raises(UsageError, match=f"unrecognized option '{option}'"):
        parse(f"{option} --lua-version {version}")


def test_version_applies_to_the_options_before_it():
    assert parse("-W -l a --jit off --lua-version=5.4").actions == [("-W", ""), ("-l", "a")]
    assert parse("-e --x --lua-version 5.1").actions == [("-e", "--x")]


@pytest.mark.parametrize("line", ["script.lua --lua-version 5.1", "-- --lua-version=5.1", "- --lua-version=5.1"])
def test_arguments_of_the_script_name_no_version(line):
    assert parse(line).dialect.version == "5.3"


def test_usage_is_that_of_the_version():
    assert "-l g=mod" in usage_of(["moonlet", "-h", "--lua-version", "5.4"])
    assert "-E " not in usage_of(["moonlet", "--lua-version", "5.1"])
