"""Gives compiled Lua a frame, and each site a table of where in it the values are.

A value that several sites need is stored once, where it is made. So most exits and calls store only the address of
their table, and LLVM has far less to compile than if each stored its whole snapshot.
"""

from __future__ import annotations

from array import array
from collections import Counter

from moonlet.bytecode.effects import CALLS
from moonlet.bytecode.opcodes import TAILCALL, decode
from moonlet.jit.native import structures as s
from moonlet.jit.native.layouts import WORD
from moonlet.jit.native.liveness import Liveness
from moonlet.jit.native.low import ADDRESS, FLAG, FLOAT, INTEGER, OBJECT, Block, Builder, Field, Value
from moonlet.jit.native.sites import NativeSite, parts_of
from moonlet.jit.native.subroutines.calls import call_out
from moonlet.runtime.stack.frames import MAX_HEIGHT, MAX_NATIVE_DEPTH

_ORDER_OF_KINDS = {OBJECT: 0, FLAG: 1, INTEGER: 1, FLOAT: 2}


def spill(function: Builder, liveness: Liveness, frame: Value, owner: object) -> list[NativeSite]:
    """`frame` is the instruction that reserves it. `owner` is what must outlive any frame of the code."""
    sites = list({value.site: None for value in liveness.values if value.site is not None})
    _Spiller(function, liveness, frame, owner, sites).run()
    for site in sites:
        site.arguments, site.roots, site.forms = [], [], {}
    return sites


class _Spiller:
    def __init__(
        self, function: Builder, liveness: Liveness, frame: Value, owner: object, sites: list[NativeSite]
    ) -> None:
        self._b, self._frame, self._owner = function, frame, owner
        self._segment = function.blocks[0].parameters[0]
        # A site's arguments are stored in order, so they have places of their own there.
        self._needs = {
            site: [value for value in dict.fromkeys(site.operands() + site.roots) if value not in site.arguments]
            for site in sites
        }
        counts = Counter(value for needs in self._needs.values() for value in needs if value.opcode != "constant")
        scratch = max(
            [len(site.arguments) + sum(counts[v] < 2 for v in self._needs[site]) for site in sites], default=0
        )
        self._homes: dict[Value, int] = {}
        self._size = s.FRAME_ARGUMENTS + WORD * scratch
        self._find_homes(liveness, [value for value in liveness.values if counts[value] > 1])
        self._exits: dict[NativeSite | None, Block] = {}

    def _find_homes(self, liveness: Liveness, values: list[Value]) -> None:
        """Values that are never alive together share one."""
        tenants: dict[int, int] = {}
        for value in values:
            alive = liveness.after[value]
            home = next((home for home, others in tenants.items() if not others & alive), self._size)
            self._size = max(self._size, home + WORD)
            self._homes[value], tenants[home] = home, tenants.get(home, 0) | liveness.bits[value]

    def run(self) -> None:
        b = self._b
        self._frame.detail = self._size
        guards = []
        for block in b.blocks:
            b.block, instructions, block.instructions = block, block.instructions, []
            if instructions[0] is self._frame:
                block.instructions.append(instructions.pop(0))
            for parameter in block.parameters:
                self._send_home(parameter)
            for instruction in instructions:
                if instruction.opcode == "guard":
                    guards.append(instruction)
                elif instruction.site is not None:
                    self._arrive_at(instruction.site)
                block.instructions.append(instruction)
                self._send_home(instruction)
        self._make_exits(guards)

    def _make_exits(self, guards: list[Value]) -> None:
        b, leave = self._b, Block()
        b.is_hot = False
        for guard in guards:
            if guard.site not in self._exits:
                b.start(self._exits.setdefault(guard.site, Block()))
                if guard.site is None:
                    b.give(b.constant(0, OBJECT))
                else:
                    self._arrive_at(guard.site)
                    b.jump(leave)
            guard.detail = self._exits[guard.site]
        if any(self._exits):
            b.start(leave)
            b.give(call_out(self._segment, self._frame))

    def _send_home(self, value: Value) -> None:
        if value in self._homes:
            self._store(value, self._homes[value])

    def _store(self, value: Value, offset: int) -> int:
        stored = value.to(INTEGER) if value.kind is FLAG else value
        self._frame[Field(offset, stored.kind)] = stored
        return offset

    def _arrive_at(self, site: NativeSite) -> None:
        needs = self._needs[site]
        offsets = {value: self._homes[value] for value in needs if value in self._homes}
        for index, value in enumerate(site.arguments + [value for value in needs if value not in self._homes]):
            offsets[value] = self._store(value, s.FRAME_ARGUMENTS + WORD * index)
        values = sorted(offsets, key=lambda value: _ORDER_OF_KINDS[value.kind])
        places = {value: place for place, value in enumerate(values)}
        site.size = len(values)
        site.places = [(node, [places[part] for part in parts_of(form)]) for node, form in site.forms.items()]
        table = array("q", bytes(s.SITE_OFFSETS))
        table.extend([offsets[value] for value in values])
        for field, content in self._heading(site, [_ORDER_OF_KINDS[value.kind] for value in values]).items():
            table[field.offset // WORD] = content
        self._b.objects[id(table)] = table
        self._frame[s.FRAME_SITE] = self._b.constant(table.buffer_info()[0], ADDRESS)

    def _heading(self, site: NativeSite, kinds: list[int]) -> dict[Field, int]:
        return {
            s.SITE_OBJECT: id(site),
            s.SITE_OWNER: id(self._owner),
            s.SITE_STUB: id(site.stub),
            s.SITE_ARGUMENT_COUNT: len(site.arguments),
            s.SITE_HEIGHT: _height_added(site),
            s.SITE_TAIL_CALLERS: site.tail_callers() if site.stop else 0,
            s.SITE_OBJECTS_END: kinds.count(0),
            s.SITE_INTEGERS_END: kinds.count(0) + kinds.count(1),
            s.SITE_FLOATS_END: len(kinds),
        }


def _height_added(site: NativeSite) -> int:
    """As `Records.push` counts it. A metamethod counts for so much that the stack unwinds by the native limit too."""
    node, height = site.node, 0
    for routine, pc in filter(None, (node.origin, *node.callers)):
        opcode, register, _, _ = decode(routine.prototype.code[pc])
        height += 0 if opcode == TAILCALL else register + 1 if opcode in CALLS else MAX_HEIGHT // MAX_NATIVE_DEPTH
    return height
