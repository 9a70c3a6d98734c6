"""Restores and uses forged snapshots: `python tests/embed/snapshots/fuzz.py --count 20000 --seed 0`.

Each is a real one with a few changes and a valid checksum. Nothing but a `LuaError` may come of it, and that promptly.
"""

import argparse
import signal
import sys
import traceback
from array import array
from collections import Counter
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain, islice
from math import inf, nan
from pathlib import Path
from random import Random
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[2]))

from embed.snapshots.test_stopping_anywhere import ALL, PRELUDE, SCRIPTS, TRUSTED_SCRIPTS, cases
from saving import ask

import moonlet
from moonlet import Limits, Lua, LuaError
from moonlet.dialects import dialect_of
from moonlet.embed.snapshots import SCHEMA, catalog
from moonlet.embed.snapshots.encoding import Columns, Stored, assemble, decode, encode, parse
from moonlet.embed.snapshots.fields import SUPPLIED, annotations_of
from moonlet.embed.snapshots.graph import Section
from moonlet.runtime.tables.access import raw_items
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, TRUE, Closure, Native, Thread, Userdata
from moonlet.stdlib.restarting import SAVABLE

LIMITS = Limits(steps=3000, seconds=0.5, memory=2_000_000)
MODULES = ["cjson", "concurrent"]
PATIENCE = 10  # Seconds for all that is done with one mutant.
MUTANTS_PER_ORIGINAL = 25

HOST_SCRIPTS = {
    "host objects": (
        ALL,
        """local heal, sum = player.heal, player:confirm() and 0
        for key, value in stock() do stock[key] = ask(value) + #list sum = sum + (1 + player) end
        for _, value in list() do player.health = heal(player, value) % 9 end""",
    ),
    "environments": (
        ALL,
        """print(party.run(function() return ask(require("counter").n, require("data").size("abc")) end))
        ask({1}, print, coroutine.create(print or ask), player, stock, 2^70, "é", nil, true) ask_for_data()""",
    ),
    "swept tables": (
        ALL,
        """local t, queue = {a = 1, b = 2, c = 3, [{}] = 4, [ask] = 5, [40] = 6}, {}
        for i = 1, 300 do queue[-i] = i end
        for i = 1, 12 do queue[next(queue)] = nil end
        t.b = nil
        for i = 1, 24 do t["k" .. i] = 1 t["k" .. i] = nil end
        for i = 1, 40 do queue[next(queue)] = nil ask(pcall(next, t, "b")) end""",
    ),
}
EVERY_SCRIPT = SCRIPTS | HOST_SCRIPTS | TRUSTED_SCRIPTS

INTEGERS = [-2, -1, 0, 1, 2, 3, 7, 255, 256, 2**16, 2**31 - 1, 2**31, 2**32, 10**13, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -0.0, 1.0, 0.5, -1.0, 2.0**53, 2.0**63, 1e308, inf, -inf, nan]
WORDS = [
    *("", "x", "\xff", "%", "(", "%s%d", "()", "^a*", "k", "v", "kv", "n", "_PRELOAD", "decoder", "crl"),
    *("__gc", "__mode", "__index", "__newindex", "__call", "__close", "__eq", "__name", "__pairs", "__dict__"),
    *("suspended", "running", "normal", "dead", "waiting", "results", "call", "retry", "error", "limit", "steps"),
    *("none", "bool", "int", "float", "str", "bytes", "list", "tuple", "dict", "exact", "shared", "handle", "object"),
]

for _version in ALL:  # A library's savable functions are known once it has been imported.
    Lua(version=_version, trusted=True, modules=[*MODULES, "term"]).execute("require('term.colors')")
SAVABLE_NAMES = sorted(SAVABLE)

USE = """local pcall, next, type, rawset, setmetatable, coroutine = pcall, next, type, rawset, setmetatable, coroutine
local collectgarbage, tostring = collectgarbage, tostring
return function(value)
  if type(value) == "function" then
    pcall(value) pcall(value, 1, "a") return value({}, value)
  elseif type(value) == "thread" then
    coroutine.status(value) coroutine.resume(value, 1, 2)
    if coroutine.close then pcall(coroutine.close, value) end
    return coroutine.resume(value)
  elseif type(value) == "table" then
    local keys = {}
    for key in next, value do keys[#keys + 1] = key end
    pcall(next, value, "b")
    for i = 1, #keys, 2 do rawset(value, keys[i], nil) end
    next(value)
    for i = 1, 12 do rawset(value, i, i) rawset(value, "new" .. i, i) rawset(value, "new" .. i - 1, nil) end
    for key in next, value do rawset(value, key, nil) end
    return #value, value.absent, tostring(value)
  elseif value == nil then
    collectgarbage("step") collectgarbage() return collectgarbage("count")
  end
  pcall(tostring, value) pcall(function() return #value, value[1], value() end)
  value.health = value.health
end"""


class Node:
    """An object of a snapshot."""

    def __init__(self, kind, *fields):
        self.kind = kind
        self.fields = [*fields]


class Graph:
    """A snapshot, in a form that is easy to change."""

    def __init__(self, data):
        self.version, self.hash_seed, columns = parse(data)
        self.nodes = []
        sections, fields = decode(columns, self.nodes)
        self.nodes += [Node(section.kind) for section in sections for _ in section.field_counts]
        for node, count in zip(self.nodes, columns.field_counts, strict=True):
            node.fields += islice(fields, count)

    def all(self, kind):
        return [node for node in self.nodes if node.kind == kind]

    def add(self, kind, *fields):
        self.nodes.append(node := Node(kind, *fields))
        return node

    def to_bytes(self):
        sections = {}
        for node in self.nodes:
            section = sections.get(node.kind) or sections.setdefault(node.kind, Section(node.kind))
            section.objects.append(node)
            section.field_counts.append(len(node.fields))
            section.fields += node.fields
        ordered = sorted(sections.values(), key=lambda each: each.kind not in ("chunk", "builtin", "object"))
        return encode(self.version, self.hash_seed, ordered)


class Mutator:
    def __init__(self, random, graph):
        self.random, self.graph = random, graph
        self.sort_by_kind()

    def sort_by_kind(self):
        self.by_kind = {}
        for node in self.graph.nodes:
            self.by_kind.setdefault(node.kind, []).append(node)

    def pick(self):
        """Each kind is as likely as any other. A list counts as a part of what holds it."""
        random, kinds = self.random, [*self.by_kind]
        kinds += [kind for kind in ("library work", "Lua frame", "thread", "task") if kind in kinds] * 3
        node = random.choice(self.by_kind[random.choice(kinds)])
        for _ in range(4):
            lists = [field for field in node.fields if type(field) is Node and field.kind == "list"]
            if lists and random.random() < (0.9 if node.kind == "library work" else 0.55):
                node = random.choice(lists)
        return node

    def any_field(self):
        random = self.random
        if random.random() < 0.5:
            return self.pick()
        return random.choice(random.choice([[None], [TRUE, FALSE], INTEGERS, FLOATS, WORDS]))

    def similar_to(self, field):
        random = self.random
        if type(field) is Node:
            if random.random() < 0.3:
                return self.graph.add(field.kind, *map(self.copy_of, field.fields))
            return random.choice(self.by_kind.get(field.kind, [field]))
        if type(field) is int:
            near = max(min(field + random.choice([-3, -2, -1, -1, 1, 1, 2, 3]), 2**63 - 1), -(2**63))
            return random.choice([near, near, random.randrange(40), random.choice(INTEGERS)])
        if type(field) is float:
            return random.choice(FLOATS)
        if type(field) is str:
            return random.choice(SAVABLE_NAMES if field in SAVABLE else [*WORDS, *[self.garbled(field)] * 20])
        return self.any_field() if field is None else FALSE if field is TRUE else TRUE

    def copy_of(self, field, depth=4):
        """A list serves only once."""
        if type(field) is Node and field.kind == "list" and depth:
            return self.graph.add("list", *[self.copy_of(each, depth - 1) for each in field.fields])
        return field

    def garbled(self, text):
        random = self.random
        at = random.randrange(len(text) + 1)
        old = ord(text[at : at + 1] or "a")
        new = chr(random.choice([old ^ 1 << random.randrange(8), old + 1 & 255, old - 1 & 255, random.randrange(256)]))
        return text[:at] + new + text[at + 1 :] if random.random() < 0.9 else text[:at]

    def mutate(self):
        changes = {
            self.change_field: 40, self.retype_field: 18, self.rearrange_fields: 12, self.change_kind: 4,
            self.drop: 2, self.repeat: 3, self.move_pc: 8, self.change_chunk: 5, self.rename_builtin: 3,
            self.change_stack: 8, self.invent_work: 8, self.change_header: 0.3,
        }  # fmt: skip
        self.random.choices([*changes], [*changes.values()])[0](self.pick())

    def change_field(self, node):
        if node.fields:
            at = self.random.randrange(len(node.fields))
            node.fields[at] = self.similar_to(node.fields[at])

    def retype_field(self, node):
        at = self.random.randrange(len(node.fields) or 1)
        node.fields[at : at + 1] = [self.any_field()]

    def rearrange_fields(self, node):
        random, fields = self.random, node.fields
        if not fields:
            return fields.append(self.any_field())
        at, other = random.randrange(len(fields)), random.randrange(len(fields))
        match random.randrange(4):
            case 0:
                del fields[at]
            case 1:
                del fields[at:]
            case 2:
                fields.insert(other, self.similar_to(fields[at]) if random.random() < 0.5 else fields[at])
            case 3:
                fields[at], fields[other] = fields[other], fields[at]

    def change_kind(self, node):
        node.kind = self.random.choice([*SCHEMA.kinds])

    def drop(self, node):
        if node in self.graph.nodes:
            self.graph.nodes.remove(node)
            self.sort_by_kind()
            for holder in self.graph.nodes:
                if node in holder.fields:
                    holder.fields = [field for field in holder.fields if field is not node]

    def repeat(self, node):
        self.graph.add(node.kind, *map(self.copy_of, node.fields))

    def move_pc(self, node):
        frame = self.random.choice(self.by_kind.get("Lua frame", [node]))
        if len(frame.fields) > 1 and type(pc := frame.fields[1]) is int:
            frame.fields[1] = self.random.choice([self.random.randrange(80), pc % 1000 + self.random.randint(-4, 4)])

    def change_chunk(self, node):
        chunk = self.random.choice(self.by_kind.get("chunk", [node]))
        chunk.fields = [self.garbled(field) if type(field) is str else field for field in chunk.fields]

    def rename_builtin(self, node):
        random = self.random
        group = random.choice(["base"] * 6 + ["trusted", *MODULES])
        name = random.choice([*catalog.entries_of(dialect_of(self.graph.version), group)])
        # One that a frame or a list holds is likely to be used.
        held = [field for each in ("native frame", "list") for at in self.by_kind.get(each, ()) for field in at.fields]
        used = [field for field in held if type(field) is Node and field.kind in ("builtin", "library function")]
        random.choice(used + self.by_kind.get("library function", []) or [node]).fields[:2] = group, name

    def change_stack(self, node):
        """Put in, take out or move a record."""
        random, add = self.random, self.graph.add
        fields = random.choice(self.by_kind.get("thread", [node])).fields
        at = random.randint(min(6, len(fields)), len(fields))
        bare = ["all results", "first result", "negation", "error handling", "wrapped resume", "dofile"]
        match random.randrange(7):
            case 0:
                del fields[at : at + random.randint(1, 3)]
            case 1:
                fields.insert(at, add(random.choice([*bare, "three results", "library work"])))
            case 2:
                fields.insert(at, add("native frame", random.choice(self.by_kind.get("builtin", [node]))))
            case 3:
                fields.insert(at, add("concatenation", *[self.any_field() for _ in range(random.randrange(3))]))
            case 4:
                values, error = add("list", self.any_field()), random.choice([None, add("list", "e")])
                fields.insert(at, add(random.choice(["closing", "closing coroutine"]), None, values, error))
            case 5:
                fields[at:at] = [
                    add(each.kind, *map(self.copy_of, each.fields)) for each in fields[6:] if type(each) is Node
                ]
            case 6:
                fields[at - 1 : at + 1] = fields[at - 1 : at + 1][::-1]

    def invent_work(self, node):
        """Have a thread wait in any library function, with arguments of the right types."""
        random, add = self.random, self.graph.add
        savable = SAVABLE[random.choice(SAVABLE_NAMES)]
        annotations, rest = annotations_of(savable.body)
        annotations += [rest] * random.randrange(3) if rest else []
        arguments = [self.invent(each) for each in annotations if each not in SUPPLIED]
        answers = self.invent("list[Results]") if savable.is_replayed else add("list")
        work = add("library work", add("list", savable.name, add("list", *arguments), answers))
        fields = random.choice(self.by_kind.get("thread", [node])).fields
        fields.insert(random.choice([len(fields), random.randint(min(6, len(fields)), len(fields))]), work)

    def invent(self, annotation):
        random, add = self.random, self.graph.add

        def one_of(*kinds):
            found = [self.by_kind[kind] for kind in kinds if kind in self.by_kind]
            return random.choice(random.choice(found)) if found else None

        if annotation.startswith(("list[", "tuple[")):
            item = annotation.partition("[")[2][:-1].removesuffix(", ...")
            return add("list", *[self.invent(item) for _ in range(random.randrange(4))])
        match annotation.removesuffix(" | None"):
            case "int" | "Count":
                return random.choice(INTEGERS) if random.random() < 0.3 else random.randrange(8)
            case "str":
                return random.choice(WORDS[:12])
            case "bool":
                return random.choice([TRUE, FALSE])
            case "Table":
                return one_of("table", "node table")
            case "Function" | "Native":
                return one_of("closure", "builtin", "host function")
            case "Realm":
                return one_of("main realm", "realm")
            case "Buffer":
                return add("list", "x")
            case "Sort":
                pending, place = (add("list", *map(self.invent, ["Count"] * count)) for count in (3, 5))
                first = map(self.invent, ["Table", "Function", "bool", "bool"])
                return add("list", *first, pending, place, *map(self.invent, ["Value"] * 3))
            case "Results" if random.random() < 0.3:
                return self.invent("list[Value]")
        kind = random.choice([None, "int", "int", "str", "bool", "Table", "Table", "Function"])
        return kind and self.invent(kind)

    def change_header(self, node):
        self.graph.version, self.graph.hash_seed = self.random.choice(ALL), self.random.choice([None, 0, 5, 2**40])


def with_changed_columns(random, data):
    version, hash_seed, columns = parse(data)
    columns = [*columns]
    which = random.choice([number for number, column in enumerate(columns) if column])
    column = columns[which]
    at, other = random.randrange(len(column)), random.randrange(len(column))
    match random.randrange(6):
        case 0:
            del column[at]
        case 1:
            column.insert(at, column[other])
        case 2:
            column[at] = column[other]
        case 3 | 4:
            column[at], column[other] = column[other], column[at]
        case 5:
            raw = bytearray(column.tobytes())
            raw[random.randrange(len(raw))] ^= 1 << random.randrange(8)
            columns[which] = array(column.typecode, raw)
    return assemble(Stored(version, hash_seed, Columns(*columns)))


def mutant_of(random, data):
    if random.random() < 0.12:
        return with_changed_columns(random, data)
    mutator = Mutator(random, Graph(data))
    for _ in range(random.choice([1, 1, 1, 1, 2, 2, 3])):
        mutator.mutate()
    return mutator.graph.to_bytes()


class Sink:
    def write(self, text):
        pass


# The host's functions take any values, since an exception of their own would rightly reach the host.
class Player:
    health = 10

    def heal(self, *_):
        return 11

    def confirm(self, *_):
        raise moonlet.Wait("sure?")


def expose_player(lua):
    lua.expose(Player, writable=["health"], methods=["heal", "confirm"], metamethods={"__add": lambda a, b: 1})


def size(*values):
    return len(values)


def ask_for_data(*_):
    request = {"list": [1.5, b"\xff"], "exact": moonlet.exact([None]), "size": size}
    raise moonlet.Wait((request, request["list"], request))


def new_objects():
    containers = {"stock": {"a": 1, "b": 2}, "list": [5, 6]}
    return {"ask": ask, "ask_for_data": ask_for_data, "size": size, "player": Player(), **containers}


class Original(NamedTuple):
    name: str
    data: bytes
    is_trusted: bool


def _started(name, version, hash_seed, objects):
    is_trusted = name in TRUSTED_SCRIPTS
    lua = Lua(version=version, hash_seed=hash_seed, stdout=Sink(), modules=MODULES, trusted=is_trusted, jit="off")
    lua.globals.update({"ask": ask, "FOLDER": "no such folder"})
    if name in HOST_SCRIPTS:
        expose_player(lua)
        lua.globals.update(objects | {each: moonlet.shared(objects[each]) for each in ("stock", "list")})
    if name == "environments":
        lua.add_module("counter", "return {n = 0}")
        lua.add_module("data", {"size": size, "levels": (1, 2)})
        lua.globals["party"] = party = lua.environment({"ask": ask})
        lua.execute("function run(f) getmetatable('') print(require('counter'), ask(), f()) end", env=party)
    return lua, lua.load(PRELUDE + EVERY_SCRIPT[name][1], name="script").start()


def _advance(task, stops):
    """Returns how many times it has stopped."""
    for count in range(stops):
        with suppress(LuaError):
            if task.status == "waiting":
                task.answer(*task.request if type(task.request) is tuple else ())
            else:
                task.run(steps=1)
        if task.status not in ("paused", "waiting"):
            return count
    return stops


@cache
def _stops_in(name, version):
    return _advance(_started(name, version, None, new_objects())[1], 600)


@lru_cache(maxsize=1)
def original(number):
    """A real snapshot, of a script that has been stopped somewhere."""
    random, objects = Random(f"original {number}"), new_objects()
    name, version = random.choice(cases(EVERY_SCRIPT) + cases(HOST_SCRIPTS))
    hash_seed = random.choice([None, None, 5]) if version != "5.4" else None
    lua, task = _started(name, version, hash_seed, objects)
    _advance(task, random.randint(0, _stops_in(name, version)))
    return Original(f"{name}, {version}", lua.snapshot(objects=objects), name in TRUSTED_SCRIPTS)


def attempt(action, *arguments, **options):
    try:
        return action(*arguments, **options)
    except LuaError as error:
        traceback.format_exception_only(error), str(error)


def answer(task):
    """With its request. That may be any plain data, and a host is told if Lua cannot hold what it answers."""
    try:
        attempt(task.answer, *task.request if type(task.request) is tuple else [task.request])
    except (OverflowError, ValueError):
        attempt(task.answer)


def run_tasks(random, lua):
    for task in lua.tasks:
        repr(task)
        for _ in range(random.choice([2, 12, 40])):
            if task.status == "waiting":
                if random.random() < 0.1:
                    attempt(task.fail, "refused")
                else:
                    answer(task)
            if attempt(task.run, steps=random.choice([1, 20, 500])) not in ("paused", "waiting"):
                break


def values_in(lua):
    """All that the collector finds, but for the host's own metatables and their handlers."""
    metatables = lua._conversion.guests.metatables
    own = {id(each) for table in metatables for each in (table, *chain.from_iterable(raw_items(table)))}
    marks = lua._host.perform(lua._host.state.collector._mark).marks.by_id.values()
    by_type = {}
    for value in marks:
        if isinstance(value, (Table, Closure, Native, Thread, Userdata)) and id(value) not in own:
            by_type.setdefault(type(value), []).append(value)
    return by_type.values()


def use_values(random, lua):
    """A new environment has libraries that the snapshot has not touched."""
    host, groups = lua._host, attempt(values_in, lua) or ()
    if (use := attempt(lambda: lua.execute(USE, env=lua.environment()))) is not None:
        chosen = [*chain.from_iterable(random.sample(group, min(len(group), 2)) for group in groups), None]
        for value in random.sample(chosen, len(chosen)):
            attempt(host.perform, host.enter, use._value, value)


def exercise(random, lua, objects, options):
    if random.random() < 0.7:
        attempt(expose_player, lua)
    for action in random.choices(["use", "run", "snapshot", "fork", "eval"], [4, 4, 1, 1, 1], k=random.randint(0, 2)):
        if action == "use":
            use_values(random, lua)
        elif action == "run":
            run_tasks(random, lua)
        elif action == "fork":
            lua = attempt(lua.fork) or lua
        elif action == "eval":
            attempt(lua.eval, "math.random(5), ('x'):rep(2), print(1), pcall(require, 'counter'), collectgarbage()")
        elif (data := attempt(lua.snapshot, objects=objects)) is not None:
            lua = attempt(Lua.restore, data, objects=objects, **options) or lua
    run_tasks(random, lua)
    attempt(lua.close)


def try_mutant(seed):
    """Returns whether it was restored. Any exception is a fault."""
    random, objects = Random(seed), new_objects()
    _, data, is_trusted = original(seed // MUTANTS_PER_ORIGINAL)
    options = {"limits": LIMITS, "modules": MODULES, "stdout": Sink(), "jit": random.choice(["off", "off", "always"])}
    is_trusted = is_trusted and random.random() < 0.8
    lua = attempt(Lua.restore, mutant_of(random, data), objects=objects, trusted=is_trusted, **options)
    if lua is not None and not is_trusted:  # A trusted one could do anything to this machine.
        exercise(random, lua, objects, options)
    return lua is not None


class Hang(BaseException):
    pass


def _give_up(*_):
    raise Hang


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=1000, help="how many mutants to try")
    parser.add_argument("--seed", type=int, default=0, help="the first mutant's seed; the rest count up from it")
    options = parser.parse_args()
    signal.signal(signal.SIGALRM, _give_up)
    tried, restored, faults = 0, 0, Counter()
    with suppress(KeyboardInterrupt):
        for seed in range(options.seed, options.seed + options.count):
            signal.alarm(PATIENCE)
            try:
                restored += try_mutant(seed)
            except (Exception, Hang) as error:
                last = traceback.extract_tb(error.__traceback__)[-1]
                faults[place := (type(error), last.filename, last.lineno)] += 1
                if faults[place] == 1:
                    print(f"seed {seed} ({original(seed // MUTANTS_PER_ORIGINAL).name})")
                    print("".join(traceback.format_exception(error, limit=-4)), flush=True)
            tried += 1
    signal.alarm(0)
    print(f"{tried} mutants, {restored} restored, {faults.total()} faults in {len(faults)} places")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
