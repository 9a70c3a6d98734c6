"""Records in a snapshot. The interpreter trusts them, so each is checked against its function."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING

from moonlet.bytecode import effects
from moonlet.bytecode import opcodes as op
from moonlet.embed.places import RECORDS_AT_EACH_END
from moonlet.embed.snapshots.fields import VALUE_TYPES, arguments_for, require
from moonlet.embed.snapshots.graph import Schema
from moonlet.interpreter.decode import prepare
from moonlet.jit.flow import flow_of, is_analysable
from moonlet.jit.graphs import reverse_postorder
from moonlet.runtime.calls.closing import Closing, ClosingCoroutine
from moonlet.runtime.limits.sizes import ARRAY_SLOT_SIZE
from moonlet.runtime.operators import Concatenating, FirstResult, Negation
from moonlet.runtime.signals import ScriptError
from moonlet.runtime.stack.frames import (
    HOST,
    Barrier,
    Continuation,
    CoroutineBase,
    HandlingError,
    LuaFrame,
    NativeFrame,
    Protected,
)
from moonlet.runtime.stack.walking import frames_ended_by
from moonlet.runtime.values import Closure, Frame, Native, Upvalue, Value
from moonlet.stdlib.coroutine import Propagating
from moonlet.stdlib.loading import LoadingForDofile
from moonlet.stdlib.lua54.base import CustomPairs
from moonlet.stdlib.restarting import Count

if TYPE_CHECKING:
    from moonlet.embed.snapshots.graph import Description
    from moonlet.embed.snapshots.reader import Reader
    from moonlet.embed.snapshots.writer import Writer
    from moonlet.runtime.calls.arguments import Function
    from moonlet.runtime.values import Routine

schema = Schema()

# The instructions that call a function or a metamethod.
_CAN_WAIT = effects.CALLS | {
    *(op.GETTABLE, op.GETTABUP, op.SETTABLE, op.SETTABUP, op.SELF, op.EQ, op.LT, op.LE, op.CLOSE),
    *range(op.ADD, op.SHR + 1),
    *(op.UNM, op.BNOT, op.LEN, op.CONCAT),
}
# The records that hold nothing.
_BARE: dict[type[Continuation], str] = {
    Continuation: "all results",
    FirstResult: "first result",
    Negation: "negation",
    HandlingError: "error handling",
    Propagating: "wrapped resume",
    LoadingForDofile: "dofile",
    CustomPairs: "three results",
}


def _register_with_results(frame: LuaFrame) -> int | None:
    """The only one that may hold a tuple: of open results, or of a loop's first index."""
    code = frame.function.routine.prototype.code
    if code[frame.pc] & 63 == op.FORLOOP:
        return op.decode(code[frame.pc])[1]
    return effects.open_register(code, frame.pc) if effects.takes_open_results(code[frame.pc]) else None


@schema.describes(LuaFrame)
def _describe_lua_frame(writer: Writer, frame: LuaFrame) -> Description:
    """What is left over in a register is not saved. It may be something that cannot be."""
    routine, upvalues = frame.function.routine, frame.open_upvalues or {}
    kept = flow_of(routine).kept[frame.pc] if is_analysable(routine) else -1
    opcode, a, _, _ = op.decode(routine.prototype.code[frame.pc])
    if opcode == op.SELF:
        kept |= 1 << a + 1  # It is written before `__index` is called.
    registers = [
        value if kept >> register & 1 and type(value) in VALUE_TYPES else None
        for register, value in enumerate(frame.registers)
    ]
    register = _register_with_results(frame)
    results = None if register is None else frame.registers[register]
    opened = [*upvalues], [*upvalues.values()]
    lists = [*frame.varargs], registers, [*results] if type(results) is tuple else None, *opened
    return "Lua frame", (frame.function, frame.pc, frame.tail_calls, *lists)


@schema.fills("Lua frame", LuaFrame)
def _fill_lua_frame(
    frame: LuaFrame,
    reader: Reader,
    function: Closure,
    pc: Count,
    tail_calls: Count,
    varargs: tuple[Value, ...],
    registers: list[Value],
    results: tuple[Value, ...] | None,
    open_registers: list[Count],
    open_upvalues: list[Upvalue],
) -> None:
    routine, prototype = function.routine, function.routine.prototype
    require(pc < len(prototype.code) and _is_reachable(reader, routine, pc), "it is at no instruction")
    require(
        len(registers) == prototype.register_count and (prototype.is_vararg or not varargs), "it has the wrong size"
    )
    if not routine.code:
        reader.pay(ARRAY_SLOT_SIZE * len(prototype.code))
        prepare(routine)
    LuaFrame.__init__(frame, function, registers, varargs, pc)
    frame.tail_calls = tail_calls
    for register, upvalue in zip(open_registers, open_upvalues, strict=True):
        is_captured = register < len(registers) and (
            not is_analysable(routine) or flow_of(routine).captured[pc] >> register & 1
        )
        frame.open_upvalues = frame.open_upvalues or {}
        require(
            is_captured and upvalue.registers is None and register not in frame.open_upvalues, "an upvalue is misplaced"
        )
        frame.open_upvalues[register] = upvalue
        upvalue.registers, upvalue.index = registers, register
    if results is not None:
        place = _register_with_results(frame)
        is_index = len(results) == 1 and type(results[0]) in (int, float)
        require(place is not None and (is_index or prototype.code[pc] & 63 != op.FORLOOP), "nothing takes its results")
        registers[place or 0] = results


def _is_reachable(reader: Reader, routine: Routine, pc: int) -> bool:
    if reader.is_fork or not is_analysable(routine):
        return routine.prototype.code[pc] & 63 != op.EXTRAARG
    known = reader.memos["reachable"]
    if routine.shared not in known:
        flow = flow_of(routine)
        known[routine.shared] = {*flow.instructions_in(reverse_postorder(0, flow.block_exits.__getitem__))}
        reader.state.meter.check_clock()
    return pc in known[routine.shared]


def check_waiting(frame: Frame) -> None:
    """For a record that will be given results."""
    if type(frame) is LuaFrame:
        opcode = frame.function.routine.prototype.code[frame.pc] & 63
        require(opcode in _CAN_WAIT, "a frame waits where nothing is called")
        # A call has taken its open results by now, but a CLOSE passes them on.
        register = None if opcode == op.CLOSE else _register_with_results(frame)
        if register is not None and type(frame.registers[register]) is tuple:
            frame.registers[register] = None


@schema.describes(NativeFrame)
def _describe_native_frame(writer: Writer, frame: NativeFrame) -> Description:
    return "native frame", (frame.function, *[each for each in frame.arguments if type(each) in VALUE_TYPES])


@schema.fills("native frame", NativeFrame)
def _fill_native_frame(frame: NativeFrame, function: Native, *arguments: Value) -> None:
    NativeFrame.__init__(frame, function, arguments)


@schema.describes(*_BARE)
def _describe_bare(writer: Writer, record: Continuation) -> Description:
    return _BARE[type(record)], ()


def _fill_bare(record: Continuation) -> None:
    record.caller = None


for _class, _name in _BARE.items():
    schema.fills(_name, _class)(_fill_bare)


@schema.describes(Protected)
def _describe_protected(writer: Writer, record: Protected) -> Description:
    return "protected call", (record.handler,)


@schema.fills("protected call", Protected)
def _fill_protected(record: Protected, handler: Function | None) -> None:
    Protected.__init__(record, handler)


@schema.describes(Closing, ClosingCoroutine)
def _describe_closing(writer: Writer, record: Closing) -> Description:
    kind = "closing" if type(record) is Closing else "closing coroutine"
    error = record.error and [record.error.value, *map(_outline_of, _ended_by(record.error))]
    return kind, (record.handler, [*record.values], error)


def _ended_by(error: ScriptError) -> list[LuaFrame | NativeFrame]:
    """As many as the host is told of."""
    frames = [frame for frame in frames_ended_by(error) if isinstance(frame, (LuaFrame, NativeFrame))]
    del frames[RECORDS_AT_EACH_END:-RECORDS_AT_EACH_END]
    return frames


def _outline_of(frame: LuaFrame | NativeFrame) -> list[object]:
    return [frame.function, frame.pc, frame.tail_calls] if isinstance(frame, LuaFrame) else [frame.function, 0, 0]


class _Outline:
    """A frame that an error has ended. It only says where the error came from, and is never run."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame

    @classmethod
    def restored(cls, reader: Reader, function: Function, pc: Count, tail_calls: Count) -> _Outline:
        if isinstance(function, Native):
            return cls(NativeFrame(function, ()))
        require(pc < len(function.routine.prototype.code), "an error is at no instruction")
        frame = LuaFrame(function, [None] * function.routine.prototype.register_count, (), pc)
        frame.tail_calls = tail_calls
        reader.pay(frame.size())
        return cls(frame)


@schema.fills("closing", Closing)
@schema.fills("closing coroutine", ClosingCoroutine)
def _fill_closing(
    record: Closing, reader: Reader, handler: Function | None, values: list[Value], error: list[object] | None
) -> None:
    Closing.__init__(record, handler)
    record.values = values
    if error is not None:
        record.error = _error_under_way(*arguments_for(_error_under_way, reader, error))


def _error_under_way(value: Value, *ended: _Outline) -> ScriptError:
    require(len(ended) <= 2 * RECORDS_AT_EACH_END, "an error has too many frames")
    for outline, outer in pairwise(ended):
        outline.frame.caller = outer.frame
    error = ScriptError(value)
    error.origins = tuple(outline.frame for outline in ended[:1])
    return error


@schema.describes(Concatenating)
def _describe_concatenation(writer: Writer, record: Concatenating) -> Description:
    return "concatenation", record.operands


@schema.fills("concatenation", Concatenating)
def _fill_concatenation(record: Concatenating, *operands: Value) -> None:
    Concatenating.__init__(record, [*operands])


@schema.describes(CoroutineBase)
def _describe_base(writer: Writer, base: CoroutineBase) -> Description:
    return "coroutine base", (base.body, base.closes_on_error)


@schema.fills("coroutine base", CoroutineBase)
def _fill_base(base: CoroutineBase, body: Function | None, closes_on_error: bool) -> None:
    CoroutineBase.__init__(base, body)
    base.closes_on_error = closes_on_error


@schema.describes(Barrier)
def _describe_barrier(writer: Writer, barrier: Barrier) -> Description:
    return "task base", ()


@schema.fills("task base", Barrier)
def _fill_barrier(barrier: Barrier) -> None:
    Barrier.__init__(barrier, HOST)
