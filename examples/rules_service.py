"""Discount rules that customers write in Lua. Each is checked when it is saved, and runs in a new state each time."""

from dataclasses import dataclass

import moonlet
from moonlet import Limits, Lua, LuaError, LuaSyntaxError

SOURCES = {
    "bulk": """
local items = 0
for _, line in ipairs(order.lines) do items = items + line.quantity end
return {percent = items >= 10 and 5 or 0, reasons = {items .. " items"}}""",
    "nothing": "return {percent = 0, reasons = {}}",
    "slip": "if order.total != 0 then return {percent = 1} end",
    "typo": "return {percent = ordr.total / 100}",
    "wordy": "return {percent = 'ten', reasons = {}}",
    "endless": "while true do pcall(string.rep, 'x', 100) end",
}


@dataclass
class Discount:
    percent: int
    reasons: list[str]


def apply(rule, order):
    lua = Lua(limits=Limits(steps=100_000, seconds=5, memory=4 << 20))
    lua.globals["order"] = order
    return lua.execute(rule).to_python(Discount)


def main():
    rules = []
    for name, source in SOURCES.items():
        try:
            rules.append(moonlet.compile(source, name=name))
        except LuaSyntaxError as error:
            print(error, source.splitlines()[error.line - 1], "^".rjust(error.column) + " " + error.hint, sep="\n")
    for rule in rules:
        try:
            print(f"{rule.name}: {apply(rule, {'total': 120, 'lines': [{'quantity': 4}, {'quantity': 8}]})}")
        except LuaError as error:
            print(f"{rule.name} failed: {error}" + (f" ({error.hint})" if error.hint else ""))
        except ValueError as error:
            print(f"{rule.name} gave no discount: {error}")


if __name__ == "__main__":
    main()
