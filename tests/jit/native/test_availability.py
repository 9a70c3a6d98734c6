"""Asking for the native tier where it cannot run is a clear error. Not asking changes nothing."""

import subprocess
import sys

import pytest

from moonlet import Lua
from moonlet.embed import assembly

HOT = "local sum = 0 for i = 1, 3e6 do sum = sum + i % 7 end print(sum)"


def run_command(*words, setup=""):
    program = f"import sys; {setup}\nfrom moonlet.cli.lua import main; sys.exit(main(['moonlet', *sys.argv[1:]]))"
    return subprocess.run([sys.executable, "-c", program, *words], capture_output=True, text=True)


@pytest.fixture(autouse=True)
def check_each_time(monkeypatch):
    monkeypatch.setattr(assembly, "_require_native_tier", assembly._require_native_tier.__wrapped__)


@pytest.fixture
def on_the_list(monkeypatch):
    monkeypatch.setattr("moonlet.jit.native.availability.TESTED_VERSIONS", (sys.version_info[:2],))
    monkeypatch.setattr("moonlet.jit.native.availability._is_tested_platform", lambda: True)


def test_without_llvmlite_the_error_says_how_to_get_it(on_the_list, monkeypatch):
    monkeypatch.setitem(sys.modules, "llvmlite", None)
    with pytest.raises(ImportError, match=r'needs llvmlite: run pip install "\.\[native\]"'):
        Lua(jit="native")


@pytest.mark.native
def test_only_the_first_state_searches_for_llvmlite():
    program = """
import sys, types, moonlet
searches = []
sys.meta_path.insert(0, types.SimpleNamespace(find_spec=lambda name, *_: searches.append(name)))
for _ in range(3):
    moonlet.Lua(jit="native")
print(searches.count("llvmlite"))
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_a_version_that_is_not_on_the_list_is_refused(monkeypatch):
    monkeypatch.setattr("moonlet.jit.native.availability.TESTED_VERSIONS", ((3, 1), (3, 2)))
    with pytest.raises(RuntimeError, match=r"needs CPython 3\.1 to 3\.2 with the GIL, and this is cpython 3\.\d+"):
        Lua(jit="native")


def test_a_free_threaded_build_is_refused(on_the_list, monkeypatch):
    monkeypatch.setattr(sys, "abiflags", "t", raising=False)
    with pytest.raises(RuntimeError, match=r"with the GIL, and this is cpython 3\.\d+t"):
        Lua(jit="native")


def test_a_platform_that_is_not_on_the_list_is_refused(on_the_list, monkeypatch):
    monkeypatch.setattr("moonlet.jit.native.availability._is_tested_platform", lambda: False)
    with pytest.raises(RuntimeError, match="needs Linux on x86-64"):
        Lua(jit="native")


@pytest.mark.native
@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("CLASS", "objects"),
        ("FLOAT_VALUE", "numbers"),
        ("LIST_CAPACITY", "lists and tuples"),
        ("STRING_HASH", "strings"),
        ("KEYS_ENTRY_COUNT", "dicts"),
        ("BUILTIN_SELF", "containers"),
    ],
)
def test_another_layout_is_refused(name, part, monkeypatch):
    from moonlet.jit.native import layouts

    field = getattr(layouts, name)
    monkeypatch.setattr(layouts, name, type(field)(field.offset - 8, field.kind))
    monkeypatch.setattr(layouts, "first_mismatch", layouts.first_mismatch.__wrapped__)
    with pytest.raises(RuntimeError, match=f"whose {part} are laid out differently"):
        Lua(jit="native")


@pytest.mark.native
@pytest.mark.parametrize(
    ("words", "is_native"),
    [((), True), (("--sandbox",), False), (("--sandbox", "--jit=native"), True), (("--jit=auto",), False)],
)
def test_the_command_uses_it_by_default_except_in_a_sandbox(words, is_native):
    done = run_command(*words, "--jit-report", "-e", HOT.replace("3e6", "30000000"[: 8 if is_native else 7]))
    assert ("machine code" in done.stderr) == is_native
    assert ("\ncompiled to machine code" in done.stderr) == is_native


def test_without_llvmlite_the_command_runs_as_it_always_has():
    done = run_command("--jit-report", "-e", HOT, setup="sys.modules['llvmlite'] = None")
    assert done.stdout == "8999997\n"
    assert "machine code" not in done.stderr


def test_the_command_says_why_it_cannot_do_as_asked():
    done = run_command("--jit=native", "-e", "", setup="sys.modules['llvmlite'] = None")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert done.stderr.startswith("moonlet: the native tier needs ")


@pytest.mark.native
def test_by_default_the_command_does_without_an_llvmlite_that_is_broken():
    source = HOT.replace("3e6", "30000000")
    done = run_command("--jit-report", "-e", source, setup="sys.modules['llvmlite.binding'] = None")
    assert (done.returncode, done.stdout) == (0, "89999997\n")
    assert "not compiled to machine code:\n  loop at (command line):1: import of llvmlite.binding" in done.stderr


@pytest.mark.native
@pytest.mark.parametrize(
    ("setup", "reason"),
    [
        ("import llvmlite; llvmlite.__version__ = '0.43.0'", "llvmlite 0.43.0 is too old"),
        (
            "import llvmlite.binding as b\ndef fail(*_): raise RuntimeError('denied')\nb.JITLibraryBuilder.link = fail",
            "LLVM could not load it: denied",
        ),
    ],
)
def test_an_llvmlite_that_cannot_do_the_work_leaves_the_script_to_python_code(setup, reason):
    done = run_command("--jit=native-always", "--jit-report", "-e", "print(1 + #arg)", setup=setup)
    assert done.returncode == 0
    assert reason in done.stderr
