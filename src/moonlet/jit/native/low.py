"""The low IR: machine integers, floats and addresses in SSA form, with block parameters in place of phis.

A value is the instruction that gives it. Python's operators on values append instructions, so code that builds the IR
reads much like the code that it builds: `count = box[REFERENCES] + 1`. The exception is `==`, which is `equals`.

A block may have guards anywhere, each of which leaves the function if its flag is false.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import TypeAlias

    from moonlet.jit.native.sites import NativeSite

    Operand: TypeAlias = "Value | int"

# The kinds of value. An OBJECT is a Python object, and a SLOT points into the storage of one, which may move.
# Any other pointer is an ADDRESS. ownership.py says how long the first two stay valid.
INTEGER, FLOAT, FLAG, OBJECT, SLOT, ADDRESS, NOTHING = "integer", "float", "flag", "object", "slot", "address", ""
POINTERS = (OBJECT, SLOT, ADDRESS)

# What a call may do to the values of its caller.
MOVES_SLOTS, REUSES_BOXES, FREES = (1 << bit for bit in range(3))


class Field:
    """A place at a fixed offset from a pointer. An integer of fewer than 64 `bits` is widened when it is read."""

    __slots__ = ("bits", "is_signed", "kind", "offset")

    def __init__(self, offset: int, kind: str = INTEGER, bits: int = 64, is_signed: bool = False) -> None:
        self.offset = offset
        self.kind = kind
        self.bits = bits
        self.is_signed = is_signed


class Callee:
    """Something that the low IR can call by name. `effects` are its flags from above."""

    is_inlinable = False

    def __init__(self, name: str, result: str, parameters: tuple[str, ...], effects: int = 0) -> None:
        self.name = name
        self.result = result
        self.parameters = parameters
        self.effects = effects

    def __call__(self, *arguments: Operand) -> Value:
        builder = next(argument.builder for argument in arguments if type(argument) is Value)
        return builder.call(self, *arguments)


class Value:
    """An instruction, and what it gives. llvm_text.py has the list of opcodes."""

    __slots__ = (
        "builder",
        "detail",
        "effects",
        "is_hot",
        "is_lent",
        "kind",
        "may_be_box",
        "opcode",
        "operands",
        "site",
    )

    def __init__(self, builder: Builder, opcode: str, kind: str, operands: list[Value], detail: object = None) -> None:
        self.builder = builder
        self.opcode = opcode
        self.kind = kind
        self.operands = operands
        self.detail = detail
        self.effects = detail.effects if isinstance(detail, Callee) else 0
        self.site: NativeSite | None = None  # Of a guard, or of a call at which the frame can be read.
        self.may_be_box = kind is OBJECT  # It may be an `int` or a `float` that only the heap holds.
        self.is_lent = False  # The function's caller keeps it, and holds it, for as long as the function runs.
        self.is_hot = builder.is_hot  # Here, inlining is worth its time.

    def _arithmetic(self, opcode: str, other: Operand) -> Value:
        return self.builder.emit(opcode, self.kind, self, self.builder.value_of(other, self.kind))

    def __add__(self, other: Operand) -> Value:
        """A pointer plus a count of bytes is a slot or an address."""
        if self.kind not in POINTERS:
            return self._arithmetic("add", other)
        kind = ADDRESS if self.kind is ADDRESS else SLOT
        return self.builder.emit("offset", kind, self, self.builder.value_of(other, INTEGER))

    def __sub__(self, other: Operand) -> Value:
        return self._arithmetic("subtract", other)

    def __mul__(self, other: Operand) -> Value:
        return self._arithmetic("multiply", other)

    def __truediv__(self, other: Operand) -> Value:
        """Of integers, rounded towards zero. The divisor must be neither 0 nor -1."""
        return self._arithmetic("divide", other)

    def __mod__(self, other: Operand) -> Value:
        """The remainder of that division."""
        return self._arithmetic("remainder", other)

    def __and__(self, other: Operand) -> Value:
        return self._arithmetic("and", other)

    def __or__(self, other: Operand) -> Value:
        return self._arithmetic("or", other)

    def __xor__(self, other: Operand) -> Value:
        return self._arithmetic("xor", other)

    def __invert__(self) -> Value:
        return self ^ (1 if self.kind is FLAG else -1)

    def __lshift__(self, count: Operand) -> Value:
        """Every shift must be by less than 64."""
        return self._arithmetic("shift_left", count)

    def __rshift__(self, count: Operand) -> Value:
        """Fills with zeros."""
        return self._arithmetic("shift_right", count)

    def signed_shift(self, count: Operand) -> Value:
        return self._arithmetic("signed_shift", count)

    def _compare(self, relation: str, other: Operand) -> Value:
        return self.builder.emit("compare", FLAG, self, self.builder.value_of(other, self.kind), detail=relation)

    def equals(self, other: Operand) -> Value:
        return self._compare("==", other)

    def differs(self, other: Operand) -> Value:
        return self._compare("!=", other)

    def __lt__(self, other: Operand) -> Value:
        return self._compare("<", other)

    def __le__(self, other: Operand) -> Value:
        return self._compare("<=", other)

    def __gt__(self, other: Operand) -> Value:
        return self._compare(">", other)

    def __ge__(self, other: Operand) -> Value:
        return self._compare(">=", other)

    def is_below(self, other: Operand) -> Value:
        """Without signs, so that for a count `other` this is the whole test of an index from 0."""
        return self._compare("below", other)

    def is_within(self, low: int, high: int) -> Value:
        return (self - low).is_below(high - low + 1)

    def choose(self, if_so: Operand, otherwise: Operand) -> Value:
        """Of a flag."""
        kind = if_so.kind if type(if_so) is Value else otherwise.kind if type(otherwise) is Value else INTEGER
        builder = self.builder
        return builder.emit("select", kind, self, builder.value_of(if_so, kind), builder.value_of(otherwise, kind))

    def to(self, kind: str) -> Value:
        """The same number or address. A float is rounded towards zero, and must fit."""
        return self if kind is self.kind else self.builder.emit("convert", kind, self)

    def bits_as(self, kind: str) -> Value:
        return self.builder.emit("reinterpret", kind, self)

    def __getitem__(self, field: Field) -> Value:
        return self.builder.emit("load", field.kind, self, detail=field)

    def __setitem__(self, field: Field, value: Operand) -> None:
        self.builder.emit("store", NOTHING, self, self.builder.value_of(value, field.kind), detail=field)

    def __bool__(self) -> bool:
        raise TypeError("a value of the low IR is not known until it runs")

    def constant_value(self) -> object:
        return self.detail if self.opcode == "constant" else None


class Block:
    """The last instruction is a "jump", a "branch" or a "return". Only a jump leads to a block with parameters."""

    __slots__ = ("instructions", "parameters", "targets")

    def __init__(self) -> None:
        self.parameters: list[Value] = []
        self.instructions: list[Value] = []
        self.targets: tuple[Block, ...] = ()


class Builder:
    """A function, and the place in it at which instructions are added. `blocks` is in the order they were started."""

    def __init__(self) -> None:
        self.block: Block | None = Block()  # None where control cannot come.
        self.blocks = [self.block]
        self.objects: dict[int, object] = {}  # Their addresses are in the code, so it must keep them.
        self.is_hot = True

    def emit(self, opcode: str, kind: str, *operands: Value, detail: object = None) -> Value:
        assert self.block is not None
        value = Value(self, opcode, kind, list(operands), detail)
        self.block.instructions.append(value)
        return value

    def constant(self, number: float, kind: str = INTEGER) -> Value:
        value = Value(self, "constant", kind, [], float(number) if kind is FLOAT else number)
        value.may_be_box = False
        return value

    def refer_to(self, subject: object, kind: str = OBJECT) -> Value:
        self.objects[id(subject)] = subject
        return self.constant(id(subject), kind)

    def value_of(self, operand: Operand, kind: str) -> Value:
        return operand if isinstance(operand, Value) else self.constant(operand, kind)

    def parameter(self, block: Block, kind: str) -> Value:
        block.parameters.append(Value(self, "parameter", kind, []))
        return block.parameters[-1]

    def call(self, callee: Callee, *arguments: Operand) -> Value:
        values = [self.value_of(each, kind) for each, kind in zip(arguments, callee.parameters, strict=True)]
        return self.emit("call", callee.result, *values, detail=callee)

    def call_address(self, address: Value, result: str, *arguments: Value) -> Value:
        return self.emit("call_address", result, address, *arguments)

    def reserve(self, size: int) -> Value:
        """So many bytes, for as long as the function runs."""
        return self.emit("reserve", ADDRESS, detail=size)

    def start(self, block: Block) -> None:
        self.block = block
        self.blocks.append(block)

    def _end(self, opcode: str, targets: tuple[Block, ...], *operands: Value, detail: object = None) -> None:
        assert self.block is not None
        self.emit(opcode, NOTHING, *operands, detail=detail)
        self.block.targets, self.block = targets, None

    def jump(self, target: Block, *arguments: Value) -> None:
        self._end("jump", (target,), *arguments)

    def branch(self, flag: Value, if_so: Block, otherwise: Block, expected: bool | None = None) -> None:
        self._end("branch", (if_so, otherwise), flag, detail=expected)

    def give(self, *result: Value) -> None:
        self._end("return", (), *result)

    def when(self, flag: Value, expected: bool | None = None) -> _When:
        """For `with`: its body runs if `flag` is true. `expected` is what that nearly always is."""
        return _When(self, flag, expected)

    def repeat(self) -> _Repeat:
        """For `with`: its body runs until it returns, or jumps to the block that this gives."""
        return _Repeat(self)

    def variable(self, initial: Value) -> Variable:
        return Variable(initial)

    def count_to(self, count: Value) -> Iterator[Value]:
        """For `for`: its body, which is built once, runs for each index from 0 that is less than `count`."""
        counter = self.variable(self.constant(0))
        with self.repeat() as done:
            index = counter.get()
            with self.when(index >= count):
                self.jump(done)
            yield index
            counter.set(index + 1)


class _When:
    def __init__(self, builder: Builder, flag: Value, expected: bool | None) -> None:
        self._builder, self._flag, self._expected = builder, flag, expected
        self._after = Block()

    def __enter__(self) -> None:
        body = Block()
        self._builder.branch(self._flag, body, self._after, self._expected)
        self._builder.start(body)

    def __exit__(self, *_: object) -> None:
        if self._builder.block is not None:
            self._builder.jump(self._after)
        self._builder.start(self._after)


class _Repeat:
    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._header, self._after = Block(), Block()

    def __enter__(self) -> Block:
        self._builder.jump(self._header)
        self._builder.start(self._header)
        return self._after

    def __exit__(self, *_: object) -> None:
        builder = self._builder
        if builder.block is not None:
            builder.jump(self._header)
        if any(self._after in block.targets for block in builder.blocks):
            builder.start(self._after)


class Variable:
    """For subroutines. The ownership pass cannot see into one, so compiled Lua has block parameters instead."""

    def __init__(self, initial: Value) -> None:
        self._place, self._field = initial.builder.reserve(8), Field(0, initial.kind)
        self.set(initial)

    def get(self) -> Value:
        return self._place[self._field]

    def set(self, value: Operand) -> None:
        self._place[self._field] = value
