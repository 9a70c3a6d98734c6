"""The dispatch loop.

It is one long function, with its actions as integer literals (see decode.py), because calls and global
lookups are what Python is slow at. It holds only fast paths; the rules are in runtime/operators.py.
"""

from __future__ import annotations

from moonlet.bytecode.opcodes import ADD, EQ, LT, MUL, SUB
from moonlet.interpreter import feedback
from moonlet.interpreter.decode import decode_in_place, prepare
from moonlet.interpreter.feedback import FLOATS, IN_ARRAY, INTEGERS, NOT_ONE_RESULT, OTHER, POLYMORPHIC
from moonlet.interpreter.hooks import before_instruction, traced_code
from moonlet.interpreter.instructions import finish_instruction, new_frame, run_rare, store_results
from moonlet.numeric.arithmetic import wrap
from moonlet.runtime import operators
from moonlet.runtime.calls.calling import call_handler
from moonlet.runtime.signals import Call, Launch, OperationError, Retry, pass_on_interruption
from moonlet.runtime.stack.frames import MAX_HEIGHT, LuaFrame
from moonlet.runtime.stack.readers import recorded_as
from moonlet.runtime.stack.suspendable import Suspendable
from moonlet.runtime.tables.access import raw_length
from moonlet.runtime.tables.table import Table
from moonlet.runtime.values import FALSE, MANY, Closure, Frame, Native, Results, Userdata, Value, has_equality

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from moonlet.runtime.state import Depth

# The stack may grow or shrink by this many slots before the driver checks the limits.
SLOTS_BETWEEN_CHECKS = 2000
# In place of a pc: compiled code is running this frame, and keeps `frame.pc` itself.
_IN_COMPILED_LOOP = -1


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
            if action < 0:
                if action == -3:  # TRACE
                    frame.pc = pc
                    action, a, b, c, d = before_instruction(hook_depth or depth, frame)
                elif action == -2:  # UNDECODED
                    code[pc] = decode_in_place(routine, pc)
                    continue
                else:  # PREFIXED
                    if frame.open_upvalues:
                        for x in a:
                            if x in frame.open_upvalues:
                                frame.open_upvalues[x].value = registers[x]
                    if c and next(meter.safepoints) and meter.poll():
                        raise Retry
                    action, a, b, c, d = b

            if action < 5:
                if action == 0:  # MOVE
                    registers[a] = registers[b]
                elif action == 2:  # LOAD
                    registers[a] = b
                    pc = c
                    continue
                elif action == 3:  # GET_UPVALUE
                    registers[a] = upvalues[b].value
                else:  # GET_FIELD, GET_UPVALUE_FIELD
                    x = registers[b] if action == 1 else upvalues[b].value
                    if type(x) is not Table or (y := x.hash.get(c)) is None:
                        y = feedback.missing_field(inner, routine, pc, x, c)
                    registers[a] = y

            elif action < 8:  # CALL, TAIL_CALL, ITERATE
                if action == 7:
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
                    x = registers[a + 1 : a + 1 + b]
                else:
                    x = registers[a + 1 : d + 1]
                    if type(x[-1]) is tuple:
                        x += x.pop()
                        registers[d] = None
                    b = len(x)
                if type(callee) is not Closure and type(callee) is not Native:
                    seen[pc] |= OTHER
                    x.insert(0, callee)
                    b += 1
                    callee = call_handler(state, callee, is_operand=True)
                y = callee.routine
                if routine.targets[pc] is not y and routine.targets[pc] is not POLYMORPHIC:
                    feedback.note_callee(routine, pc, callee, x)
                if y.generator_entry is not None and seen[pc] & feedback.YIELDS and inner.room:
                    raise Launch(Suspendable(y.generator_entry, callee, inner, *x))

                if type(callee) is Closure and not (y.is_compiled and depth.room):
                    y.hotness_counter -= 1
                    if y.hotness_counter < 0 and depth.room and state.jit is not None:
                        state.jit.function_is_hot(callee)
                    if not (y.is_compiled and depth.room):
                        if frame.height > ceiling:
                            raise Call(callee, x)
                        if b == y.prototype.parameter_count:
                            callee = LuaFrame(callee, x + y.shared.blank_registers, ())
                        else:
                            callee = new_frame(callee, x)
                            callee.height = len(callee.varargs)
                        if action == 6:
                            if frame.open_upvalues:
                                frame.close_upvalues()
                            callee.caller = frame.caller
                            callee.height = frame.height + callee.height - len(frame.varargs)
                            callee.is_tail_call = True
                        else:
                            frame.pc = pc
                            callee.caller = frame
                            callee.height += frame.height + a + 1
                        frame = callee
                        pc = 0
                        break

                if b == 1:
                    y = callee.entries[1](callee, inner, x[0])
                elif b == 2:
                    y = callee.entries[2](callee, inner, x[0], x[1])
                else:
                    y = callee.entries[b if b < MANY else MANY](callee, inner, *x)
                if action == 7:
                    store_results(registers, a + 3, c, y)
                elif type(y) is not tuple and c < 2:
                    registers[a] = y
                elif c < 0:
                    registers[a] = y
                    seen[pc] |= NOT_ONE_RESULT
                elif c:
                    store_results(registers, a, c, y)

            elif action < 12:
                if action == 9:  # TEST
                    x = registers[a]
                    pc = d if x is None or x is FALSE else c
                elif action == 10:  # EQUAL_CONSTANT
                    x = registers[a]
                    pc = c if x is b or (b is not None and x == b) else d
                elif action == 8:  # RETURN
                    if next(meter.safepoints):
                        meter.poll()
                    if b == 1:
                        y = registers[a]
                    elif b >= 0:
                        y = tuple(registers[a : a + b])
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
                    if action == 5 and (c == 0 or (c < 2 and type(y) is not tuple)):
                        if c:
                            caller.registers[a] = y
                        pc = caller.pc + 1
                    else:
                        finish_instruction(caller, y)
                        pc = caller.pc
                    # Whoever started the loop still holds its first record, which must not keep the dead ones alive.
                    frame.caller = None
                    frame = caller
                    break
                else:  # COMPARE
                    x = registers[a] if a >= 0 else constants[a]
                    y = registers[b] if b >= 0 else constants[b]
                    if c == EQ:
                        if isinstance(x, (Table, Userdata)):
                            has_handler = has_equality(state.metatable_of(x)) or has_equality(state.metatable_of(y))
                            seen[pc] |= OTHER if has_handler else feedback.OBJECTS
                            pc = d[operators.equal(inner, x, y) if has_handler else x is y]
                        else:
                            pc = d[1] if x == y else d[0]
                    else:
                        try:
                            x = x < y if c == LT else x <= y
                        except TypeError as error:
                            pass_on_interruption(error)
                            seen[pc] |= OTHER
                        else:
                            pc = d[x]
                            continue
                        pc = d[(operators.less if c == LT else operators.less_equal)(inner, x, y)]
                continue

            elif action < 16:
                if action == 12:  # GET_METHOD
                    x = registers[a + 1] = registers[b]
                    if type(x) is Table and (y := x.hash.get(c)) is not None:
                        seen[pc] |= feedback.OWN
                    else:
                        y = feedback.missing_field(inner, routine, pc, x, c)
                    registers[a] = y
                elif action == 13:  # GET_INDEX
                    x = upvalues[b].value if d else registers[b]
                    c = registers[c] if c >= 0 else constants[c]
                    if type(c) is int and type(x) is Table and 0 < c < len(x.array) and (y := x.array[c]) is not None:
                        seen[pc] |= IN_ARRAY
                    else:
                        y = feedback.get_index(inner, routine, pc, x, c)
                    registers[a] = y
                else:
                    x = upvalues[a].value if d else registers[a]
                    y = registers[c] if c >= 0 else constants[c]
                    if action == 15:  # SET_INDEX
                        b = registers[b] if b >= 0 else constants[b]
                        feedback.set_index(inner, routine, pc, x, b, y, c < 0 and y is None)
                    elif type(x) is Table and x.hash.get(b) is not None:  # SET_FIELD
                        x.hash[b] = y
                    else:
                        feedback.set_missing_field(inner, routine, pc, x, b, y)

            elif action == 16:  # ARITHMETIC
                x = registers[b] if b >= 0 else constants[b]
                y = registers[c] if c >= 0 else constants[c]
                if d <= MUL and type(x) is type(y) and (type(x) is int or type(x) is float):
                    x = x + y if d == ADD else x - y if d == SUB else x * y
                    if type(x) is float:
                        seen[pc] |= FLOATS
                    elif -0x3FFFFFFF <= x <= 0x3FFFFFFF:
                        seen[pc] |= INTEGERS
                    else:
                        seen[pc] |= INTEGERS | feedback.LARGE
                        x = wrap(x)
                    registers[a] = x
                else:
                    registers[a] = feedback.arithmetic(inner, routine, pc, d, x, y)

            elif action < 19:  # JUMP, FOR_LOOP
                if action == 17:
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
                if action == 17:
                    continue
                y = registers[a + 2]
                if not type(y) is type(registers[a]) is type(registers[a + 1]) or type(y) not in (int, float):
                    raise OperationError("'for' control variable was changed to something else")
                x = registers[a] + y
                if type(x) is int and not -0x3FFFFFFF <= x <= 0x3FFFFFFF:
                    x = wrap(x)
                if x <= registers[a + 1] if y > 0 else registers[a + 1] <= x:
                    if next(ticks):
                        meter.step(is_traced)
                    registers[a] = registers[a + 3] = x
                    pc = b
                    continue

            elif action == 19:  # ITERATE_LOOP
                x = registers[a + 1]
                if x is not None:
                    registers[a] = x
                    pc = b
                    if state.memory.credit < 0:
                        state.collector.run_if_due(depth)
                    continue

            elif action == 20:  # LENGTH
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

            elif action < 23:
                if state.memory.credit < 0:
                    state.collector.run_if_due(depth)
                if action == 21:  # NEW_TABLE
                    registers[a] = state.new_table(b, c)
                else:  # CONCATENATE
                    registers[a] = feedback.concatenate(inner, seen, pc, registers[b:c])

            else:
                pc = run_rare(inner, frame, pc, d, a, b, c)
                continue
            pc += 1
