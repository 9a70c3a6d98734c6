"""`install()` changes the whole process, so each test has one of its own."""

import os
import subprocess
import sys

import pytest

INSTALL = "import moonlet.lupa; moonlet.lupa.install()\n"

REDIS_CLIENT = """
import sys

import fakeredis
import redis

client = fakeredis.FakeRedis()
print(client.eval("return _VERSION", 0))
print(client.eval("redis.call('SET', KEYS[1], ARGV[1]) return redis.call('INCRBY', KEYS[1], 2)", 1, "n", 40))
print(client.eval("return {1, 'two', {3}, cjson.decode(ARGV[1]).a[2], cjson.encode({5})}", 0, '{"a": [0, "x"]}'))
print(client.register_script("return redis.pcall('LPUSH', KEYS[1], 1).err ~= nil")(["n"]))
for script in ("error('refused')", "return redis.call('LPUSH', 'n', 1)"):
    try:
        client.eval(script, 0)
    except redis.ResponseError as error:
        print("refused" in str(error), "WRONGTYPE" in str(error))

lock = client.lock("job", timeout=60)
print(lock.acquire(), client.lock("job").acquire(blocking=False), lock.extend(60), client.ttl("job") > 60)
print(lock.reacquire(), lock.release(), lock.locked())

modules_run = set()
sys.setprofile(lambda frame, *_: modules_run.add(frame.f_globals.get("__name__")))
client.eval("return 'a new script'", 0)
sys.setprofile(None)
print("moonlet.interpreter.loop" in modules_run)
print({module.__spec__.origin for name, module in sys.modules.items() if name.split(".")[0] == "lupa"})
"""

REDIS_CLIENT_WITH_CJSON = """
import fakeredis

client = fakeredis.FakeRedis(lua_modules={"cjson"})
client.set("job", '{"tags": ["a/b", null], "tries": 1}')
update = '''
    local job = cjson.decode(redis.call('GET', KEYS[1]))
    job.tries = job.tries + 1
    redis.call('SET', KEYS[1], cjson.encode(job))
    return {cjson._VERSION, job.tags[2] == cjson.null, select(2, pcall(cjson.decode, '[1,'))}
'''
print(client.eval(update, 1, "job"))
print(client.get("job").decode())
"""


def run(source, **variables):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("FAKEREDIS")} | variables
    return subprocess.run([sys.executable, "-c", source], env=environment, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("settings", "version"), [({}, "5.1"), ({"FAKEREDIS_LUA_VERSION": "5.3"}, "5.3")])
def test_fakeredis_runs_scripts_and_locks_on_moonlet(settings, version):
    finished = run(INSTALL + REDIS_CLIENT, **settings)
    assert finished.stdout.splitlines() == [
        f"b'Lua {version}'",
        "42",
        "[1, b'two', [3], b'x', b'[5]']",
        "1",
        "True False",
        "False True",
        "True False True True",
        "True None False",
        "True",
        "{'moonlet.lupa'}",
    ], finished.stderr


def test_fakeredis_loads_cjson_as_a_module():
    finished = run(INSTALL + REDIS_CLIENT_WITH_CJSON)
    assert finished.stdout.splitlines() == [
        "[b'2.1.0', 1, b'Expected value but found T_END at character 4']",
        r'{"tags":["a\/b",null],"tries":2}',
    ], finished.stderr


def test_each_form_of_import_gives_the_layer():
    imports = "import lupa, lupa.lua53; from lupa import lua53; from lupa.lua53 import *\n"
    check = "print({lupa.LuaRuntime, lua53.LuaRuntime, LuaRuntime}, lupa.__version__)"
    assert run(INSTALL + imports + INSTALL + check).stdout == "{<class 'moonlet.lupa.LuaRuntime'>} 2.8\n"


def test_each_version_has_a_module():
    imports = "import lupa.lua51; from lupa import lua54; import moonlet.lupa.lua51 as own\n"
    check = "print([(m.LUA_VERSION, m.LuaRuntime().eval('_VERSION')) for m in (lupa.lua51, lua54, lupa)])\n"
    assert run(INSTALL + imports + check + "print(own.LuaRuntime is lupa.lua51.LuaRuntime)").stdout.splitlines() == [
        "[((5, 1), 'Lua 5.1'), ((5, 4), 'Lua 5.4'), ((5, 3), 'Lua 5.3')]",
        "True",
    ]


def test_a_versions_module_needs_no_import_of_its_own():
    check = "import lupa; print(lupa.lua54.LUA_VERSION, moonlet.lupa.lua51.LUA_VERSION, hasattr(lupa, 'lua52'))"
    assert run(INSTALL + check).stdout == "(5, 4) (5, 1) False\n"


def test_other_lua_versions_are_refused():
    for statement, name in (("import lupa.luajit21", "luajit21"), ("from lupa import lua52", "lua52")):
        last_line = run(INSTALL + statement).stderr.splitlines()[-1]
        assert last_line.startswith(f"ImportError: lupa.{name} is not available") and "lupa.lua53" in last_line


def test_it_is_too_late_once_lupa_is_imported():
    assert "RuntimeError: lupa is already imported" in run("import lupa\n" + INSTALL).stderr
