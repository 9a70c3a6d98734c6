"""Adds to the stored snapshots until they have every kind of object: `python tests/embed/snapshots/storing.py`.

What is stored already is never changed, since later releases must read it.
"""

import base64
import contextlib
import io
import json
import lzma
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[2]))

from embed.snapshots.test_stopping_anywhere import PRELUDE, SCRIPTS, TRUSTED_SCRIPTS
from saving import ask

import moonlet
from moonlet import Lua
from moonlet.dialects import VERSIONS, dialect_of
from moonlet.embed.snapshots import catalog
from moonlet.embed.snapshots.encoding import FORMAT, decode, parse
from moonlet.stdlib.restarting import SAVABLE

STORED = Path(__file__).with_name("stored")
WITH_THE_HOST = """
local count, swept = levels.count, {a = 1, b = 2}
swept.a = nil
for i = 1, 40 do if i < 11 then swept["k" .. i] = 1 swept["k" .. i] = nil end end
for key, value in pairs(stock) do print(key, ask(value), levels.stop, count(levels, 1), marked[1], address ~= nil) end
print(require("game").size("four"), pcall(next, swept, "a"))
package.decoder = ask
print((require("found")), mod.name)
"""


def objects():
    return {"ask": ask, "len": len, "levels": range(3), "stock": {"bolts": 7}}


def options(trusted, stdout):
    return {"trusted": trusted, "stdout": stdout, "modules": ["cjson", "concurrent"], "decoder": lambda text, _: text}


def allow(lua):
    """In a folder that `make_files` has filled."""
    lua.expose(range, attributes=["stop"], methods=["count"])
    lua.add_path(".")


def make_files(folder):
    (folder / "found.lua").write_text("return ask('found')")


def finish(data, trusted, jit="auto"):
    """What the task in a snapshot goes on to print."""
    output = io.StringIO()
    lua = Lua.restore(data, objects=objects(), jit=jit, **options(trusted, output))
    allow(lua)
    (task,) = lua.tasks
    while task.run() == "waiting":
        task.answer(*task.request)
    return output.getvalue()


def features_of(data):
    """Its kinds of object, and the library calls that wait in it."""
    columns = parse(data).columns
    sections, fields = decode(columns, [list] * len(columns.field_counts))
    features = {section.kind for section in sections}
    for section in sections:
        rows = [[next(fields) for _ in range(count)] for count in section.field_counts]
        # A name and two lists.
        features |= {row[0] for row in rows if section.kind == "list" and row[1:] == [list, list]} & SAVABLE.keys()
    return features


def function_names():
    return {
        f"{version} {group} {name}"
        for version in VERSIONS
        for group in catalog.groups_of(dialect_of(version))
        for name in catalog.entries_of(dialect_of(version), group)
    }


def load(number):
    stored = json.loads(lzma.decompress((STORED / f"format{number}.json.xz").read_bytes()))
    return stored["names"], [case | {"data": base64.b64decode(case["data"])} for case in stored["cases"]]


def _snapshots(source, version, trusted, hash_seed=None):
    given = objects()
    lua = Lua(version=version, hash_seed=hash_seed, **options(trusted, io.StringIO()))
    lua.globals.update(ask=ask, FOLDER=".")
    if source is WITH_THE_HOST:
        allow(lua)
        lua.add_module("game", {"size": len})
        lua.globals.update(levels=given["levels"], stock=moonlet.shared(given["stock"]), marked=moonlet.exact([1]))
        lua.globals.update(address=moonlet.LightUserdata(5), mod=lua.environment({"name": "mod"}))
        lua.execute("by_address = {[print] = 1}")
    if trusted:
        lua.execute("used_up = io.lines('found.lua') while used_up() do end")
    task = lua.load(PRELUDE + source, name="script").start()
    while task.run(steps=1) != "done":
        yield lua.snapshot(objects=given)
        if task.status == "waiting":
            task.answer(*task.request)


def main():
    path = STORED / f"format{FORMAT}.json.xz"
    names, cases = load(FORMAT) if path.exists() else ([], [])
    covered = set().union(*(features_of(case["data"]) for case in cases))
    jobs = [(WITH_THE_HOST, "5.3", False, seed) for seed in (None, 1)]
    for trusted, scripts in ((False, SCRIPTS), (True, TRUSTED_SCRIPTS)):
        jobs += [(source, version, trusted) for versions, source in scripts.values() for version in versions]
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        make_files(Path(folder))
        for job in jobs:
            for data in _snapshots(*job):
                if not (features := features_of(data)) <= covered:
                    covered |= features
                    cases.append({"data": data, "trusted": job[2], "output": finish(data, job[2])})
    cases = [case | {"data": base64.b64encode(case["data"]).decode()} for case in cases]
    path.write_bytes(lzma.compress(json.dumps({"names": sorted({*names, *function_names()}), "cases": cases}).encode()))


if __name__ == "__main__":
    main()
