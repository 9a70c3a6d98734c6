"""Snapshots that are damaged or forged, or that hold more than the restoring options allow."""

import tracemalloc
from array import array
from time import process_time
from traceback import extract_tb
from zlib import crc32

import pytest
from embed.snapshots import fuzz
from embed.snapshots.fuzz import Graph
from saving import OBJECTS, ask, restored

import moonlet
from moonlet import LimitExceeded, Limits, Lua, LuaError
from moonlet.bytecode.dump import dump
from moonlet.bytecode.undump import undump
from moonlet.embed.snapshots.encoding import FORMAT, MAGIC, assemble, parse
from moonlet.runtime.values import FALSE, TRUE

ROOMY = Limits(steps=10_000_000, seconds=20, memory=20_000_000)


def stopped(source, **options):
    lua = Lua(**options)
    lua.globals["ask"] = ask
    lua.load(source).start().run()
    return lua


def graph_of(source="ask()", **options):
    return Graph(stopped(source, **options).snapshot(objects=OBJECTS))


def restore(graph, objects=OBJECTS, limits=ROOMY, **options):
    return Lua.restore(graph.to_bytes(), objects=objects, limits=limits, **options)


def global_of(graph, name):
    table = graph.all("main realm")[0].fields[0]
    return table.fields[table.fields[0].fields.index(name)]


def set_global(graph, name, value):
    """In place of one that it has."""
    table = graph.all("main realm")[0].fields[0]
    table.fields[table.fields[0].fields.index(name)] = value


def listed(graph, items):
    return graph.add("list", *[listed(graph, each) if type(each) is list else each for each in items])


def waiting_in(name, arguments, **options):
    """`arguments(graph)` gives those of the savable function."""
    graph = graph_of("t = {} ask()", **options)
    work = graph.add("library work", listed(graph, [name, arguments(graph), []]))
    graph.all("thread")[0].fields.append(work)
    return graph


def assert_damaged(graph, problem, **options):
    with pytest.raises(LuaError, match=f"the snapshot is damaged: .*{problem}"):
        restore(graph, **options)


def assert_stopped_promptly(graph, **options):
    data, started = graph.to_bytes(), process_time()
    with pytest.raises(LimitExceeded, match="seconds"):
        Lua.restore(data, objects=OBJECTS, limits=Limits(seconds=0.15), **options)
    assert process_time() - started < 1


# Damage


def test_every_truncation():
    data = Lua().snapshot()
    for length in range(len(data)):
        with pytest.raises(LuaError, match="truncated"):
            Lua.restore(data[:length])
    with pytest.raises(LuaError, match="something follows its end"):
        Lua.restore(data + b"\0")


def test_a_flipped_bit_in_any_byte():
    data = Lua().snapshot()
    for at, byte in enumerate(data):
        with pytest.raises(LuaError):
            Lua.restore(data[:at] + bytes([byte ^ 1 << at % 8]) + data[at + 1 :])


@pytest.mark.parametrize("data", [b"return 1", b"\x1bLuaS\0", bytes(1000), MAGIC.replace(b"\r", b"") + bytes(200)])
def test_other_bytes(data):
    with pytest.raises(LuaError, match="not a snapshot"):
        Lua.restore(data)


def test_what_is_not_bytes():
    with pytest.raises(TypeError, match="must be bytes, not str"):
        Lua.restore("snapshot")


def test_a_later_format():
    body = MAGIC + (FORMAT + 1).to_bytes(2, "little") + Lua().snapshot()[len(MAGIC) + 2 : -4]
    with pytest.raises(LuaError, match=f"has format {FORMAT + 1}, and this release .* only format {FORMAT}"):
        Lua.restore(body + crc32(body).to_bytes(4, "little"))


@pytest.mark.parametrize(
    ("saved", "asked"), [({}, {"version": "5.4"}), ({}, {"hash_seed": 1}), ({"hash_seed": 2}, {"hash_seed": 1})]
)
def test_options_that_disagree(saved, asked):
    with pytest.raises(LuaError, match=f"the snapshot has {next(iter(asked))}=.*cannot be restored with"):
        Lua.restore(Lua(**saved).snapshot(), **asked)


@pytest.mark.parametrize(
    ("saved", "header"),
    [({}, ("5.2", None)), ({}, ("5.3", 1)), ({}, ("5.4", 1)), ({"hash_seed": 1}, ("5.3", None)), ({}, ("5.3", 2**32))],
)
def test_a_header_that_disagrees(saved, header):
    graph = graph_of(**saved)
    graph.version, graph.hash_seed = header
    assert_damaged(graph, "")


# What a sandbox withholds


def test_a_trusted_snapshot_in_a_sandbox():
    with pytest.raises(LuaError, match="which a sandbox withholds: restore it with trusted=True"):
        restored(Lua(trusted=True))


@pytest.mark.parametrize(
    ("group", "name"), [("trusted", "os.getenv"), ("trusted", "debug.sethook"), ("lfs", "lfs.dir")]
)
def test_a_withheld_function(group, name):
    graph = graph_of()
    set_global(graph, "ask", function := graph.add("builtin", group, name))
    with pytest.raises(LuaError, match=f"the function {name}, which a sandbox withholds"):
        restore(graph)
    function.fields[0] = "base"
    assert_damaged(graph, "bad builtin")


def test_a_module_that_is_not_asked_for():
    with pytest.raises(LuaError, match=r'has the module cjson: restore it with modules=\["cjson"\]'):
        restored(Lua(modules=["cjson"]), modules=["concurrent"])


def test_a_hook():
    graph = graph_of()
    graph.all("thread")[0].fields[1] = listed(graph, [global_of(graph, "print"), "l", 0, 0, 0, FALSE, None])
    with pytest.raises(LuaError, match="a debug hook, which a sandbox withholds"):
        restore(graph)


@pytest.mark.parametrize(
    ("fields", "power"), [(("type metatable", "number", None), "every number"), (("file", None, None, "stdin"), "file")]
)
def test_other_powers(fields, power):
    graph = graph_of()
    graph.add(*fields)
    with pytest.raises(LuaError, match=f"{power}, which a sandbox withholds"):
        restore(graph)


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("require: Lua file", "5.3"),
        ("require: C library", "5.3"),
        ("require: C root library (5.4)", "5.4"),
        ("dofile (5.1)", "5.1"),
    ],
)
def test_a_call_that_needs_trust(name, version):
    with pytest.raises(LuaError, match=r"a call of .*, which a sandbox withholds"):
        restore(waiting_in(name, lambda graph: ["absent"], version=version))


def test_load_takes_no_binary_chunks_whatever_the_snapshot_says():
    chunk = Lua(trusted=True, encoding=None).eval("string.dump(function() end)")
    assert restore(graph_of()).eval("load(..., 'x', 'b')", chunk)[0] is None


# Limits


@pytest.mark.parametrize(("limit", "amount"), [("steps", 100), ("seconds", 1e-6), ("memory", 200_000)])
def test_restoring_is_under_the_limits(limit, amount):
    lua = stopped("t = {} for i = 1, 5000 do t[i] = {i} end")
    with pytest.raises(LimitExceeded, match=limit):
        restored(lua, limits=Limits(**{limit: amount}))


def test_the_limit_on_memory_does_not_trust_the_snapshots_account():
    graph = graph_of("s = ('x'):rep(500000)")
    graph.all("collector")[0].fields[4].fields[4] = -(10**13)
    with pytest.raises(LimitExceeded, match="memory"):
        restore(graph, limits=Limits(memory=400_000))
    lua = restore(graph, limits=None)
    lua.limits = Limits(memory=1_000_000)
    with pytest.raises(LimitExceeded, match="memory"):
        lua.execute("local s = s:rep(10)")


def _hide_in_a_wrapper(graph):
    global_of(graph, "f").fields[3].fields[0] = None


def _hide_as_a_package(graph):
    graph.all("main realm")[0].fields[4] = global_of(graph, "f")
    set_global(graph, "f", None)


@pytest.mark.parametrize(
    ("source", "hide"),
    [
        ("f = coroutine.wrap(function(s) coroutine.yield() return s end) f(('x'):rep(500000))", _hide_in_a_wrapper),
        ("f = {('x'):rep(500000)}", _hide_as_a_package),
    ],
)
def test_nothing_is_hidden_from_the_collector(source, hide):
    hide(graph := graph_of(source))
    with pytest.raises(LimitExceeded, match="memory"):
        restore(graph, limits=Limits(memory=400_000))


def test_cjson_hides_no_table():
    graph = graph_of(modules=["cjson"])
    graph.all("cjson settings")[0].fields[0] = global_of(graph, "math")
    assert_damaged(graph, "wrong upvalue", modules=["cjson"])


def test_the_meter_hears_of_long_strings():
    lua = stopped("s = ('x'):rep(5000000)")
    for copy in (restored(lua), lua.fork()):
        assert copy._host.state.meter._batch == lua._host.state.meter._batch < Lua()._host.state.meter._batch


# Small snapshots that stand for much


def test_a_great_many_kinds():
    stored = parse(Lua().snapshot())
    many = array("B", bytes(100_000))
    columns = stored.columns._replace(kind_names=many, object_counts=many)
    with pytest.raises(LuaError, match="too many kinds"):
        Lua.restore(assemble(stored._replace(columns=columns)))


def assert_refused_within(size, graph, reason="limit exceeded: memory"):
    data = graph.to_bytes()
    tracemalloc.start()
    try:
        with pytest.raises(LuaError, match=reason):
            Lua.restore(data, objects=OBJECTS, limits=Limits(memory=1_000_000))
        assert tracemalloc.get_traced_memory()[1] < size
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(("kind", "fields"), [("object", 1), ("method", 2)])
def test_copies_of_a_long_name(kind, fields):
    graph, name = graph_of(), "é".encode().decode("latin-1") * 50_000
    for _ in range(1000):
        graph.add(kind, *[name] * fields)
    assert_refused_within(5_000_000, graph)


@pytest.mark.parametrize(
    "kind", ["shape", "table", "routine", "host function", "method", "traversal", "library work", "realm"]
)
def test_large_objects_with_few_fields(kind):
    graph = graph_of()
    for _ in range(30_000):
        graph.add(kind)
    assert_refused_within(2_000_000, graph)


def test_tasks_with_no_fields():
    graph = graph_of()
    for _ in range(30_000):
        graph.add("task")
    assert_refused_within(7_000_000, graph, "bad task")


@pytest.mark.parametrize("hash_seed", [None, 1])
@pytest.mark.parametrize(
    "item",
    [
        "{}",
        "{['k' .. i] = i}",
        "load('return function() end')",
        "started(function() pcall(coroutine.yield) end)",
        "new_callback()",
        "pairs(stock)",
    ],
)
def test_a_full_state_restores_under_its_own_limit(item, hash_seed):
    lua = Lua(hash_seed=hash_seed, limits=ROOMY)
    objects = {str(number): lambda: None for number in range(3000)}
    lua.globals["new_callback"] = objects["new"] = iter([*objects.values()]).__next__
    lua.globals["stock"] = objects["stock"] = moonlet.shared({"a": 1})
    size = lua.execute(f"""local function started(f) local go = coroutine.wrap(f) go() return go end
        t = {{}} for i = 1, 3000 do t[i] = {item} end
        collectgarbage() return collectgarbage("count") * 1024""")
    assert restored(lua, objects, limits=Limits(memory=int(size * 1.03))).eval("#t") == 3000


@pytest.mark.parametrize("jit", ["off", "always"])
def test_an_error_at_a_negative_line(jit):
    graph = graph_of("ask() local function fail() error({}) end fail()")
    chunk = graph.all("chunk")[0]
    main = undump(chunk.fields[0].encode("latin-1"), "=?")
    for function in (main, *main.children):
        function.lines = [-5] * len(function.code)
    chunk.fields[0] = dump(main).decode("latin-1")
    (task,) = restore(graph, jit=jit).tasks
    task.answer()
    with pytest.raises(LuaError) as raised:
        task.run()
    assert [frame.lineno for frame in extract_tb(raised.tb)[1:]] == [0, 0]


def test_a_chunk_that_comes_again():
    graph = graph_of()
    graph.add("chunk", *graph.all("chunk")[0].fields)
    assert_damaged(graph, "comes twice")


def test_many_loads_of_a_large_chunk():
    graph = graph_of("do local a end " * 5000 + "ask()")
    for _ in range(1000):
        graph.add("routine", *graph.all("routine")[0].fields)
    with pytest.raises(LimitExceeded, match="memory"):
        restore(graph)


def test_keys_that_collide(monkeypatch):
    """Making them is as slow as restoring them, so this only counts the readings of the clock."""
    meter, readings = type(Lua()._host.state.meter), []
    for options in ({}, {"hash_seed": 1}):
        data = stopped("t = {} for i = 1, 20000 do t[-i] = i end", **options).snapshot(objects=OBJECTS)
        with monkeypatch.context() as patch:
            patch.setattr(meter, "check_clock", lambda _: readings.append(None))
            Lua.restore(data, objects=OBJECTS)
        assert len(readings) > 20000 // 256
        readings.clear()


def test_python_keys_that_collide():
    graph = graph_of()
    numbers = [graph.add("datum", "int", hex(each * (2**61 - 1))) for each in range(15_000)]
    request = graph.add("datum", "dict", *[each for number in numbers for each in (number, number)])
    graph.all("task")[0].fields[-1].fields[0] = request
    assert_stopped_promptly(graph)


def test_a_long_key_that_comes_again():
    graph = graph_of()
    graph.add("shape", None, "x" * 1000, "".join(["x" * 999, "x"]))
    assert_damaged(graph, "a key comes twice")


@pytest.mark.parametrize("version", ["5.3", "5.4"])
def test_code_that_is_hard_to_analyse(version):
    """These are real. One has loops too deep for the JIT, and the other only jumps backwards."""
    count = 700
    loops = "".join(f"::a{i}:: x = 1 " for i in range(count)) + "ask() "
    loops += "".join(f"if y then goto a{i} end " for i in reversed(range(count))) + "return 1"
    chain = "local n = 1 goto start ::a0:: do return n end "
    chain += "".join(f"::a{i + 1}:: x = 1 goto a{i} " for i in range(count)) + f"::start:: ask() goto a{count} "
    for source in (loops, chain + "::last:: goto start"):
        lua, started = stopped(source, version=version), process_time()
        (task,) = restored(lua).tasks
        assert process_time() - started < 1
        task.answer()
        assert (task.run(), task.result) == ("done", 1)


def test_a_stack_of_protected_calls():
    graph = graph_of()
    graph.all("thread")[0].fields += [graph.add("protected call", None) for _ in range(5000)]
    assert_damaged(graph, "nest too deeply")


def test_a_stack_of_library_functions():
    graph = graph_of()
    graph.add("library work", *[listed(graph, ["first result", [None], []]) for _ in range(100)])
    assert_damaged(graph, "nests too deeply")


def test_a_message_does_not_repeat_a_long_name():
    with pytest.raises(LuaError) as caught:
        restore(waiting_in("x" * 100_000, lambda graph: []))
    assert len(str(caught.value)) < 300


# Fields that no real state has


@pytest.mark.parametrize(
    ("kind", "position", "value"),
    [("task", 2, 2**63 - 1), ("task", 3, float("inf")), ("Lua frame", 2, 2**63 - 1), ("table notes", 2, -(2**63))],
)
def test_a_number_that_could_grow_out_of_range(kind, position, value):
    graph = graph_of("t = {[0.5] = 1} t[0.5] = nil ask()")
    graph.all(kind)[0].fields[position] = value
    assert_damaged(graph, f"bad {kind}")


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("table.move", lambda graph: [global_of(graph, "t"), 1, 5, 2**63 - 1, global_of(graph, "t")]),
        ("table.unpack: read", lambda graph: [global_of(graph, "t"), 1, 2**40, []]),
        (
            "table.sort: in place",
            lambda graph: [
                [global_of(graph, "t"), global_of(graph, "type"), FALSE, TRUE, [], [7, 5, 9, 1, 5], 1, 1, 1]
            ],
        ),
    ],
)
def test_library_work_that_is_out_of_range(name, arguments):
    assert_damaged(waiting_in(name, arguments), "bad library work")


@pytest.mark.parametrize("kind", ["modules", "collector"])
def test_a_part_that_is_missing(kind):
    graph = graph_of()
    graph.nodes.remove(*graph.all(kind))
    assert_damaged(graph, "a part is missing")


def test_a_setting_that_is_a_table():
    graph = graph_of(modules=["cjson"])
    graph.all("cjson settings")[0].fields[3] = global_of(graph, "math")
    assert_damaged(graph, "bad cjson settings", modules=["cjson"])


def test_an_object_that_is_to_be_finalized_twice():
    graph = graph_of()
    graph.all("collector")[0].fields[6].fields += [global_of(graph, "math")] * 2
    assert_damaged(graph, "doomed twice")


# The host's objects


def traversal_of(container, keys):
    graph = graph_of()
    set_global(graph, "ask", graph.add("traversal", graph.add("object", "container"), keys(graph), 0))
    return restore(graph, OBJECTS | {"container": container})


def test_a_traversal_of_more_than_a_list_has():
    assert traversal_of([7], lambda graph: 2**61).eval("select(2, ask()), ask()") == (7, None)


def _doubled_tuple(graph):
    key = graph.add("datum", "none", None)
    for _ in range(100):
        key = graph.add("datum", "tuple", key, key)
    return key


@pytest.mark.parametrize("key", [lambda graph: graph.add("datum", "list"), _doubled_tuple])
def test_a_traversal_by_a_key_that_cannot_be_hashed(key):
    with pytest.raises(LuaError, match="bad traversal"):
        traversal_of({}, lambda graph: graph.add("datum", "list", key(graph)))


class Account:
    def __call__(self, *_):
        raise AssertionError("called")


@pytest.mark.parametrize(("event", "call"), [("__newindex", "ask(a)"), ("__add", "ask(a, 1, 2)"), ("__own", "ask(a)")])
def test_a_metamethod_is_called_only_as_an_operator_would(event, call):
    graph = graph_of()
    set_global(graph, "ask", graph.add("metamethod", event))
    lua = restore(graph)
    lua.expose(Account, metamethods={"__add": lambda a, b: 1, "__own": lambda a: 1})
    lua.globals["a"] = Account()
    with pytest.raises(LuaError, match="in a way that no operator does"):
        lua.execute(call)


@pytest.mark.parametrize("is_forked", [False, True])
@pytest.mark.parametrize("kind", ["host function", "Python module"])
def test_an_exposed_object_is_never_called(kind, is_forked):
    graph = graph_of()
    named = graph.add("object", "account")
    set_global(graph, "ask", graph.add(kind, named if kind == "host function" else graph.add("datum", "object", named)))
    lua = restore(graph, OBJECTS | {"account": Account()})
    lua = lua.fork() if is_forked else lua
    lua.expose(Account)
    with pytest.raises(LuaError, match="cannot use this object"):
        lua.execute("ask()")


def test_a_chain_of_wrappers():
    graph = graph_of()
    chain = [graph.add("datum", "none", None)]
    chain += (graph.add("datum", "exact", chain[-1]) for _ in range(8000))
    set_global(graph, "ask", graph.add("Python module", graph.add("datum", "list", *chain[1:])))
    lua, started = restore(graph), process_time()
    assert lua.eval("#ask()") == 8000
    assert process_time() - started < 1


@pytest.mark.parametrize(
    "key",
    [("none", None), ("float", float("nan")), ("int", "f" * 100), ("str", "\xed\xa0\x80")],
    ids=lambda key: key[0],
)
def test_a_module_that_lua_cannot_hold(key):
    graph = graph_of()
    module = graph.add("datum", "dict", graph.add("datum", *key), graph.add("datum", "bool", TRUE))
    set_global(graph, "ask", graph.add("Python module", module))
    with pytest.raises(LuaError, match="cannot load a module that was restored"):
        restore(graph).execute("ask()")


def test_a_module_of_a_python_package_that_the_snapshot_lacks(monkeypatch):
    data = Lua().snapshot()
    monkeypatch.setattr(moonlet.embed.lua, "choose_modules", lambda *_: ([], {"extra": {"n": 1}}))
    lua = Lua.restore(data, modules=["extra"])
    assert lua.eval("extra.n", env=lua.environment()) == 1


def test_compiled_code_assigns_to_an_object_with_a_hash_seed():
    lua, player = Lua(hash_seed=5, jit="always"), fuzz.Player()
    fuzz.expose_player(lua)
    lua.execute("local player = ... for i = 1, 500 do player.health = i end", player)
    assert player.health == 500


def test_forged_at_random():
    assert sum(map(fuzz.try_mutant, range(1500))) > 300


def test_a_replayed_function_passes_on_no_forged_answer():
    graph = graph_of("t = {} ask()", version="5.1")
    table, realm = global_of(graph, "t"), graph.all("main realm")[0]
    frames = graph.all("thread")[0].fields
    for answers in ([None, [table, table]], [None, table, None, [table, table]]):
        frames.append(graph.add("library work", listed(graph, ["module (5.1)", [realm, "a"], answers])))
        assert_damaged(graph, "bad library work")
        frames.pop()
