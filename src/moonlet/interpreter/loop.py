"""The dispatch loop.

It is one long function, with its actions as integer literals (see decode.py), because calls and global
lookups are what Python is slow at. It holds only fast paths; the rules are in runtime/operators.py.

CPython 3.11 specialises a comparison only if the jump after it is short. So the commonest actions come first, in small
groups.
"""

from __future__ import annotations

from moonlet.bytecode.opcodes import ADD, EQ, LT, MUL, SUB
from moonlet.interpreter import feedback, rare
from moonlet.interpreter.decode import decode_in_place, prepare
from moonlet.interpreter.feedback import FLOATS, IN_ARRAY, INTEGERS, NOT_ONE_RESULT, OTHER, POLYMORPHIC
from moonlet.interpreter.hooks import before_instruction, traced_code
from moonlet.interpreter.instructions import (
    finish_instruction,
    fit_arguments,
    new_frame,
    next_index,
    set_list,
    store_results,
)
from moonlet.runtime import operators
from moonlet.runtime.calls.calling import through_metamethod
from moonlet.runtime.limits.sizes import SLOT_SIZE
from moonlet.runtime.signals import Call, Launch, Retry, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT, LuaFrame
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.stack.suspendable import Suspendable
from moonlet.runtime.tables.access import raw_length
from moonlet.runtime.tables.metatables import MODE
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, MANY, Closure, Frame, Intrinsic, Native, Results, Userdata, Value

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.state import Depth

# The stack may grow or shrink by this many slots before the driver checks the limits.
SLOTS_BETWEEN_CHECKS = 2000
# In place of a pc: compiled code is running this frame, and keeps `frame.pc` itself.
_IN_COMPILED_LOOP = -1

_NEW_FIELD = feedback.NIL | feedback.NO_SLOT
_NEXT_INDEX = Intrinsic.NEXT_INDEX
_uninitialised = object.__new__


def _current_frame(frame: LuaFrame, pc: int | None) -> Frame:
    if pc is not None and pc != _IN_COMPILED_LOOP:
        frame.pc = pc
    return frame


def interpret(function: Closure, depth: Depth, *arguments: Value) -> Results:
    """The entry of a function that has no compiled code."""
    routine = function.routine
    routine.hotness_counter -= 1
    if not depth.inner.room:
        raise Call(function, arguments)
    if routine.hotness_counter < 0 and depth.state.jit is not None:
        depth.state.jit.function_is_hot(function)
        if routine.is_compiled:
            return function.entries[min(len(arguments), MANY)](function, depth.inner, *arguments)
    return execute(new_frame(function, arguments), depth.inner)[0]


@recorded_as(_current_frame)
def execute(frame: LuaFrame, depth: Depth, hook_depth: Depth | None = None) -> tuple[Results, Frame | None]:
    """Run until a frame returns to one that is not Lua's, or is far down. Returns the results and that caller.

    A hook runs at `hook_depth`. With one, `depth` has no room, so that nothing runs outside the hook's sight.
    """
    state = depth.state
    meter = state.meter
    ticks = meter.ticks
    inner = depth.inner
    is_traced = hook_depth is not None
    floor, ceiling = frame.height - SLOTS_BETWEEN_CHECKS, frame.height + SLOTS_BETWEEN_CHECKS
    if frame.height <= MAX_HEIGHT < ceiling:
        ceiling = MAX_HEIGHT
    pc = frame.pc
    a: Any
    x: Any
    y: Any
    callee: Any
    caller: Any
    record: LuaFrame

    while True:
        routine = frame.function.routine
        code: Any = routine.code or prepare(routine)
        if is_traced:
            code = traced_code(state.thread, routine)
        registers = frame.registers
        upvalues = frame.function.upvalues
        constants = routine.constants
        seen = routine.seen

        # `break` means that `frame` and `pc` have changed.
        while True:
            action, a, b, c, d = code[pc]
            if action < 3:
                if action < 0:
                    if action == -1:  # PREFIXED
                        if frame.open_upvalues:
                            for x in a:
                                if x in frame.open_upvalues:
                                    frame.open_upvalues[x].value = registers[x]
                        if c and next(meter.safepoints) and meter.poll():
                            raise Retry
                        action, a, b, c, d = b
                    elif action == -2:  # UNDECODED
                        code[pc] = decode_in_place(routine, pc)
                        continue
                    else:  # TRACE
                        frame.pc = pc
                        action, a, b, c, d = before_instruction(hook_depth or depth, frame)
                if action == 0:  # MOVE
                    registers[a] = registers[b]
                    pc += 1
                    continue
                if action == 1:  # LOAD
                    registers[a] = b
                    pc = c
                    continue
                if action == 2:  # GET_UPVALUE
                    registers[a] = upvalues[b].value
                    pc += 1
                    continue

            if action == 3:  # GET_FIELD
                x = upvalues[b].value if d else registers[b]
                if type(x) is not Table or (y := x.hash.get(c)) is None:
                    y = feedback.missing_field(inner, routine, pc, x, c)
                registers[a] = y
                pc += 1
                continue

            if action < 8:
                if action == 4:  # TEST
                    x = registers[a]
                    pc = d if x is None or x is FALSE else c
                elif action == 5:  # IS_CONSTANT
                    pc = c if registers[a] is b else d
                elif action == 6:  # EQUAL_CONSTANT
                    pc = c if registers[a] == b else d
                elif (x := registers[a + 1]) is None:  # ITERATE_LOOP
                    pc += 1
                else:
                    registers[a] = x
                    pc = b
                    if state.memory.credit < 0:
                        state.collector.run_if_due(depth)
                continue

            if action < 11:  # CALL, TAIL_CALL, ITERATE
                if action == 10:
                    routine.hotness_counter -= 1
                    if routine.hotness_counter < 0 and depth.room and state.jit is not None:
                        frame.pc, pc = pc, _IN_COMPILED_LOOP
                        if (callee := state.jit.replace_on_stack(frame, inner)) is not None:
                            frame, pc = callee, callee.pc
                            break
                        pc = frame.pc
                if next(ticks):
                    meter.step(is_traced)
                callee = registers[a]
                if b >= 0:
                    x = registers[d]
                else:
                    x = registers[a + 1 : d + 1]
                    if type(x[-1]) is tuple:
                        x += x.pop()
                        registers[d] = None
                    b = len(x)
                kind = type(callee)
                if kind is not Closure and kind is not Native:
                    seen[pc] |= OTHER
                    callee, x[:] = through_metamethod(state, callee, x, is_operand=True)
                    kind, b = type(callee), len(x)

                # Each kind has its own lines, because Python specialises an attribute for one class.
                if kind is Native:
                    y = callee.routine
                    if routine.targets[pc] is not y and routine.targets[pc] is not POLYMORPHIC:
                        feedback.note_native(routine, pc, callee, x)
                    # A step of `ipairs` within the array part.
                    if action == 10 and y.intrinsic is _NEXT_INDEX and c == 2 and type(x[0]) is Table:
                        d, y = x[0].array, x[1]
                        if type(y) is int and 0 < (y := y + 1) < len(d) and d[y] is not None:
                            registers[a + 3] = y
                            registers[a + 4] = d[y]
                            pc += 1
                            continue
                    y = callee.entries
                else:
                    y = callee.routine
                    if routine.targets[pc] is not y and routine.targets[pc] is not POLYMORPHIC:
                        feedback.note_target(routine, pc, y)
                    if y.generator_entry is not None and seen[pc] & feedback.YIELDS and inner.room:
                        raise Launch(Suspendable(y.generator_entry, callee, inner, *x))
                    if not (y.is_compiled and depth.room):
                        y.hotness_counter -= 1
                        if y.hotness_counter < 0 and depth.room and state.jit is not None:
                            state.jit.function_is_hot(callee)
                    if not (y.is_compiled and depth.room):
                        if frame.height > ceiling:
                            raise Call(callee, x)
                        # `new_frame`, inline. Calling the class is slower than filling its slots here.
                        record = _uninitialised(LuaFrame)
                        record.function = callee
                        record.pc = 0
                        record.open_upvalues = None
                        if b == y.prototype.parameter_count:
                            record.varargs = ()
                            record.height = frame.height
                        else:
                            record.varargs = fit_arguments(y.prototype, x)
                            record.height = frame.height + len(record.varargs)
                        record.registers = x + y.shared.blank_registers
                        if action == 9:
                            if frame.open_upvalues:
                                frame.close_upvalues()
                            record.caller = frame.caller
                            record.height -= len(frame.varargs)
                            record.tail_calls = frame.tail_calls + 1
                        else:
                            frame.pc = pc
                            record.caller = frame
                            record.height += a + 1
                            record.tail_calls = 0
                        frame = record
                        pc = 0
                        break
                    y = callee.entries

                if b == 1:
                    y = y[1](callee, inner, x[0])
                elif b == 2:
                    y = y[2](callee, inner, x[0], x[1])
                elif b == 3:
                    y = y[3](callee, inner, x[0], x[1], x[2])
                else:
                    y = y[b if b < MANY else MANY](callee, inner, *x)
                if action == 10:
                    if c == 2 and type(y) is tuple and len(y) == 2:
                        registers[a + 3], registers[a + 4] = y
                    else:
                        store_results(registers, a + 3, c, y)
                elif type(y) is not tuple and c < 2:
                    registers[a] = y
                elif c < 0:
                    registers[a] = y
                    seen[pc] |= NOT_ONE_RESULT
                elif c:
                    store_results(registers, a, c, y)
                pc += 1
                continue

            if action == 11:  # GET_METHOD
                x = registers[a + 1] = registers[b]
                if type(x) is Table and (y := x.hash.get(c)) is not None:
                    seen[pc] |= feedback.OWN
                else:
                    y = feedback.missing_field(inner, routine, pc, x, c)
                registers[a] = y

            elif action == 12:  # GET_INDEX
                x = upvalues[b].value if d else registers[b]
                c = registers[c] if c >= 0 else constants[c]
                if type(c) is int and type(x) is Table and 0 < c < len(x.array) and (y := x.array[c]) is not None:
                    seen[pc] |= IN_ARRAY
                else:
                    y = feedback.get_index(inner, routine, pc, x, c)
                registers[a] = y

            elif action == 13:  # RETURN
                if next(meter.safepoints):
                    meter.poll()
                if b == 1:
                    y = registers[a]
                elif b >= 0:
                    y = tuple(registers[d]) if b else ()
                else:
                    y = registers[d]
                    if d > a:
                        y = (*registers[a:d], *y) if type(y) is tuple else (*registers[a:d], y)
                if frame.open_upvalues:
                    frame.close_upvalues()
                caller = frame.caller
                if type(caller) is not LuaFrame or caller.height < floor:
                    return y, caller
                action, a, b, c, d = caller.function.routine.code[caller.pc]
                if action == 8 and (c == 0 or (c < 2 and type(y) is not tuple)):
                    if c:
                        caller.registers[a] = y
                    pc = caller.pc + 1
                elif action == 8 and c > 0:
                    store_results(caller.registers, a, c, y)
                    pc = caller.pc + 1
                else:
                    finish_instruction(caller, y)
                    pc = caller.pc
                # Whoever started the loop still holds its first record, which must not keep the dead ones alive.
                frame.caller = None
                frame = caller
                break

            elif action == 14:  # SET_FIELD
                x = upvalues[a].value if d else registers[a]
                y = registers[c] if c >= 0 else constants[c]
                if type(x) is Table and x.meta is None and b not in x.hash and b != MODE:
                    state.allocate(SLOT_SIZE)
                    seen[pc] |= _NEW_FIELD
                    x.hash[b] = y
                elif type(x) is Table and x.hash.get(b) is not None:
                    x.hash[b] = y
                else:
                    feedback.set_missing_field(inner, routine, pc, x, b, y)

            elif action == 15:  # SET_INDEX
                x = upvalues[a].value if d else registers[a]
                y = registers[c] if c >= 0 else constants[c]
                b = registers[b] if b >= 0 else constants[b]
                feedback.set_index(inner, routine, pc, x, b, y, c < 0 and y is None)

            elif action == 16:  # ARITHMETIC
                x = registers[b] if b >= 0 else constants[b]
                y = registers[c] if c >= 0 else constants[c]
                if d <= MUL and type(x) is type(y) and (type(x) is int or type(x) is float):
                    c = x + y if d == ADD else x - y if d == SUB else x * y
                    if type(c) is float:
                        seen[pc] |= FLOATS
                    elif -0x3FFFFFFF <= c <= 0x3FFFFFFF and (c or d != MUL):  # In 5.1 a product may be -0.
                        seen[pc] |= INTEGERS
                    else:
                        c = feedback.arithmetic(inner, routine, pc, d, x, y)
                    registers[a] = c
                else:
                    registers[a] = feedback.arithmetic(inner, routine, pc, d, x, y)

            elif action < 19:
                if state.memory.credit < 0:
                    state.collector.run_if_due(depth)
                if action == 17:  # NEW_TABLE
                    registers[a] = state.new_table(b, c)
                else:  # CONCATENATE
                    registers[a] = feedback.concatenate(inner, seen, pc, registers[b])

            elif action == 19:  # LENGTH
                x = registers[b]
                if type(x) is str:
                    seen[pc] |= feedback.STRING
                    registers[a] = len(x)
                elif type(x) is Table and (x.meta is None or "__len" not in x.meta.hash):
                    seen[pc] |= feedback.TABLE if x.meta is None else feedback.TABLE | feedback.METATABLE
                    registers[a] = raw_length(x)
                else:
                    seen[pc] |= OTHER
                    registers[a] = operators.length(inner, x)

            elif action == 20:  # RARE
                pc = rare.BY_OPCODE[d](inner, frame, pc, a, b, c)
                continue

            elif action == 21:  # SET_LIST
                set_list(state, registers[a], c, registers[b])

            elif action == 22:  # COMPARE
                x = registers[a] if a >= 0 else constants[a]
                y = registers[b] if b >= 0 else constants[b]
                if c == EQ:
                    if type(x) is not str and type(x) is not int and isinstance(x, (Table, Userdata)):
                        pc = d[feedback.equal_objects(inner, seen, pc, x, y)]
                    else:
                        pc = d[1] if x == y else d[0]
                    continue
                try:
                    seen[pc] |= INTEGERS if type(x) is int is type(y) else feedback.ORDERED.get((type(x), type(y)), 0)
                    x = x < y if c == LT else x <= y
                except TypeError as error:
                    pass_on_interruption(error)
                    seen[pc] |= OTHER
                else:
                    pc = d[1] if x else d[0]
                    continue
                pc = d[(operators.less if c == LT else operators.less_equal)(inner, x, y)]
                continue

            else:  # JUMP, FOR_LOOP
                if action == 23:
                    if c and next(ticks):
                        meter.step(is_traced)
                    if a and frame.open_upvalues:
                        frame.close_upvalues(a - 1)
                    pc = b
                    if not c:
                        continue
                if state.memory.credit < 0:
                    state.collector.run_if_due(depth)
                routine.hotness_counter -= 1
                if routine.hotness_counter < 0 and depth.room and state.jit is not None:
                    frame.pc, pc = pc, _IN_COMPILED_LOOP
                    if (callee := state.jit.replace_on_stack(frame, inner)) is not None:
                        frame, pc = callee, callee.pc
                        break
                    pc = frame.pc
                if action == 23:
                    continue
                x, y = registers[a], registers[a + 2]
                if type(y) is type(x) is type(registers[a + 1]) and (type(y) is int or type(y) is float):
                    x += y
                    if type(x) is int and not -0x3FFFFFFF <= x <= 0x3FFFFFFF:
                        x = state.dialect.numbers.fit_index(x)
                    y = x <= registers[a + 1] if y > 0 else registers[a + 1] <= x
                else:
                    x, y = next_index(x, registers[a + 1], y, state.dialect)
                if y:
                    if next(ticks):
                        meter.step(is_traced)
                    registers[a] = registers[a + 3] = x
                    pc = b
                    continue
            pc += 1
