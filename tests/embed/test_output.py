import codecs
import io
import os
import select
import subprocess
import sys
import tempfile

import pytest
from event_loops import SECONDS_UNTIL_STUCK

from moonlet import Lua, LuaError

SPLIT_CHARACTER = r"io.write('\xc3') io.flush() io.write('\xa9') print('!')"


@pytest.mark.filterwarnings("ignore:codecs.open:DeprecationWarning")
@pytest.mark.parametrize("opener", [open, codecs.open])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_a_text_file_gets_whole_characters_in_its_own_encoding(opener, encoding, tmp_path):
    with opener(tmp_path / "out", "w", encoding=encoding) as sink:
        Lua(trusted=True, stdout=sink).execute(SPLIT_CHARACTER)
    assert (tmp_path / "out").read_bytes() == "é!\n".encode(encoding)


@pytest.mark.parametrize("opener", [tempfile.NamedTemporaryFile, tempfile.SpooledTemporaryFile])
def test_a_wrapper_of_a_binary_file_gets_bytes(opener):
    with opener() as sink:
        Lua(trusted=True, stdout=sink).execute(SPLIT_CHARACTER)
        sink.seek(0)
        assert sink.read() == "é!\n".encode()


def test_closing_writes_an_unfinished_character():
    sink = io.StringIO()
    with Lua(trusted=True, stdout=sink) as lua:
        lua.execute(r"io.write('a\xc3')")
    assert sink.getvalue() == "a\udcc3"


@pytest.mark.parametrize("wrap", [codecs.getwriter("utf-8"), lambda file: io.TextIOWrapper(file, "utf-16")])
def test_bytes_that_a_text_file_cannot_hold_are_refused(wrap):
    with pytest.raises(LuaError, match=r"cannot write to stdout: .* can't encode"):
        Lua(stdout=wrap(io.BytesIO())).execute(r"print('\xff')")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-7", "iso2022_jp", "hz", "raw_unicode_escape", "idna"])
def test_an_encoding_with_a_mark_or_a_state_is_refused(encoding):
    with pytest.raises(ValueError, match="byte order mark or shift state"):
        Lua(encoding=encoding)


@pytest.mark.parametrize("encoding", ["cp1251", "koi8_r", "gb18030", "euc_jp", "cp932"])
def test_other_encodings_are_taken(encoding):
    assert Lua(encoding=encoding).eval("'Ж' .. ...", "я") == "Жя"


@pytest.mark.parametrize("output_is_terminal", [True, False])
@pytest.mark.parametrize(
    "command", [["-m", "moonlet", "-e"], ["-c", "import moonlet, sys; moonlet.Lua(trusted=True).execute(sys.argv[1])"]]
)
def test_a_prompt_shows_before_a_read_from_a_terminal(command, output_is_terminal, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    keyboard, terminal = os.openpty()
    screen, stdout = os.openpty() if output_is_terminal else os.pipe()
    arguments = [sys.executable, *command, "io.write('name? ') io.read()"]
    with subprocess.Popen(arguments, stdin=terminal, stdout=stdout):
        shown = select.select([screen], [], [], SECONDS_UNTIL_STUCK)[0] and os.read(screen, 100)
        os.write(keyboard, b"Ada\n")
    for descriptor in (keyboard, terminal, screen, stdout):
        os.close(descriptor)
    assert shown == b"name? "
