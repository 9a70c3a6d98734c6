import os
import sys
import tarfile
import venv
import zipfile

import pytest

import moonlet

pytestmark = pytest.mark.packaging


@pytest.fixture
def check_install(run, examples, example_output, tmp_path):
    def check(url):
        environment = tmp_path / "environment"
        venv.create(environment, with_pip=False)
        commands = environment / ("Scripts" if os.name == "nt" else "bin")
        python = commands / "python"
        install = [sys.executable, "-m", "pip", "--python", python, "install"]
        run(*install, f"moonlet @ {url}", cwd=tmp_path)

        listing = "import importlib.metadata as m; print(*(each.name for each in m.distributions()))"
        assert run(python, "-c", listing, cwd=examples).split() == ["moonlet"]
        assert str(environment) in run(python, "-c", "import moonlet.lupa as m; print(m.__file__)", cwd=examples)
        assert run(commands / "moonlet", "word_frequency.lua", cwd=examples) == example_output
        run(commands / "moonletc", "-o", "compiled.luac", "word_frequency.lua", cwd=examples)
        assert run(python, "-m", "moonlet", "compiled.luac", "word_frequency.lua", cwd=examples) == example_output
        assert "usage" in run(commands / "moonlet-inspect", "--help", cwd=examples)
        assert run(python, "mod_loader.py", cwd=examples) == run(sys.executable, "mod_loader.py", cwd=examples)

        run(*install, f"moonlet[typed] @ {url}", cwd=tmp_path)
        for example in examples.glob("*.py"):
            assert run(python, example, cwd=examples) == run(sys.executable, example, cwd=examples)

    return check


def test_the_wheel_runs_the_examples(check_install, wheel):
    check_install(wheel.as_uri())


def test_the_sdist_runs_the_examples(check_install, sdist):
    check_install(sdist.as_uri())


def test_an_install_from_git_runs_the_examples(check_install, repository):
    # pip takes a named requirement's URL only if it has a host.
    check_install(f"git+{repository.as_uri()}".replace("file://", "file://localhost"))


def test_the_wheel_holds_the_package_and_nothing_else(wheel, project_files):
    assert wheel.name == f"moonlet-{moonlet.__version__}-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    metadata = {name for name in names if ".dist-info/" in name}
    assert any(name.endswith("/LICENSE") for name in metadata)
    assert names - metadata == {name.removeprefix("src/") for name in project_files if name.startswith("src/")}
    assert {name for name in names - metadata if not name.endswith(".py")} == {
        "moonlet/py.typed",
        "moonlet/inspect/page.css",
        "moonlet/inspect/page.html",
        "moonlet/inspect/page.js",
    }


def test_the_sdist_holds_the_project_and_nothing_else(sdist, project_files):
    with tarfile.open(sdist) as archive:
        names = {name.partition("/")[2] for name in archive.getnames()}
    assert names == project_files | {"PKG-INFO"}
