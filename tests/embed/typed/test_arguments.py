"""What a typed function gets, and what a script is told when an argument does not fit."""

from __future__ import annotations

import asyncio
import functools
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from enum import Enum
from typing import Annotated, Any, Generic, Literal, NamedTuple, NotRequired, Required, TypedDict, TypeVar, Unpack

import pytest
from pydantic import BaseModel, ConfigDict, Field, computed_field, field_validator

from moonlet import Function, Lua, LuaError, Table, exact, shared, typed

Item = TypeVar("Item")
VERSIONS = ("5.1", "5.3", "5.4")


class Order(Enum):
    NEW = "new"
    TOP = "top"


class Range(TypedDict):
    low: int
    high: NotRequired[int]


class Tree(TypedDict, total=False):
    name: Required[str]
    children: list[Tree]


class Page(TypedDict, Generic[Item]):
    items: list[Item]


@dataclass
class Filter:
    name: str
    within: Range | None
    values: list[int] = field(default_factory=list)


class Query(BaseModel):
    text: str
    limit: int = Field(10, gt=0)
    tags: list[str] = []
    weights: dict[str, float] = {}
    author: str | None = Field(None, alias="by")

    @field_validator("text")
    @classmethod
    def check(cls, text):
        if text == "?":
            raise ValueError("ask a whole question")
        return text


class Open(BaseModel):
    model_config = ConfigDict(extra="allow")
    name: str


@dataclass
class Circle:
    kind: Literal["circle"]
    radius: float
    label: str | None


@dataclass
class Polygon:
    kind: Literal["polygon"]
    points: list[tuple[int, int]]


class Point(NamedTuple):
    x: int
    y: int


Tagged = Annotated[Circle | Polygon, Field(discriminator="kind")]


def receive(annotation, expression, **options):
    got = []

    def search(q):
        got.append(q)

    search.__annotations__ = {"q": annotation}
    lua = Lua(**options)
    lua.globals["search"], lua.globals["null"] = typed(search), exact(None)
    lua.execute(f"search({expression})", name="tool.lua")
    return got[0]


@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize(
    ("annotation", "expression", "expected"),
    [
        (int, "6 / 2", 3),
        (float, "3", 3.0),
        (str, "'é'", "é"),
        (bytes, r"'\255a'", b"\xffa"),
        (int | None, "", None),
        (Order, "'top'", Order.TOP),
        (Literal[1, "a"], "1", 1),
        (datetime, "'2024-05-01T10:00:00'", datetime(2024, 5, 1, 10)),
        (date, "'2024-05-01'", date(2024, 5, 1)),
        (list[int], "{}", []),
        (dict[str, int], "{}", {}),
        (dict[str, list[dict[str, list[int]]]], "{a = {{}, {b = {}}}, c = {}}", {"a": [{}, {"b": []}], "c": []}),
        (dict[int, str], "{'a', 'b'}", {1: "a", 2: "b"}),
        (dict[Order, int], "{new = 1}", {Order.NEW: 1}),
        (list[int] | dict[str, int], "{}", []),
        (dict[str, int] | list[int], "{}", {}),
        (dict[str, int] | list[int], "{1}", [1]),
        (Sequence[Mapping[str, Sequence[int]]], "{{a = {}}}", [{"a": []}]),
        (list[int | None], "{1, nil, 3, null}", [1, None, 3, None]),
        (tuple[int, str | None], "{1}", (1, None)),
        (tuple[int, ...], "{}", ()),
        (set[str], "{'a', 'a'}", {"a"}),
        (Point, "{1, 2}", Point(1, 2)),
        (Any, "{a = {1}, b = {}}", {"a": [1], "b": {}}),
        (list, "{}", []),
        (Range, "{low = 1}", {"low": 1}),
        (Tree, "{name = 'a', children = {{name = 'b'}}}", {"name": "a", "children": [{"name": "b"}]}),
        (Page[int], "{items = {}}", {"items": []}),
        (Filter, "{name = 'a', values = {}}", Filter("a", None, [])),
        (Filter, "{name = 'a', within = {low = 1}}", Filter("a", {"low": 1})),
        (Query, "{text = 'a', tags = {}, weights = {}, by = 'me'}", Query(text="a", by="me")),
        (Open, "{name = 'a', more = 1}", Open(name="a", more=1)),
        (Circle | Polygon, "{kind = 'polygon', points = {}}", Polygon("polygon", [])),
        (Tagged, "{kind = 'circle', radius = 1}", Circle("circle", 1.0, None)),
    ],
)
def test_an_argument_is_converted(version, annotation, expression, expected):
    assert repr(receive(annotation, expression, version=version)) == repr(expected)


@pytest.mark.parametrize(
    ("annotation", "expression", "problem"),
    [
        (str, "5", "q: string expected, got number 5"),
        (str, "", "q: string expected, got nil"),
        (str, "print", "q: string expected, got function"),
        (int, "1.5", "q: integer expected, got number 1.5"),
        (int, "true", "q: integer expected, got boolean true"),
        (int | None, "('x'):rep(99)", f'q: integer expected, got string "{"x" * 40}..."'),
        (int | str, "{}", "q: integer or string expected, got table"),
        (Order, "'old'", 'q: "new" or "top" expected, got string "old"'),
        (date, "{}", "q: string (date) expected, got table"),
        (list[int], "{1, 'b'}", 'q[2]: integer expected, got string "b"'),
        (list[int], "{1, nil, 3}", "q[2]: integer expected, got nil"),
        (list[int], "{1, false}", "q[2]: integer expected, got boolean false"),
        (list[int], "{1, n = 1}", 'q: integer[] expected, got table with the key "n"'),
        (list[int], "{[1e9] = 1}", "q: integer[] expected, got table with the key 1000000000"),
        (list[int], "coroutine.create(print)", "q: integer[] expected, got thread"),
        (tuple[int, int], "{1}", "q[2]: integer expected, got nil"),
        (dict[str, int], "{['a b'] = {}}", 'q["a b"]: integer expected, got table'),
        (dict[str, int], r"{['\255'] = {}}", r'q["\255"]: integer expected, got table'),
        (dict[str, int], "{7}", "q[1]: bad key: should be a valid string"),
        (dict[str, int], "{[0.5] = 7}", "q[0.5]: bad key: should be a valid string"),
        (dict, "{[true] = 1, 2}", "q: two keys are both True to Python"),
        (Filter, "'a'", 'q: Filter expected, got string "a"'),
        (Filter, "{}", "q.name: string expected, got nil"),
        (Filter, "{nmae = 'a'}", 'q: unknown field "nmae"; did you mean "name"?'),
        (Filter, "{'a'}", "q: unknown field 1; the fields are name, within, values"),
        (list[Filter], "{{name = 'a', within = {low = {}}}}", "q[1].within.low: integer expected, got table"),
        (Query, "{text = 'a', limt = 1}", 'q: unknown field "limt"; did you mean "limit"?'),
        (Query, "{text = 'a', limit = 0}", "q.limit: should be greater than 0, got number 0"),
        (Query, "{text = '?'}", 'q.text: ask a whole question, got string "?"'),
        (Circle | Polygon, "{kind = 'polygon', points = {{1, {}}}}", "q.points[1][2]: integer expected, got table"),
        (Tagged, "{kind = 'circle'}", "q.radius: number expected, got nil"),
        (Tagged, "{kind = 'oval'}", 'q.kind: "circle" or "polygon" expected, got string "oval"'),
        (Tagged, "{}", 'q.kind: "circle" or "polygon" expected, got nil'),
        (Function, "{}", "q: function expected, got table"),
    ],
)
def test_a_mismatch_names_the_field(annotation, expression, problem):
    with pytest.raises(LuaError) as caught:
        receive(annotation, expression)
    assert str(caught.value) == f"tool.lua:1: bad argument #1 to 'search' ({problem})"


@pytest.mark.parametrize("version", VERSIONS)
def test_a_hot_call_is_checked_and_its_mismatch_can_be_caught(version, jit):
    @typed
    def add(a: int, b: list[int]) -> int:
        return a + sum(b)

    source = """local add, total = ..., 0
        local ok, message = pcall(function()
          for i = 1, 400 do total = total + add(i, i < 400 and {1} or 'x') end
        end)
        return total, ok, message"""
    assert Lua(version=version, jit=jit).execute(source, add, name="t.lua") == (
        sum(range(400)) + 399,
        False,
        """t.lua:3: bad argument #2 to 'add' (b: integer[] expected, got string "x")""",
    )


@pytest.mark.parametrize("version", VERSIONS)
def test_a_function_that_lua_cannot_name_goes_by_its_own_name(version):
    @typed
    def search(text: str): ...

    message = "bad argument #1 to 'search' (text: string expected, got nil)"
    assert Lua(version=version).eval("pcall(...)", search) == (False, message)


def test_strings_follow_the_type_in_a_state_without_an_encoding():
    assert receive(Filter, "{name = 'é'}", encoding=None) == Filter("é", None)
    assert receive(Any, "{a = 'b'}", encoding=None) == {b"a": b"b"}


def test_tables_in_the_layout_of_real_lua():
    assert receive(Circle | Polygon, "{kind = 'polygon', points = {{1, 2}}}", hash_seed=1) == Polygon(
        "polygon", [(1, 2)]
    )


def test_handles_stay_live():
    @typed
    def apply(target: Table, steps: list[Function], last: Callable[[int], int]) -> None:
        target["n"] = last(steps[0](1)) + steps[1](-1)

    assert Lua().execute("local t = {}; (...)(t, {math.exp, select(2, ...)}, math.floor) return t.n", apply, abs) == 3


def test_defaults_and_the_rest():
    @typed
    def join(separator: str = ",", width: int = Field(2, gt=0), *parts: int) -> str:
        return separator.join(f"{part:0{width}}" for part in parts)

    lua = Lua()
    lua.globals["join"] = join
    assert lua.eval("join(), join(nil, nil, 1, 2.0), join('-', 1, 3, 4)") == ("", "01,02", "3-4")
    with pytest.raises(LuaError, match=r"#4 to 'join' \(parts: integer expected, got table"):
        lua.eval("join(nil, nil, 1, {})")
    with pytest.raises(LuaError, match=r"#2 to 'join' \(width: should be greater than 0"):
        lua.eval("join(nil, 0)")


def test_keyword_only_parameters_are_a_last_table():
    @typed
    def find(text: str, *, order: Order = Order.NEW, limit: int | None) -> str:
        return f"{text} {order.name} {limit}"

    @typed
    def total(**numbers: int) -> int:
        return sum(numbers.values())

    @typed
    def width(**bounds: Unpack[Range]) -> int:
        return bounds.get("high", 9) - bounds["low"]

    lua = Lua()
    lua.globals.update(find=find, total=total, width=width)
    assert lua.eval("find('a'), find('b', {order = 'top', limit = 2}, nil)") == ("a NEW None", "b TOP 2")
    assert lua.eval("total{a = 1, b = 2}, width{low = 2}") == (3, 7)
    with pytest.raises(LuaError, match=r"""#2 to 'find' \(options: unknown field "limt"; did you mean "limit"""):
        lua.eval("find('a', {limt = 1})")
    with pytest.raises(LuaError, match=r"#3 to 'find' \(no more arguments expected\)"):
        lua.eval("find('a', {}, 1)")


def test_methods_and_exposed_classes():
    @dataclass
    class Step:
        dx: int

    @dataclass
    class Unit:
        x: int

        @typed
        def move(self, step: Step, towards: Unit | None = None) -> Unit:
            self.x += step.dx if towards is None or towards.x > self.x else -step.dx
            return self

        @typed
        @staticmethod
        def double(step: Step) -> int:
            return 2 * step.dx

    lua, unit = Lua(), Unit(1)
    lua.expose(Unit, attributes=["x"], methods=["move", "double"])
    lua.globals.update(unit=unit, other=Unit(0), move=unit.move)
    assert lua.eval("unit:move{dx = 5}:move({dx = 2}, other).x, move{dx = 1}, unit:double{dx = 4}") == (4, unit, 8)
    with pytest.raises(LuaError, match=r"#1 to 'move' \(step.dx: integer expected, got nil"):
        lua.eval("unit:move{}")
    with pytest.raises(LuaError, match=r"#2 to 'move' \(towards: Unit expected, got table"):
        lua.eval("unit:move({dx = 1}, {x = 99})")
    with pytest.raises(LuaError, match="calling 'move' on bad self"):
        lua.eval("unit.move{dx = 1}")


@pytest.mark.parametrize("version", VERSIONS)
def test_an_async_function(version):
    @typed
    async def fetch(query: Query) -> list[Filter]:
        await asyncio.sleep(0)
        return [Filter(query.text, None)]

    lua = Lua(version=version, modules=["concurrent"])
    lua.globals["fetch"] = fetch
    together = "local function f() return fetch{text = 'a'} end return concurrent.all{f, f}[2][1].name"
    assert asyncio.run(lua.execute_async(together)) == "a"
    assert asyncio.run(lua.execute_async("return fetch{text = 'a'}[1].name")) == "a"
    with pytest.raises(LuaError, match=r"t.lua:1: bad argument #1 to 'fetch' \(query.text"):
        asyncio.run(lua.execute_async("fetch{}", name="t.lua"))
    with pytest.raises(LuaError, match="attempt to await"):
        lua.execute("fetch{text = 'a'}")
    assert asyncio.run(fetch(Query(text="b"))) == [Filter("b", None)]


def test_a_decorator_around_it_still_runs():
    calls = []

    @typed
    def name(order: Order) -> str:
        return order.name

    @functools.wraps(name)
    def logged(*arguments):
        calls.append(arguments)
        return name(*arguments)

    assert Lua().eval("(...)('top'), ...", logged) == ("TOP", logged)
    assert calls == [(Order.TOP,)]


def test_what_cannot_be_typed_is_refused_to_the_host():
    @typed
    def lost(a: Nowhere): ...  # noqa: F821

    @typed
    def unreachable(*parts: int, width: int): ...

    with pytest.raises(TypeError, match=r"the annotation of 'a' in lost\(\) cannot be used: name 'Nowhere'"):
        Lua().globals["f"] = lost
    with pytest.raises(TypeError, match="'width' in unreachable"):
        Lua().globals["f"] = unreachable
    with pytest.raises(TypeError, match="only a function can be typed"):
        typed(1)


def test_to_python_with_a_kind():
    lua = Lua()
    assert lua.eval("{}").to_python(list[Filter]) == []
    assert lua.eval("{{name = 'a', values = {}}}").to_python(list[Filter]) == [Filter("a", None)]
    with pytest.raises(ValueError, match=r"^within.low: integer expected, got nil$"):
        lua.eval("{name = 'a', within = {}}").to_python(Filter)


def test_the_host_may_make_an_exposed_object_of_a_table():
    @dataclass
    class Part:
        size: int

    @dataclass
    class Machine:
        parts: list[Part]

    lua = Lua()
    lua.expose(Part)
    assert lua.eval("{parts = {{size = 1}}}").to_python(Machine) == Machine([Part(1)])


def test_a_union_makes_no_exposed_object():
    @typed
    def aim(target: Circle | Range) -> str:
        return type(target).__name__

    lua = Lua()
    lua.expose(Circle)
    assert lua.eval("(...){low = 1}", aim) == "dict"
    with pytest.raises(LuaError, match="Circle or Range expected, got table"):
        lua.eval("(...){kind = 'circle', radius = 1}", aim)


def test_a_shared_container_is_read_like_a_table():
    @typed
    def count(groups: list[list[int | None]]) -> int:
        return sum(map(len, groups))

    lua, ring = Lua(), []
    ring.append(ring)
    assert lua.execute("local count, t = ... return count{t, t}", count, shared([1, None])) == 4
    with pytest.raises(LuaError, match=r"groups\[1\]: the table contains itself"):
        lua.execute("local count, t = ... return count(t)", count, shared(ring))


def test_pydantic_is_needed_only_here():
    program = "import sys, moonlet; sys.modules['pydantic'] = None; moonlet.Lua(); t = moonlet.typed; print(1); t(len)"
    outcome = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert outcome.stdout == "1\n"
    assert outcome.stderr.endswith('need pydantic: run pip install ".[typed]" in a checkout of Moonlet\n')


@pytest.mark.parametrize("is_named", [False, True])
def test_a_script_neither_sees_nor_replaces_what_a_partial_has_fixed(is_named):
    def search(text: str, token: str, limit: int = 1, **more: str):
        return text, token, limit

    fixed = functools.partial(search, token="secret")
    lua = Lua()
    lua.globals["search"] = typed(functools.update_wrapper(fixed, search) if is_named else fixed)
    assert lua.eval("search('a', {limit = 2})") == ("a", "secret", 2)
    assert "token" not in lua.definitions()
    with pytest.raises(LuaError, match=r"#2 to 'search' \(options: \"token\" cannot be set"):
        lua.execute("search('a', {token = 'forged'})")


def test_a_partial_of_a_typed_function_is_typed():
    @typed
    def search(database: str, q: Filter, *, user: str) -> list[str]:
        return [database, q.name, user]

    lua = Lua()
    lua.globals["search"] = functools.partial(search, "pages", user="ann")
    assert lua.eval("search{name = 'a'}").to_python() == ["pages", "a", "ann"]
    assert "function search(q) end" in lua.definitions()


@pytest.mark.parametrize("annotation", [int | str, float | list[float], Literal[1, 2], Enum("Level", "LOW HIGH")])
def test_a_boolean_is_no_number_among_other_choices(annotation):
    with pytest.raises(LuaError, match="expected, got boolean true"):
        receive(annotation, "true")


@pytest.mark.parametrize("annotation", [int | bool, Literal[0, True]])
def test_a_boolean_beside_numbers(annotation):
    assert receive(annotation, "true") is True


def test_a_result_can_be_passed_back_with_the_fields_that_its_class_works_out():
    @dataclass
    class Line:
        price: int
        taxes: list[int] = field(init=False)

        def __post_init__(self):
            self.taxes = [self.price // 5]

    class Bill(BaseModel):
        lines: list[Line]

        @computed_field(alias="sum")
        @property
        def total(self) -> int:
            return sum(line.price for line in self.lines)

    @typed
    def line(line: Line) -> Line:
        return line

    @typed
    def bill(bill: Bill) -> Bill:
        return bill

    lua = Lua()
    lua.globals.update(line=line, bill=bill)
    assert lua.eval("line(line{price = 10})").to_python() == {"price": 10, "taxes": [2]}
    assert lua.execute("local old = bill{lines = {{price = 10}}}; old.lines[1].price = 20; return bill(old).sum") == 20


def test_a_field_goes_by_its_name_too_where_the_model_allows_that():
    class Post(BaseModel):
        model_config = ConfigDict(populate_by_name=True)
        tag_names: list[str] = Field(alias="tagNames")
        reply_to: int | None = Field(alias="replyTo")

    assert receive(Post, "{tag_names = {}, reply_to = 3}") == Post(tagNames=[], replyTo=3)
