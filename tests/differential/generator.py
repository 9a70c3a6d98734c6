"""Writes random Lua programs that always end, and that print the same in every correct Lua.

A program defines a few functions and calls the last for several rounds, changing types, callees and
metatables once it is warm. Each statement is a line, and a block is indented, which is all that a reducer needs.
"""

import re
from contextlib import contextmanager

from differential.vocabulary import CLASSES, KINDS, LUA_53
from differential.vocabulary51 import LUA_51
from differential.vocabulary54 import LUA_54

DEFAULT_SIZE = 5
VOCABULARIES = {"5.1": LUA_51, "5.3": LUA_53, "5.4": LUA_54}

_PART = re.compile(r"\$(\w+)")
_ROUNDS = 8
_MAX_TURNS = 3
_EXPRESSION_DEPTH, _BLOCK_DEPTH = 2, 3
_PARAMETERS = (("a", "int"), ("b", "int"), ("c", "float"))
_LEAVES = {"any": "$INT", "bool": "($INT < $small)", "values": "$INT", "values_call": "$OBJECT:both()", "key": "$INT"}


def generate(random, size=DEFAULT_SIZE, version="5.3"):
    """`random` is a `random.Random`, or Hypothesis's stand-in for one. `size` is a rough count of statements."""
    return _Generator(random, size, VOCABULARIES[version]).program()


def _filled(texts, **names):
    return [text.format(**names) for text in texts]


class _Generator:
    def __init__(self, random, size, vocabulary):
        self.random = random
        self.vocabulary = vocabulary
        self.size = size
        self.statements_left = 0
        self.events = ()
        self.lines = []
        self.indent = 0
        self.serial = 0
        # (name, kind, whether it may be assigned)
        self.variables = []
        # The statements that leave the current block: `break`, and gotos to visible labels.
        self.exits = []
        self.is_vararg = False

    def program(self):
        random, vocabulary = self.random, self.vocabulary
        self.events = vocabulary.events if random.random() < 0.3 else random.sample(vocabulary.events, 2)
        for event in self.events:
            self.line(f"function Class.__{event}(p, q) $handler end")
        for kind in (*KINDS, "int"):
            self.declare(kind, random.choice(vocabulary.literals[kind]))
        for _ in range(random.randint(0, 1 + self.size // 10)):
            self.statements_left = self.size // 3
            self.function(random.randint(0, 2), _BLOCK_DEPTH - 1)
        self.statements_left = self.size
        main = self.function(random.randint(2, self.size), 0)
        a, b, c = (self.argument(name, kind) for name, kind in _PARAMETERS)
        self.line(f"while round < {_ROUNDS} do round = round + 1")
        self.indent += 1
        for _ in range(random.randint(0, 3)):
            self.line(f"if round == {random.randint(4, 7)} then pcall(function() $change end) end")
        call = f"{main}, {a}, {b}, {c}" + random.choice(vocabulary.extra_arguments)
        self.line(random.choice(vocabulary.rounds).format(call))
        self.indent -= 1
        self.line("end")
        self.line(f"print({', '.join(name for name, _, _ in self.variables)})")
        body = "\n".join(self.lines)
        used = []
        for key, text in reversed(vocabulary.definitions.items()):
            if any(re.search(key, user) for user in (body, *used)):
                used.insert(0, text)
        return "\n".join(["local round = 0 G = 1", *used, CLASSES, body]) + "\n"

    def argument(self, name, kind):
        """It is ordinary at least in the first rounds."""
        if self.random.random() < 0.5:
            return self.random.choice(("round", "$INT") if kind == "int" else ("round / 2", "$FLOAT"))
        usual = "$small" if kind == "int" else "$small / 2"
        self.line(f"local each_{name} = {{ {', '.join([usual] * 4 + ['$wild'] * (_ROUNDS - 4))} }}")
        return f"each_{name}[round]"

    def expand(self, template, depth=_EXPRESSION_DEPTH):
        return _PART.sub(lambda match: self.part(match[1], depth), template)

    def part(self, name, depth):
        random, vocabulary = self.random, self.vocabulary
        if name.isupper():
            kind, is_assigned = name.lower().removeprefix("set_"), name.startswith("SET_")
            names = [each for each, its, is_free in self.variables if its == kind and (is_free or not is_assigned)]
            # Inner variables are the likelier. Only a function may be missing.
            return random.choice(names + names[-3:]) if names else "unused" if is_assigned else "math.min"
        if name == "varargs":
            return "..." if self.is_vararg else "nil"
        if name == "overloaded":
            return self.part("OBJECT" if self.events is vocabulary.events else "INT", depth)
        if name == "call":
            return self.expand("$FUNCTION($arguments)", depth)
        if name == "arguments":
            return self.expand(random.choice(("$int, $int, $float", "$int, $int, $float, $values")), depth - 1)
        if name in KINDS and (depth <= 0 or random.random() < 0.25):
            return self.expand(
                random.choice(vocabulary.literals[name]) if random.random() < 0.3 else f"${name.upper()}"
            )
        if name in _LEAVES and depth < 0:
            return self.expand(_LEAVES[name])
        return self.expand(random.choice(vocabulary.templates[name]), depth - (name in KINDS or name in _LEAVES))

    def line(self, template):
        self.lines.append("  " * self.indent + self.expand(template))

    def fresh(self, prefix):
        self.serial += 1
        return f"{prefix}{self.serial}"

    def declare(self, kind, value):
        name = self.fresh(kind[0])
        self.line(f"local {name} = {value}")
        self.variables.append((name, kind, True))

    @contextmanager
    def scope(self, opening, closing, variables=(), exits=()):
        self.line(opening)
        outer = self.variables, self.exits
        self.variables, self.exits = [*self.variables, *variables], [*self.exits, *exits]
        self.indent += 1
        yield
        self.indent -= 1
        self.variables, self.exits = outer
        if closing:
            self.line(closing)

    @contextmanager
    def function_scope(self, opening, closing, is_vararg, parameters=()):
        outer = self.exits, self.is_vararg
        self.exits, self.is_vararg = [], is_vararg
        with self.scope(opening, closing, parameters):
            yield
            self.line("return $results")
        self.exits, self.is_vararg = outer

    def function(self, size, depth):
        """It is in scope only afterwards, so that nothing recurses."""
        name, is_vararg = self.fresh("g"), self.random.random() < 0.3
        parameters = [(parameter, kind, True) for parameter, kind in _PARAMETERS]
        with self.function_scope(f"local function {name}(a, b, c{', ...' * is_vararg})", "end", is_vararg, parameters):
            self.block(size, depth)
        self.variables.append((name, "function", True))
        return name

    def block(self, size, depth):
        for index in range(size):
            self.statements_left -= 1
            if index and self.statements_left < 0:
                return
            choices = [self.simple] * 6 + [self.local] * 2 + [self.leave] * (2 if self.exits else 0)
            if depth < _BLOCK_DEPTH and self.statements_left > 0:
                choices += [self.branch, self.branch, self.loop, self.loop, self.loop, self.jumps, self.closure]
                choices += [self.call] * (3 if self.vocabulary.call_frames else 0)
            choices += [self.attributed] * (4 if self.vocabulary.attributed else 0)
            self.random.choice(choices)(depth + 1)

    def inner_block(self, depth):
        self.block(self.random.randint(1, 3), depth)

    def simple(self, _):
        self.line("$statement")

    def local(self, _):
        kind = self.random.choice((*KINDS, "int", "int", "int"))
        if kind == "int" and self.random.random() < 0.2:
            first, second = self.fresh("i"), self.fresh("i")
            self.line(f"local {first}, {second} = $values")
            self.line(f"print({first}, {second})")
        else:
            self.declare(kind, f"${kind}")

    def attributed(self, _):
        kind, attribute, value = self.random.choice(self.vocabulary.attributed)
        name = self.fresh(kind[0])
        self.line(f"local {name} <{attribute}> = {value}")
        self.variables.append((name, kind, False))

    def leave(self, _):
        self.line(f"if $bool then {self.random.choice([*self.exits, *self.exits, 'return $int'])} end")

    def branch(self, depth):
        has_else = self.random.random() < 0.5
        with self.scope("if $bool then", None if has_else else "end"):
            self.inner_block(depth)
        if has_else:
            with self.scope(self.random.choice(("else", "elseif $bool then")), "end"):
                self.inner_block(depth)

    def loop(self, depth):
        turns, index, value, skip, done = (self.fresh(prefix) for prefix in ("n", "k", "v", "skip", "done"))
        limit = f"{turns} = {turns} + 1 if {turns} > {_MAX_TURNS} then break end"
        opening, closing, names = self.random.choice(
            (
                (f"for {index} = 1, {_MAX_TURNS} do", "end", [index]),
                (f"for {index} = $range do {limit}", "end", [index]),
                (f"for {index}, {value} in $iteration do {limit}", "end", [index, value]),
                (f"while $bool or {turns} < 1 do {limit}", "end", []),
                (f"repeat {limit}", "until $bool", []),
            )
        )
        variables = [(turns, "int", False), *[(name, "int", True) for name in names]]
        exits = _filled(self.vocabulary.loop_exits, skip=skip, done=done)
        opening, closing = _filled(
            self.vocabulary.loop_frame, turns=turns, opening=opening, closing=closing, skip=skip, done=done
        )
        with self.scope(opening, closing, variables, exits):
            self.inner_block(depth)

    def jumps(self, depth):
        turns, top, out = (self.fresh(prefix) for prefix in ("n", "top", "out"))
        frame = self.random.choice(self.vocabulary.jump_frames)
        opening, closing = _filled(frame, turns=turns, top=top, out=out, most=_MAX_TURNS)
        with self.scope(opening, closing, exits=[self.vocabulary.jump_exit.format(out=out)]):
            self.inner_block(depth)

    def call(self, depth):
        self.statements_left -= 2  # For the frame and the `return`.
        opening, closing = self.random.choice(self.vocabulary.call_frames)
        with self.function_scope(opening, self.expand(closing), is_vararg=True):
            self.inner_block(depth)

    def closure(self, depth):
        name = self.function(self.random.randint(0, 2), max(depth, _BLOCK_DEPTH - 1))
        # The closure of an earlier turn or round shows whether each has variables of its own.
        self.line(f"if kept_{name} then print(kept_{name}(1, 2, 0.5)) end kept_{name} = {name}")
