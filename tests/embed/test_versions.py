"""Choosing a version of Lua, for a state and for a chunk."""

import pickle

import pytest

import moonlet
from moonlet import Lua
from moonlet.dialects import VERSIONS

# Of `compile("return 1", name="old.lua")`, from release 0.1.0.
PICKLE_WITHOUT_A_VERSION = b"cmoonlet\nChunk\n(Vreturn 1\nVold.lua\ntR."


def test_a_state_knows_its_version_and_keeps_it():
    assert [Lua(version=version).version for version in VERSIONS] == list(VERSIONS)
    assert Lua().version == "5.3"
    with pytest.raises(AttributeError):
        Lua().version = "5.1"


@pytest.mark.parametrize(("version", "kind"), [("5.2", ValueError), (5.1, TypeError), (None, TypeError)])
def test_an_unknown_version_is_refused(version, kind):
    for make in (Lua, lambda version: moonlet.compile("", version=version)):
        with pytest.raises(kind, match=r"version must be one of '5\.1', '5\.3', '5\.4'"):
            make(version=version)


def test_a_chunks_version_is_part_of_it():
    chunks = [moonlet.compile("return 1", version=version) for version in VERSIONS]
    assert len(set(chunks)) == 3 and chunks[0] != chunks[1]
    assert [chunk.version for chunk in chunks] == list(VERSIONS)
    assert pickle.loads(pickle.dumps(chunks)) == chunks
    assert [*map(repr, chunks[:2])] == ["<Lua 5.1 chunk '<script>'>", "<Lua chunk '<script>'>"]
    assert pickle.loads(PICKLE_WITHOUT_A_VERSION) == moonlet.compile("return 1", name="old.lua", version="5.3")


@pytest.mark.parametrize(
    "use",
    [Lua.execute, Lua.load, lambda lua, chunk: lua.execute(chunk, name="x"), lambda lua, c: lua.add_module("m", c)],
)
def test_a_chunk_of_another_version_is_refused(use):
    with pytest.raises(ValueError, match=r'a Chunk of Lua 5\.3 cannot run in a state of Lua 5\.4: .* version="5\.4"'):
        use(Lua(version="5.4"), moonlet.compile("return 1"))


def test_states_of_different_versions_share_the_cache_without_mixing(jit):
    source = "local n = 0 for i = 1, 300 do n = n + 6 / 2 end return n .. ' ' .. ('10' + 1)"
    expected = {"5.1": "900 11", "5.3": "900.0 11.0", "5.4": "900.0 11"}
    for version in VERSIONS * 3:
        for code in (source, moonlet.compile(source, version=version)):
            assert Lua(version=version, jit=jit).execute(code) == expected[version]


def test_a_sandbox_has_bit_only_if_asked():
    assert Lua(version="5.1").eval("bit, (pcall(require, 'bit'))") == (None, False)
    assert Lua(version="5.1", modules=["bit"]).eval("bit.bor(1, 2), require('bit') == bit") == (3, True)
    assert Lua(version="5.1", trusted=True).eval("require('bit').bor(1, 2)") == 3


@pytest.mark.parametrize(
    ("version", "modules", "kind"),
    [("5.1", ["io"], ValueError), ("5.3", ["bit"], ValueError), ("5.1", "bit", TypeError), ("5.1", [1], TypeError)],
)
def test_other_modules_are_refused(version, modules, kind):
    with pytest.raises(kind, match="module"):
        Lua(version=version, modules=modules)
