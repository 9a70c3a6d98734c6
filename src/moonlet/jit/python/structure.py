"""Lays a graph out as nested `if`, `while` and `for`, since Python has no goto.

Each block comes inside its dominator. A block with several predecessors, or one that follows a loop, comes
after the code that leads to it, and is reached by falling out of that code. If some jump has to pass over
such a block, the block is made conditional on a flag that its own jumps set.
"""

from __future__ import annotations

from moonlet.jit import operations as ops
from moonlet.jit.ir import Block, Graph, Refusal

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Protocol

    # Text, and the site that it belongs to.
    Line = tuple[str, Any]
    # A line; an indented list of items; or a function that gives items once all flags are known.
    Item = Any

    class Writer(Protocol):
        def body(self, block: Block) -> list[Item]: ...

        def ending(self, block: Block) -> Line: ...

        def copies(self, block: Block) -> list[Item]: ...

        def loop_heading(self, block: Block) -> tuple[Line, list[Item]]: ...


# Python refuses deeper indentation than 100, and the layout itself recurses.
_MAX_NESTING = 40
_ITERATORS = (ops.ITERATE_RANGE, ops.ITERATE_ENTRIES)


class _Loop:
    def __init__(self, header: Block) -> None:
        self.header = header
        # Targets for which a `break` from this loop is not enough, and the statement that goes on.
        self.relays: dict[Block, str] = {}
        self.is_continued_from_inside = False


class Structure:
    def __init__(self, graph: Graph, writer: Writer) -> None:
        self._graph = graph
        self._writer = writer
        self._numbers = {block: number for number, block in enumerate(graph.blocks)}
        self._after_block: dict[Block, list[Block]] = {}
        self._after_loop: dict[Block, list[Block]] = {}
        self._placed_apart: set[Block] = set()
        self._flagged: set[Block] = set()
        self._place_blocks()

    def lines(self) -> list[tuple[int, str, Any]]:
        """Each with its depth of indentation."""
        lines: list[tuple[int, str, Any]] = []
        self._flatten(self._sequence(self._graph.blocks[0], [], 0)[0], 0, lines)
        return lines

    def _place_blocks(self) -> None:
        numbers = self._numbers
        # A `for` whose body always leaves it is no loop in the graph, but is one in Python.
        loops = {block: {block} for block in numbers if block.nodes[-1].operation in _ITERATORS} | self._graph.loops
        dominators: dict[Block, Block] = {}
        forward: dict[Block, list[Block]] = {}
        for block in self._graph.blocks[1:]:
            forward[block] = [each for each in block.predecessors if numbers[each] < numbers[block]]
            dominator = forward[block][0]
            for other in forward[block][1:]:
                while other is not dominator:
                    if numbers[other] > numbers[dominator]:
                        other = dominators[other]
                    else:
                        dominator = dominators[dominator]
            dominators[block] = dominator
        has_children = set(dominators.values())
        headers = sorted(loops, key=numbers.__getitem__)
        for block, dominator in dominators.items():
            left = next((h for h in headers if dominator in loops[h] and block not in loops[h]), None)
            if left is not None and (len(forward[block]) > 1 or block in has_children):
                self._after_loop.setdefault(left, []).append(block)
            elif len(forward[block]) > 1:
                self._after_block.setdefault(dominator, []).append(block)
            else:
                continue
            self._placed_apart.add(block)

    def _flag(self, block: Block) -> str:
        return f"go{self._numbers[block]}"

    def _if_flagged(self, block: Block, text: str) -> Item:
        return lambda: [(text, None)] if block in self._flagged else []

    def _sequence(self, block: Block | None, context: list[Any], depth: int) -> tuple[list[Item], bool]:
        """The code from `block` on, and whether control never falls out of its end.

        `context` lists, outermost first, the enclosing loops and the blocks that are still to come.
        """
        if depth > _MAX_NESTING:
            raise Refusal("nested too deeply")
        items: list[Item] = []
        is_closed = False
        while block is not None:
            is_loop = block in self._graph.loops or block.nodes[-1].operation in _ITERATORS
            followers = (self._after_loop if is_loop else self._after_block).get(block, [])
            if not is_loop and not followers:
                block, is_closed = self._block(block, context, depth, items)
                continue
            items += [self._if_flagged(each, f"{self._flag(each)} = False") for each in followers]
            inner = context + followers[::-1]
            if is_loop:
                self._loop(block, inner, depth, items)
            else:
                self._rest(*self._block(block, inner, depth, items), inner, depth, items)
            block, is_closed = self._follow(followers, context, depth, items)
        return items, is_closed

    def _rest(self, block: Block | None, is_closed: bool, context: list[Any], depth: int, items: list[Item]) -> None:
        if block is not None:
            items += self._sequence(block, context, depth + 1)[0]

    def _follow(
        self, followers: list[Block], context: list[Any], depth: int, items: list[Item]
    ) -> tuple[Block | None, bool]:
        """Lay out the blocks that come after some code. Returns the last, if it can simply be gone on with."""
        for index, follower in enumerate(followers):
            if follower is followers[-1] and follower not in self._flagged:
                return follower, False
            code = self._sequence(follower, context + followers[:index:-1], depth + 1)[0]
            items += [(f"if {self._flag(follower)}:", None), code] if follower in self._flagged else code
        return None, False

    def _loop(self, header: Block, context: list[Any], depth: int, items: list[Item]) -> None:
        loop = _Loop(header)
        followers = self._after_block.get(header, [])
        inner = [*context, loop, *followers[::-1]]
        body: list[Item] = [self._if_flagged(each, f"{self._flag(each)} = False") for each in followers]
        if header.nodes[-1].operation in _ITERATORS:
            heading, skipping = self._writer.loop_heading(header)
            body[:0] = skipping
            self._rest(*self._edge(header.targets[0], inner, body), inner, depth, body)
        else:
            heading = "while True:", None
            self._rest(*self._block(header, inner, depth + 1, body), inner, depth, body)
        self._rest(*self._follow(followers, [*context, loop], depth + 1, body), [*context, loop], depth, body)
        if loop.is_continued_from_inside:
            items.append((f"again{self._flag(header)} = False", None))
        items += [heading, body]
        if header.nodes[-1].operation in _ITERATORS:
            exhausted: list[Item] = []
            self._rest(*self._edge(header.targets[1], context, exhausted), context, depth, exhausted)
            items += [("else:", None), exhausted]
        items += [(f"if {relay}", None) for relay in loop.relays.values()]

    def _block(self, block: Block, context: list[Any], depth: int, items: list[Item]) -> tuple[Block | None, bool]:
        """Lay out one block. Returns the block to go on with at the same depth, or else whether it is closed."""
        items += self._writer.body(block)
        operation = block.nodes[-1].operation
        if operation is ops.JUMP:
            items += self._writer.copies(block)
            return self._edge(block.targets[0], context, items)
        text, site = self._writer.ending(block)
        if operation is not ops.BRANCH:
            items.append((text, site))
            return None, True
        # The side with less in it goes first: if it is closed, the other needs no indentation.
        is_swapped = self._weight(block.targets[0]) > self._weight(block.targets[1])
        first, second = block.targets[::-1] if is_swapped else block.targets
        code, is_closed = self._side(first, context, depth)
        items += [(f"if {'not ' * is_swapped}{text}:", site), code]
        if is_closed:
            return self._edge(second, context, items)
        items += [("else:", None), self._side(second, context, depth)[0]]
        return None, False

    def _weight(self, block: Block) -> int:
        return sum(target not in self._placed_apart and target not in self._graph.loops for target in block.targets)

    def _side(self, block: Block, context: list[Any], depth: int) -> tuple[list[Item], bool]:
        items: list[Item] = []
        following, is_closed = self._edge(block, context, items)
        return (items, is_closed) if following is None else self._sequence(following, context, depth + 1)

    def _edge(self, target: Block, context: list[Any], items: list[Item]) -> tuple[Block | None, bool]:
        """Go to `target`. Returns it if it belongs right here, or else whether the jump is a statement."""
        is_back_edge = any(type(entry) is _Loop and entry.header is target for entry in context)
        if not is_back_edge and target not in self._placed_apart:
            return target, False
        flag = self._flag(target) if not is_back_edge else "again" + self._flag(target)
        left: _Loop | None = None
        passed: list[Block] = []
        for entry in reversed(context):
            if entry is target and not is_back_edge:
                self._flagged.update(passed)
                items.append(self._if_flagged(target, f"{flag} = True"))
                break
            if type(entry) is not _Loop:
                passed.append(entry)
            elif entry.header is not target:
                if left is not None:
                    self._flagged.update(() if is_back_edge else (target,))
                    left.relays[target] = f"{flag}: break"
                left, passed = entry, []
            elif left is None:
                items.append(("continue", None))
                return None, True
            else:
                entry.is_continued_from_inside = True
                left.relays[target] = f"{flag}: {flag} = False; continue"
                items.append((f"{flag} = True", None))
                break
        if left is not None:
            items.append(("break", None))
        return None, left is not None

    def _flatten(self, items: list[Item], depth: int, lines: list[tuple[int, str, Any]]) -> None:
        for item in items:
            if type(item) is tuple:
                lines.append((depth, item[0], item[1]))
            elif type(item) is list:
                start = len(lines)
                self._flatten(item, depth + 1, lines)
                if len(lines) == start:
                    if lines[-1][1] == "else:":
                        lines.pop()
                    else:
                        lines.append((depth + 1, "pass", None))
            else:
                self._flatten(item(), depth, lines)
