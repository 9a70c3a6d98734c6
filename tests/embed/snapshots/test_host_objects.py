"""The host's functions and objects in snapshots and forks."""

import re
from collections import UserDict
from dataclasses import dataclass

import pytest
from saving import ask, restored

import moonlet
from moonlet import Lua, LuaError, Wait


@dataclass
class Player:
    health: int = 10

    def heal(self, amount):
        self.health += amount
        return self.health

    def confirm(self):
        raise Wait("sure?")


def expose_player(lua):
    metamethods = {"__add": lambda a, b: getattr(a, "health", a) + getattr(b, "health", b)}
    lua.expose(Player, writable=["health"], methods=["heal", "confirm"], metamethods=metamethods)


def test_names_stand_for_whatever_the_restoring_host_gives():
    lua, old, new = Lua(), [], []
    lua.globals["log"], lua.globals["token"] = old.append, (token := object())
    lua.execute("keys = {[log] = 1, [token] = 2}")
    data = lua.snapshot(objects={"log": old.append, "jeton é": token, "unused": print})
    copy = Lua.restore(data, objects={"log": new.append, "jeton é": (other := object())})
    copy.execute("log(token)")
    assert (old, new, copy.eval("keys[...]", other)) == ([], [other], 2)


@pytest.mark.parametrize(
    ("source", "path"),
    [
        ("config = {log = ...}", "config.log"),
        ("t = {{['a b'] = {[2.5] = ...}}}", 't[1]["a b"][2.5]'),
        ("t = {[...] = 1}", "t (a key)"),
        ("t = setmetatable({}, {__call = ...})", "t (metatable).__call"),
        ("local log = ... function f() log() end", "f (upvalue 'log')"),
        ("local log = ... log = {log} while true do end", "lua.tasks[0] (local 'log' at job:1)[1]"),
        (
            "co = coroutine.create(function(log) coroutine.yield() end) coroutine.resume(co, ...)",
            "co (local 'log' at job:1)",
        ),
    ],
)
def test_an_error_gives_the_path(source, path):
    lua = Lua()
    lua.globals["given"] = print
    lua.load(source.replace("...", "given").replace("while", "given = nil while"), name="job").start().run(steps=20)
    lua.globals["given"] = None
    with pytest.raises(LuaError, match=re.escape(f"cannot save {path}: it is a Python function that has no name")):
        lua.snapshot()
    data = lua.snapshot(objects={"log": print})
    with pytest.raises(LuaError, match=re.escape(f"cannot restore {path}: `objects` has no 'log'")):
        Lua.restore(data)


def test_an_open_file_cannot_be_saved_and_is_unharmed(tmp_path):
    lua = Lua(trusted=True)
    lua.execute("config = {log = io.open(..., 'w')}", str(tmp_path / "log"))
    for action, attempt in (("save", lua.snapshot), ("fork", lua.fork)):
        with pytest.raises(LuaError, match=rf"cannot {action} config\.log: it is an open file"):
            attempt()
    lua.execute("config.log:write('kept'):close()")
    assert (tmp_path / "log").read_text() == "kept"
    assert restored(lua, trusted=True).eval("io.type(config.log)") == "closed file"


def test_what_a_script_has_let_go_of_needs_no_name():
    lua = Lua()
    lua.globals["new"] = new = lambda: object()
    lua.load("t = {} do local key = new() t[key] = 1 t[key] = nil end type(new()) while true do end").start().run(
        steps=50
    )
    assert restored(lua, {"new": new}).tasks[0].run(steps=5) == "paused"


def test_an_exposed_object_waits_for_its_class():
    lua, player = Lua(), Player()
    expose_player(lua)
    lua.execute("player = ... heal = player.heal", player)
    copy = restored(restored(lua, {"player": player}), {"player": player})
    for source in ("return player.health", "player.health = 1", "heal(player, 1)"):
        with pytest.raises(LuaError, match="has not exposed its class since the state was restored"):
            copy.execute(source)
    expose_player(copy)
    assert copy.eval("heal(player, 1), player.health, heal == player.heal, 1 + player") == (11, 11, True, 12)


@pytest.mark.parametrize("is_fork", [False, True])
def test_a_task_can_stop_at_any_use_of_the_hosts_objects(is_fork):
    source = """local sum = player:confirm() and 0
        for key, value in pairs(stock) do stock[key] = value + #list sum = sum + (1 + player) end
        for _, value in pairs(list) do player.health = player:heal(value) + player.health end
        return sum"""

    def run(steps):
        lua, objects = Lua(), {"player": Player(), "stock": {"a": 1, "b": 2}, "list": [5, 6]}
        expose_player(lua)
        lua.globals.update(objects | {name: moonlet.shared(objects[name]) for name in ("stock", "list")})
        task = lua.load(source).start()
        while task.run(steps=steps) != "done":
            if steps:
                lua = lua.fork() if is_fork else restored(lua, objects)
                is_fork or expose_player(lua)
            if (task := lua.tasks[0]).status == "waiting":
                task.answer(True)
        return task.result, task.steps, objects

    assert run(steps=1) == run(steps=None)


def traversing(key):
    lua, objects = Lua(), {"d": {key: 1}}
    lua.globals["d"] = moonlet.shared(objects["d"])
    lua.execute("step = pairs(d)")
    return lua, objects


def test_a_traversal_by_the_largest_key():
    assert restored(*traversing(((0,) * 253, 0))).eval("select(2, step())") == 1


@pytest.mark.parametrize("key", [(0,) * 256, ((0,) * 254, 0)], ids=["flat", "nested"])
def test_a_traversal_that_could_not_be_restored_is_not_saved(key):
    lua, objects = traversing(key)
    with pytest.raises(LuaError, match="cannot save step: it is a traversal of a dict with a key of more than 256"):
        lua.snapshot(objects=objects)
    assert lua.fork().eval("select(2, step())") == 1


def test_a_request_with_a_key_that_is_too_large():
    def wait():
        raise Wait({(0,) * 256: 1})

    lua = Lua()
    lua.load("(...)()").start(wait).run()
    with pytest.raises(LuaError, match="it is a dict with a key of more than 256 parts"):
        lua.snapshot(objects={"wait": wait})
    assert lua.fork().tasks[0].request == {(0,) * 256: 1}


def test_traversals_of_a_list_do_not_grow_in_a_fork():
    lua = Lua()
    lua.execute("t = {} for i = 1, 5000 do t[i] = pairs(...) end", moonlet.shared([1]))
    sizes = [each.execute("collectgarbage() return collectgarbage('count')") for each in (lua, lua.fork())]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.02)


@pytest.mark.parametrize("source", ["held = ...", "held = pairs(...)"])
def test_a_container_whose_name_a_restore_would_refuse_is_not_saved(source):
    lua, container = Lua(), UserDict(a=1)
    lua.execute(source, moonlet.shared(container))
    with pytest.raises(LuaError, match=r"cannot save held: it is a shared UserDict, so objects\['d'\] must be"):
        lua.snapshot(objects={"d": container})
    assert restored(lua, {"d": moonlet.shared(container)}).eval("held ~= nil")


def test_a_snapshot_cannot_make_more_of_an_object_than_the_host_does():
    class Config(UserDict):
        def __call__(self):
            return "called"

    lua = Lua()
    lua.globals["f"], lua.globals["d"] = print, moonlet.shared(container := {})
    data, config = lua.snapshot(objects={"f": print, "d": container}), Config()
    with pytest.raises(LuaError, match="is of type Config, but the snapshot needs a shared container"):
        Lua.restore(data, objects={"f": print, "d": config})
    with pytest.raises(LuaError, match=r"objects\['f'\] is of type dict, but the snapshot needs a function"):
        Lua.restore(data, objects={"f": container, "d": container})
    copy = Lua.restore(data, objects={"f": config, "d": moonlet.shared(Config(a=1))})
    copy.expose(Config)
    assert copy.eval("d.a, (pcall(f))") == (1, False)


def test_a_fork_has_all_that_the_host_has_set_up(tmp_path):
    (tmp_path / "found.lua").write_text("return 'found'")
    lua, player = Lua(decoder=lambda content, name: content.replace(b"found", b"decoded")), Player()
    expose_player(lua)
    lua.add_conversion(complex, lambda number: number.imag)
    lua.add_path(tmp_path)
    lua.add_module("game", {"player": player, "size": len})
    copy = lua.fork()
    assert copy.eval("require('game').player:heal(...), (require('found'))", 2j) == (12, "decoded")
    assert player.health == 12


def test_a_module_that_is_python_data_is_saved_as_that(tmp_path):
    lua = Lua()
    lua.add_path(tmp_path)
    lua.add_module("game", {"size": len, "levels": (1, 2), "rules": moonlet.exact([None])})
    copy = restored(lua, {"len": len})
    assert copy.eval("require('game').size('abc'), require('game').levels[2]") == (3, 2)
    assert copy.eval("require('game').rules").to_python() == [None]
    (tmp_path / "later.lua").write_text("return 1")
    assert copy.eval("(pcall(require, 'later'))") is False
    copy.add_path(tmp_path)
    assert copy.eval("require('later'), #package.searchers") == (1, 2)


def test_a_request_may_be_any_plain_data():
    request = {"to": ("ann", b"\xff", 2**80, None, True), "é\ud800": [], "by": print, (1, "a"): 2}
    request["again"] = [request, request["to"]]
    for _ in range(5000):
        request["deep"] = (request.get("deep"),)
    lua = Lua()
    lua.load("(...)()").start(wait := lambda: ask(request)).run()
    (copy,) = restored(lua, {"wait": wait, "print": print}).tasks[0].request
    assert (copy["to"], copy["é\ud800"], copy["by"]) == (request["to"], [], print)
    assert copy[1, "a"] == 2
    assert copy["again"][0] is copy and copy["again"][1] is copy["to"]
    with pytest.raises(LuaError, match=r"cannot save lua\.tasks\[0\]\.request: it is a Python function"):
        lua.snapshot(objects={"wait": wait})


def test_typed_functions_convert_their_arguments_and_answers():
    @moonlet.typed
    def fetch(player: Player) -> Player:
        raise Wait(player.health)

    lua = Lua()
    lua.load("local fetch = ... return fetch(fetch{health = 1}).health").start(fetch).run()
    (task,) = restored(lua, {"fetch": fetch}).tasks
    task.answer(Player(2))
    assert (task.run(), task.request) == ("waiting", 2)
    task.answer(Player(3))
    assert (task.run(), task.result) == ("done", 3)


@pytest.mark.parametrize("is_fork", [False, True])
def test_classes_that_have_the_same_name_keep_their_own_methods(is_fork):
    objects = {name: type("Unit", (), {"who": lambda _, name=name: name})() for name in "ab"}

    def exposing(lua):
        for each in objects.values():
            lua.expose(type(each), methods=["who"])
        return lua

    lua = exposing(Lua())
    lua.execute("a, b = ... of_a, of_b = a.who, b.who", *objects.values())
    copy = lua.fork() if is_fork else exposing(restored(lua, objects))
    assert copy.eval("of_a(a), of_b(b)") == ("a", "b")


def test_a_path_through_a_waiting_task_is_not_its_request():
    def wait():
        raise Wait

    lua = Lua()
    lua.load("local wait = ... wait()").start(wait, object()).run()
    with pytest.raises(LuaError, match=r"cannot save lua\.tasks\[0\] \(an argument\)"):
        lua.snapshot(objects={"wait": wait})
