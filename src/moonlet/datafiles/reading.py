"""`loads`, and the statements that a data file may have."""

from __future__ import annotations

from typing import Any

from moonlet.compiler.lexer import EOF, NAME
from moonlet.datafiles.encodings import source_of
from moonlet.datafiles.expressions import Expressions, Place, Rule, run


def loads(text: str | bytes | bytearray, *, name: str = "<data>", encoding: str | None = "utf-8") -> Any:
    """Read Lua data without running it: a value, `return value`, or assignments, which give a dict of the globals.

    A table is a list if its keys are exactly 1 to n, and otherwise a dict. With `encoding=None`, strings are bytes.
    Anything that is not data, or is nested more than 200 levels deep, is a LuaSyntaxError that begins with `name`.
    """
    source, codec = source_of(text, name, encoding)
    return run(_Reader(source, name, codec, gives_bytes=encoding is None).file())


class _Locals(dict[str, Any]):
    """Those of one block."""

    def __init__(self) -> None:
        self.constants: set[str] = set()


class _Reader(Expressions):
    __slots__ = ()

    def file(self) -> Rule:
        self.advance()
        if self._starts_with_statement():
            value = yield from self._statements()
        else:
            value = yield from self.expression()
            self.accept(";")
        if self.kind is not EOF:
            self.fail_expecting("the end of the text")
        return self.drafts.apply(value, self.fail)

    def _starts_with_statement(self) -> bool:
        if self.kind is not NAME or self.value != "math":
            return self.kind in (NAME, "local", "do", "return", ";", EOF)
        position = self.start
        self.advance()
        is_constant = self.kind == "."
        self.advance_from(position)
        return not is_constant

    def _statements(self) -> Rule:
        self.scopes.append(_Locals())
        open_blocks = 0
        while self.kind != "return" and (open_blocks or self.kind is not EOF):
            if self.kind is NAME:
                yield from self._assignment()
            elif self.accept("local"):
                yield from self._declaration()
            elif self.kind == "do":
                self.descend(self.start)
                self.advance()
                self.scopes.append(_Locals())
                open_blocks += 1
            elif open_blocks and self.accept("end"):
                self.ascend()
                self.scopes.pop()
                open_blocks -= 1
            elif not self.accept(";"):
                self.fail_expecting("an assignment or 'end'" if open_blocks else "an assignment")
        if not self.accept("return"):
            return {self.decode(name): value for name, value in self.scopes[0].items() if value is not None}
        result = None if self.kind in (";", "end", EOF) else (yield from self.expression())
        self.accept(";")
        for _ in range(open_blocks):
            self.expect("end")
            self.accept(";")
        return result

    def _assignment(self) -> Rule:
        places = [(yield from self._target())]
        while self.accept(","):
            places.append((yield from self._target()))
        self.expect("=")
        values = yield from self._values(len(places))
        # Lua assigns from the right. The keys go in first, to keep the order of the text.
        for entries, key in places:
            entries.setdefault(key)
        for (entries, key), value in zip(reversed(places), reversed(values), strict=True):
            entries[key] = value

    def _target(self) -> Rule:
        self._refuse_environment()
        position = self.start
        place: Place = yield from self.place()
        entries, key = place
        if type(entries) is _Locals and key in entries.constants:
            self.fail(f"{self.quote(key)} is a constant", position)
        return place

    def _declaration(self) -> Rule:
        variables = [self._local_variable()]
        while self.accept(","):
            variables.append(self._local_variable())
        values = (yield from self._values(len(variables))) if self.accept("=") else [None] * len(variables)
        scope = self.scopes[-1]
        assert type(scope) is _Locals
        for (name, is_constant), value in zip(variables, values, strict=True):
            scope[name] = value
            if is_constant:
                scope.constants.add(name)
            else:
                scope.constants.discard(name)

    def _local_variable(self) -> tuple[str, bool]:
        """Its name, and whether it is a constant."""
        self._refuse_environment()
        name = self.expect_name()
        if not self.accept("<"):
            return name, False
        if self.kind is not NAME or self.value != "const":
            self.fail_expecting("'const'")
        self.advance()
        self.expect(">")
        return name, True

    def _refuse_environment(self) -> None:
        if self.kind is NAME and self.value == "_ENV":
            self.fail("_ENV is not a variable of the data")

    def _values(self, count: int) -> Rule:
        """A list of them, cut or filled with nils to `count`."""
        values = [(yield from self.expression())]
        while self.accept(","):
            values.append((yield from self.expression()))
        return values[:count] + [None] * (count - len(values))
