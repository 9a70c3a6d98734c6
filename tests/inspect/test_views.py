"""`moonlet.inspect`, as a host uses it."""

import pytest

from moonlet import LightUserdata, Lua, inspect


def test_table_shows_nodes_chains_and_probes():
    lua = Lua(hash_seed=7)
    view = inspect.view_table(lua.execute("local t = { 'a', [4] = 1, [8] = 2, [2] = 3 } t[8] = nil return t"))
    assert view.array == ['"a"']
    assert [(node.status, node.key, node.main_position, node.next) for node in view.nodes] == [
        ("used", "4", 0, 3),
        ("free", None, None, None),
        ("used", "2", 2, None),
        ("cleared", "8", 0, None),
    ]
    assert (view.chains, view.last_free, view.length) == ([[0, 3]], 3, 4)
    assert [(probe.key, probe.present) for probe in view.probes] == [
        *[(key, True) for key in (1, 2, 4)],
        *[(key, False) for key in (8, 6, 5)],
    ]


@pytest.mark.parametrize(
    ("expression", "tag", "variant"),
    [
        ("nil", 0x00, None),
        ("true", 0x01, None),
        ("0.5", 0x03, "float"),
        ("1", 0x13, "integer"),
        ("('x'):rep(40)", 0x44, "short string"),
        ("('x'):rep(41)", 0x54, "long string"),
        ("{}", 0x45, None),
        ("function() end", 0x46, "Lua closure"),
        ("print", 0x16, "light host function"),
        ("string.gmatch('', '')", 0x66, "host closure"),
        ("io.stdout", 0x47, None),
        ("coroutine.create(print)", 0x48, None),
    ],
)
def test_value_has_luas_tag(expression, tag, variant):
    lua = Lua(trusted=True, hash_seed=7)
    view = inspect.view_value(lua, lua.eval(expression))
    assert (view.tag, view.variant, view.interned) == (tag, variant, tag == 0x44)


def test_light_userdata_is_not_collectable():
    assert inspect.view_value(Lua(), LightUserdata(8)).tag == 0x02


def test_long_string_has_no_hash_until_it_is_a_key():
    lua, text = Lua(hash_seed=7), "x" * 41
    assert inspect.view_value(lua, text).hash is None
    lua.globals[text] = 1
    assert inspect.view_value(lua, text).hash is not None


def test_strings_are_those_alive():
    lua = Lua(hash_seed=7)
    lua.execute("kept = {}")
    before = inspect.view_strings(lua)
    lua.execute("for i = 1, 1000 do kept[i] = 'string ' .. i end")
    view = inspect.view_strings(lua, top=2)
    assert (view.count, view.size) == (before.count + 1000, 2048)
    assert sum(view.chain_lengths) == view.size
    assert sum(length * count for length, count in enumerate(view.chain_lengths)) == view.count
    assert len(view.longest_chains) == 2 and len(view.longest_chains[0].strings) == len(view.chain_lengths) - 1


@pytest.mark.parametrize("seed", [None, 7])
@pytest.mark.parametrize(
    ("keeper", "path"),
    [
        ("cache = { users = { big } }", "_G.cache.users[1]"),
        ("cache = { ['a b\\27'] = big }", '_G.cache["a b\\x1b"]'),
        ("function f() return big end", "_G.f<upvalue big>"),
        ("set = { [big] = true }", "_G.set<key>"),
        ("object = setmetatable({}, big)", "_G.object<metatable>"),
        ("co = coroutine.create(function(t) coroutine.yield() end) coroutine.resume(co, big)", "_G.co<local t at s:1>"),
        ("z = { {} } weak = setmetatable({ [z[1]] = big }, { __mode = 'k' })", "_G.weak[<table"),
        ("weak = setmetatable({ big }, { __mode = 'v' }) far = { { { big } } }", "_G.far[1][1][1]"),
        ("list = big for _ = 1, 5000 do list = { list } end", "_G.list" + "[1]" * 8 + "<4982 more>"),
        ("return big", "(host)"),
    ],
)
def test_heap_names_what_keeps_a_table_alive(keeper, path, seed):
    lua = Lua(hash_seed=seed)
    handle = lua.execute("local big = {} for i = 1, 500 do big[i] = {} end " + keeper, name="s")
    largest = inspect.view_heap(lua).largest_tables[0]
    assert largest.path.startswith(path) and largest.entries == 500
    assert largest.held_bytes > largest.bytes
    del handle


def test_heap_leaves_out_what_is_only_weakly_held():
    lua = Lua()
    lua.execute("a, b = setmetatable({}, { __mode = 'v' }), setmetatable({}, { __mode = 'k' })")

    def table_count():
        return next(total.count for total in inspect.view_heap(lua).types if total.type == "table")

    before = table_count()
    lua.execute("collectgarbage('stop') local key = {} a[1], b[key] = {}, { key } kept = { {}, {} }")
    assert table_count() == before + 3


def test_heap_from_a_callback_sees_local_variables():
    lua, paths = Lua(), []
    lua.globals["look"] = lambda: paths.append(inspect.view_heap(lua, top=1).largest_tables[0].path)
    lua.execute("local rows = {} for i = 1, 500 do rows[i] = i end look() return #rows", name="s")
    assert paths[0].endswith("<local rows at s:1>")


def test_wrong_subject_gets_a_clear_error():
    with pytest.raises(inspect.InspectionError, match="hash_seed"):
        inspect.view_table(Lua().globals)
    with pytest.raises(inspect.InspectionError, match="hash_seed"):
        inspect.view_strings(Lua())
    with pytest.raises(TypeError, match=r"expected a moonlet\.Table, not dict"):
        inspect.view_table({})
