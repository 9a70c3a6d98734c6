"""Writes a graph as Python source, and compiles that.

A script's strings and objects are globals of the function, under made-up names. Field names are put into
the finished code object, in place of made-up attributes.
"""

from __future__ import annotations

import math
import re
from functools import lru_cache
from itertools import accumulate
from types import FunctionType

from moonlet.jit import operations as ops
from moonlet.jit.details import BodyCall, Inheritance, Shape
from moonlet.jit.ir import Block, Graph, Node, Refusal
from moonlet.jit.python import support
from moonlet.jit.python.frames import FrameMap
from moonlet.jit.python.probes import PROBE, Probes
from moonlet.jit.python.statements import Layout
from moonlet.jit.python.structure import Structure
from moonlet.jit.types import INTEGER
from moonlet.runtime.stack.readers import GLANCE, READER, TAIL_CALL_TEST
from moonlet.runtime.values import MANY

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.jit.python.structure import Item, Line

_TOKEN = re.compile(r"([$#](?:\d+|k\d*|[rao]))")
_NAME = re.compile(r"(?<![.\w])[a-z_]+")
# After these a literal would draw a SyntaxWarning, or would not parse.
_NEEDS_NAME = (" is ", ".", "[", "}")
# Between one of each, an expression needs no parentheses.
_OPENERS, _CLOSERS = ("(", "[", ", ", " = ", "assert ", "return "), (")", "]", ", ", "\n")


class _Slot:
    """A token of a template, with the text after it. `operand` is the index of the one that it stands for, if any."""

    __slots__ = ("after", "is_enclosed", "needs_name", "operand", "token")

    def __init__(self, before: str, token: str, after: str) -> None:
        self.token, self.after = token[1:], after
        self.operand = int(self.token) if self.token.isdigit() else None
        self.needs_name = after.startswith(_NEEDS_NAME) or before.endswith(" is ")
        self.is_enclosed = before.endswith(_OPENERS) and (after or "\n").startswith(_CLOSERS)


@lru_cache(maxsize=2000)
def _parse(template: str) -> tuple[str, list[_Slot]]:
    """The text that it starts with, and its slots."""
    parts = _TOKEN.split(template)
    return parts[0], [_Slot(*parts[place - 1 : place + 2]) for place in range(1, len(parts), 2)]


@lru_cache(maxsize=2000)
def _is_parenthesised(template: str) -> bool:
    """Whether it is one expression in parentheses, which are not those of a tuple or a `yield`."""
    if not template.startswith("(") or template.startswith(("()", "(yield")) or template.endswith(", )"):
        return False
    return all(accumulate((character == "(") - (character == ")") for character in template[:-1]))


class Generated:
    """`namespace` still lacks `deoptimise` and `resume`, and unless the code is portable, the state and its parts."""

    def __init__(self, graph: Graph) -> None:
        writer = _Writer(graph)
        lines = writer.function_lines()
        self.source = "\n".join([" " * depth + text for depth, text, _ in lines])
        try:
            module = compile(self.source, "<compiled Lua>", "exec", dont_inherit=True, optimize=0)
        except (SyntaxError, MemoryError) as refusal:
            if isinstance(refusal, SyntaxError) and "too many" not in refusal.msg:
                raise
            raise Refusal("nested too deeply") from None
        code = module.co_consts[0] if hasattr(module.co_consts[0], "co_names") else module.co_consts[1]
        code = code.replace(co_names=tuple(writer.attributes.get(name, name) for name in code.co_names))
        self.objects = writer.objects
        sites = [None, *[site for _, _, site in lines]]
        self.frame_map = FrameMap(code, sites, writer.last_line_of_body, writer.layout.names, graph)
        self.namespace: dict[str, Any] = {**support.NAMES, **writer.objects, READER: self.frame_map.read}
        self.namespace[GLANCE] = self.frame_map.glance
        if not graph.is_loop:
            self.namespace[TAIL_CALL_TEST] = self.frame_map.tail_callers
        defaults = (None,) * (code.co_argcount - 2)
        self.function = FunctionType(code, self.namespace, "compiled", defaults or None)


def with_parameters(function: Any, count: int) -> FunctionType:
    """A copy that takes `count` arguments. The extra ones land in variables that are assigned before any use."""
    code = function.__code__
    names = code.co_varnames + tuple(f"unused{index}" for index in range(code.co_nlocals, count + 2))
    wider = code.replace(co_argcount=count + 2, co_varnames=names, co_nlocals=len(names))
    return FunctionType(wider, function.__globals__, "compiled")


class _Writer:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.layout = Layout(graph)
        self.probes = Probes()
        if graph.has_probes:
            self.probes.place(self.layout)
        self.last_line_of_body = 0
        self.objects: dict[str, Any] = {}
        self.attributes: dict[str, str] = {}
        self._object_names: dict[int, str] = {}

    def function_lines(self) -> list[tuple[int, str, Any]]:
        graph = self.graph
        parameters = [self.layout.names[parameter] for parameter in graph.blocks[0].parameters]
        is_generator = graph.is_yielding or graph.is_recursive
        if graph.is_vararg:
            parameters[-1] = "*" + parameters[-1]
        elif is_generator or len(parameters) >= MANY:
            parameters.append("*_")
        body = [(depth + 2, text, site) for depth, text, site in Structure(graph, self).lines()]
        ending = [
            (1, "except Exception as failure:"),
            (2, "x = deoptimise(failure)"),
            (2, "if x is None: raise"),
            (1, "return x" if graph.is_loop else "return resume(x, depth)"),
            *[(1, "yield")] * is_generator,
        ]
        heading = [
            (0, f"def compiled({', '.join([self.layout.names[graph.function], 'depth', *parameters])}):", None),
            (1, "try:", None),
        ]
        if graph.is_portable:
            heading.insert(1, (1, state_prologue([text for _, text, _ in body]), None))
        self.last_line_of_body = len(heading) + len(body)
        return [*heading, *body, *[(depth, text, None) for depth, text in ending]]

    def body(self, block: Block) -> list[Item]:
        items: list[Item] = []
        *statements, last = self.layout.statements[block]
        for statement in statements:
            node = statement.node
            if node.operation is ops.ITERATED:
                continue
            if statement in self.probes.before:
                items.append((PROBE, self.probes.before[statement]))
            text = self._bare_text(node)
            if node.operation is ops.RANGE and all(
                each.is_constant() and each.types == INTEGER for each in node.operands
            ):
                start, limit, step = (operand.value for operand in node.operands)
                text = self._object(range(start, limit + (1 if step > 0 else -1), step or 1))
            name = self.layout.names.get(node)
            if name is not None and "$r" not in self.layout.templates[node]:
                text = f"{name} = {text}"
            items += [(line, statement) for line in text.split("\n") if line != f"{name} = {name}"]
        if last in self.probes.before:
            items.append((PROBE, self.probes.before[last]))
        if last in self.probes.after:
            items += [(f"x = {self._operand(last.node.operands[0])}", last), (PROBE, self.probes.after[last])]
        return items

    def ending(self, block: Block) -> Line:
        last = self.layout.statements[block][-1]
        return "return x" if last in self.probes.after else self._text(last.node), last

    def copies(self, block: Block) -> list[Item]:
        pairs = zip(block.targets[0].parameters, block.nodes[-1].operands, strict=True)
        moves = {self.layout.names[parameter]: self._operand(value) for parameter, value in pairs}
        moves = {target: source for target, source in moves.items() if target != source}
        if any(source in moves for source in moves.values()):
            return [(f"{', '.join(moves)} = {', '.join(moves.values())}", None)]
        return [(f"{target} = {source}", None) for target, source in moves.items()]

    def loop_heading(self, block: Block) -> tuple[Line, list[Item]]:
        assert len(self.layout.statements[block]) == 1
        parts = ["x", "y"]
        for node in block.targets[0].nodes[:2]:
            if node.operation is ops.ITERATED:
                parts[node.detail_as(int)] = self.layout.names[node]
        iterator, site = self.ending(block)
        if block.nodes[-1].operation is ops.ITERATE_RANGE:
            return (f"for {parts[0]} in {iterator}:", site), []
        return (f"for {parts[0]}, {parts[1]} in {iterator}:", site), [(f"if {parts[1]} is None: continue", None)]

    def _object(self, value: Any) -> str:
        name = self._object_names.get(id(value))
        if name is None:
            name = self._object_names[id(value)] = f"k{len(self.objects)}"
            self.objects[name] = value
        return name

    def _attribute(self, name: str) -> str:
        placeholder = "a" + self._object(name)
        self.attributes[placeholder] = name
        return placeholder

    def _operand(self, node: Node, needs_name: bool = False) -> str:
        if node.operation is not ops.CONSTANT:
            return self.layout.names.get(node) or self._text(node)
        value = node.value
        is_literal = value is None or type(value) in (int, bool) or (type(value) is float and math.isfinite(value))
        if needs_name or not is_literal:
            return self._object(value)
        return f"({value!r})" if repr(value)[0] == "-" else repr(value)

    def _bare_text(self, node: Node) -> str:
        """For a place that needs no parentheses. Python's parser spends about as long on a pair as on a statement."""
        text = self._text(node)
        return text[1:-1] if _is_parenthesised(self.layout.templates[node]) else text

    def _text(self, node: Node) -> str:
        text, slots = _parse(self.layout.templates[node])
        for slot in slots:
            if slot.operand is not None:
                operand = node.operands[slot.operand]
                if operand in self.layout.names:
                    text += self.layout.names[operand]
                elif slot.is_enclosed and operand.operation is not ops.CONSTANT:
                    text += self._bare_text(operand)
                else:
                    text += self._operand(operand, slot.needs_name)
            elif slot.token == "r":
                text += self.layout.names[node]
            elif slot.token == "a":
                text += self._attribute(node.detail_as(str))
            elif len(slot.token) > 1:
                text += self._object(node.detail_as(Shape).names[int(slot.token[1:])])
            else:
                text += self._object(subject_of(node.detail))
            text += slot.after
        return text


def state_prologue(body: list[str]) -> str:
    """Sets the variables by which `body` reaches the state."""
    used = set(_NAME.findall("\n".join(body)))
    lines = [f"{name} = {path}" for name, path in support.STATE_NAMES.items() if name in used and name != path]
    return "; ".join(["state = depth.state", *lines]) if lines or "state" in used else "pass"


def subject_of(detail: object) -> object:
    """What `$k` or `$o` stands for."""
    return detail.name if isinstance(detail, Inheritance) else detail.body if isinstance(detail, BodyCall) else detail
