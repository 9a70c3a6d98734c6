from dataclasses import dataclass
from datetime import date
from enum import Enum
from typing import Annotated, Generic, Literal, Protocol, TypedDict, TypeVar

import pytest
from pydantic import BaseModel, Field, computed_field, create_model

from moonlet import Function, Lua, typed


class Order(Enum):
    """How to sort."""

    NEW = "new"
    TOP = "top"


class Hit(BaseModel):
    """One page."""

    title: str = Field(description="As shown")
    seen: date | None = None
    links: list["Hit"]

    @computed_field
    @property
    def length(self) -> int:
        return len(self.title)


@dataclass
class Unit:
    """Something on the map."""

    name: str
    items: list[str]
    secret: int

    @property
    def power(self) -> float:
        """With its items."""
        return 1.0

    @typed
    def attack(self, other: "Unit", style: Literal["near", "far"] = "near") -> tuple[bool, int]:
        """Strike once."""

    def rest(self, turns: int, hit: Hit): ...


@typed
def search(text: Annotated[str, Field(description="Words")], *, order: Order = Order.NEW) -> list[Hit]:
    """Find pages.

    The best come first.
    """


@typed
async def each(visit: Function, weights: dict[str, int | None], *ids: int | str) -> None: ...


EXPECTED = """\
---@meta

---@class search_options
---@field order? Order # (default "new")

---One page.
---@class Hit
---@field title string # As shown
---@field seen? string # (date)
---@field links Hit[]
---@field length integer

---How to sort.
---@alias Order "new"|"top"

do
---Something on the map.
---@class Unit
---@field items string[]
---@field name string
---@field power number # With its items. (read-only)
local Unit = {}

---Strike once.
---@param other Unit
---@param style? "near"|"far" # (default "near")
---@return boolean
---@return integer
function Unit:attack(other, style) end

---@param turns integer
---@param hit userdata
---@return any
function Unit:rest(turns, hit) end

end

---@type Unit
player = nil

---Find pages.
---
---The best come first.
---@param text string # Words
---@param options? search_options
---@return Hit[]
function search(text, options) end

tools = {}

tools.pages = {}

---@param visit function
---@param weights table<string, integer|nil>
---@param ... integer|string
function tools.pages.each(visit, weights, ...) end
"""


def test_the_whole_text():
    lua = Lua()
    lua.expose(Unit, attributes=["power"], writable=["name"], shared=["items"], methods=["attack", "rest"])
    lua.globals.update(search=search, tools={"pages": {"each": each}}, player=Unit("a", [], 1), untyped=len)
    assert lua.definitions() == EXPECTED


def test_an_environment_has_its_own():
    lua = Lua()
    lua.globals["search"] = search
    text = lua.definitions(lua.environment({"each": each}))
    assert "function each(" in text and "search" not in text


def test_an_exposed_class_may_have_annotations_that_cannot_be_used():
    class Drawable(Protocol):
        def draw(self): ...

    class Scene:
        top: "Nowhere"  # noqa: F821

        def add(self, thing: Drawable, *, layer: int): ...

    lua = Lua()
    lua.expose(Scene, writable=["top"], methods=["add", "set_on_instances"])
    text = lua.definitions()
    assert "---@field top any\n" in text and "---@param thing any\n" in text
    assert "function Scene:add(thing) end" in text and "function Scene:set_on_instances(...) end" in text


def test_classes_of_one_name_are_told_apart():
    first, second = create_model("Row", a=(int, ...)), create_model("Row", b=(int, ...))

    @typed
    def merge(one: first, other: second): ...

    lua = Lua()
    lua.globals["merge"] = merge
    assert "---@param one Row\n---@param other Row_2\n" in lua.definitions()


def test_a_generic_class_is_described_for_each_of_its_arguments():
    Item = TypeVar("Item")

    @dataclass
    class Box(Generic[Item]):
        item: Item

    class Page(TypedDict, Generic[Item]):
        items: list[Item]

    @typed
    def convert(box: Box[int], page: Page[int]) -> tuple[Box[str], Page[str]]: ...

    lua = Lua()
    lua.globals["convert"] = convert
    text = lua.definitions()
    for name, spelling in (("int", "integer"), ("str", "string")):
        assert f"---@class Box_{name}\n---@field item {spelling}\n" in text
        assert f"---@class Page_{name}\n---@field items {spelling}[]\n" in text


@pytest.mark.parametrize("version", ["5.1", "5.3", "5.4"])
def test_it_is_lua_whatever_the_text_holds(version):
    odd = '[[\nerror("run")\r@class Forged\n| "x"\0 "\\\u2028é'
    model = create_model("a b", __doc__=odd, **{"x\ny": (Literal['"\n'], Field('"\n', description=odd))})

    def tool(end: model, é: int, è: int): ...

    tool.__doc__ = odd + "\udcff\ud800"
    kind = type("end", (), {"__doc__": odd, "a b": tool, "until": typed(tool)})
    lua = Lua(version=version)
    lua.expose(kind, attributes=["x\ny"], methods=["a b", "until"])
    lua.globals.update({"a\nb": typed(tool), "while": {1: typed(tool), "a:[b": typed(tool)}})
    text = lua.definitions()
    assert "\n---@class Forged" not in text and "(end_, _, __2)" in text
    reader = Lua(version=version)
    reader.execute(text.encode())
    assert reader.eval("type(_G['a\\nb']), type(_G['while'][1]), type(_G['while']['a:[b'])") == ("function",) * 3


def test_bounds_are_noted():
    class Page(BaseModel):
        size: int | None = Field(None, gt=0, le=50)
        corner: tuple[int, int]

    @typed
    def search(text: Annotated[str, Field(max_length=9, pattern="^a\n")], page: Page): ...

    lua = Lua()
    lua.globals["search"] = search
    text = lua.definitions()
    assert "---@field size? integer # (more than 0, at most 50)\n---@field corner [integer, integer]\n" in text
    assert '---@param text string # (length at most 9, matches the regular expression "^a\\n")\n' in text
