"""What a script gets from a typed function."""

import io
import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from enum import Enum
from typing import Any

import numpy
import pydantic
import pytest
from pydantic import BaseModel, Field, SecretStr, computed_field

from moonlet import Lua, exact, shared, typed


class Color(Enum):
    RED = "red"


@dataclass
class Node:
    value: Any
    next: Any = None


@dataclass
class Account:
    owner: str
    pin: int


@pydantic.dataclasses.dataclass
class Login:
    name: str = Field(alias="user")
    password: str = Field(exclude=True)


class Report(BaseModel):
    when: datetime = Field(serialization_alias="at")
    hidden: int = Field(1, exclude=True)
    token: SecretStr = SecretStr("abc")
    accounts: list[Account] = []

    @computed_field
    @property
    def year(self) -> int:
        return self.when.year


NOON = datetime(2024, 5, 1, 12, tzinfo=UTC)


def returning(value):
    return typed(lambda: value)


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        (Node(Color.RED, Node((1, 2))), {"value": "red", "next": {"value": [1, 2]}}),
        ({Color.RED: {7}, 5: float("inf")}, {"red": [7], 5: float("inf")}),
        (
            [NOON, NOON.date(), timedelta(hours=1), Decimal("1.10")],
            ["2024-05-01T12:00:00Z", "2024-05-01", "PT1H", "1.10"],
        ),
        (Report(when=NOON), {"at": "2024-05-01T12:00:00Z", "token": "**********", "accounts": {}, "year": 2024}),
        ((Node(n) for n in range(2)), [{"value": 0}, {"value": 1}]),
        (map(Node, "a"), [{"value": "a"}]),
        (itertools.islice(itertools.count(), 2), [0, 1]),
        (Login(user="a", password="b"), {"user": "a"}),
        (numpy.array([[1, 2]]), [[1, 2]]),
        (exact(Node([])), {"value": [], "next": None}),
    ],
)
def test_a_result_is_plain_data(value, expected):
    assert Lua().eval("(...)()", returning(value)).to_python() == expected


def test_a_tuple_is_several_results_unless_it_is_of_any_length():
    @typed
    def pair() -> tuple[Color, int]:
        return Color.RED, 2

    @typed
    def row() -> tuple[int, ...]:
        return 1, 2, 3

    assert Lua().execute("local pair, row = ... return #row(), pair()", pair, row) == (3, "red", 2)


def test_cycles_and_long_chains_are_kept():
    head = tail = Node(0)
    for number in range(3000):
        head = Node(number, head)
    tail.next = head
    source = "local a = (...)() local b, n = a.next, 1 while b ~= a do b, n = b.next, n + 1 end return n"
    assert Lua().execute(source, returning(head)) == 3001


def test_an_exposed_object_shows_only_what_is_listed_even_inside_a_model():
    lua, account = Lua(), Account("Ada", 1234)
    lua.expose(Account, attributes=["owner"])
    results = returning((Node(account), Report(when=NOON, accounts=[account])))
    source = "local a, b = (...)() return a.value.pin, b.accounts[1].pin, b.accounts[1].owner"
    assert lua.execute(source, results) == (None, None, "Ada")


def test_a_conversion_comes_first():
    lua = Lua()
    lua.add_conversion(datetime, lambda moment: Node(moment.year))
    assert lua.eval("(...)().at.value", returning(Report(when=NOON))) == 2024


def test_what_is_not_data_crosses_as_usual():
    lua, opaque, numbers = Lua(), object(), [1]
    table = lua.eval("{}")
    results = returning([opaque, table, shared(numbers), len, io.StringIO("line")])
    got = lua.eval("table.unpack((...)())", results)
    assert got[:4] == (opaque, table, numbers, len) and got[2] is numbers and next(got[4]) == "line"


@pytest.mark.parametrize("annotation", [Sequence[str], tuple[str, ...] | None])
def test_a_tuple_that_is_described_as_a_list_is_one(annotation):
    def names():
        return "a", "b"

    names.__annotations__ = {"return": annotation}
    lua = Lua()
    lua.globals["names"] = typed(names)
    assert "---@return string[]" in lua.definitions()
    assert lua.eval("names()").to_python() == ["a", "b"]


def test_several_results_or_none_are_described_as_several():
    @typed
    def find() -> tuple[int, str] | None:
        return 1, "a"

    lua = Lua()
    lua.globals["find"] = find
    assert "---@return integer|nil\n---@return string|nil\n" in lua.definitions()
    assert lua.eval("find()") == (1, "a")
