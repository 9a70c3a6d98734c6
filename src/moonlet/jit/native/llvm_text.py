"""Writes a function of the low IR in LLVM's language. Text is several times quicker to make than llvmlite's objects."""

from __future__ import annotations

import struct

from moonlet.jit.native.low import (
    ADDRESS,
    FLAG,
    FLOAT,
    INTEGER,
    NOTHING,
    OBJECT,
    POINTERS,
    SLOT,
    Block,
    Builder,
    Callee,
    Field,
    Value,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_TYPES = {INTEGER: "i64", FLOAT: "double", FLAG: "i1", OBJECT: "ptr", SLOT: "ptr", ADDRESS: "ptr", NOTHING: "void"}
_ON_INTEGERS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "sdiv",
    "remainder": "srem",
    "and": "and",
    "or": "or",
    "xor": "xor",
    "shift_left": "shl",
    "shift_right": "lshr",
    "signed_shift": "ashr",
}
_ON_FLOATS = {"add": "fadd", "subtract": "fsub", "multiply": "fmul", "divide": "fdiv"}
_INTRINSICS = {"absolute": "llvm.fabs.f64", "floor": "llvm.floor.f64", "square_root": "llvm.sqrt.f64"}
_INTEGER_RELATIONS = {"==": "eq", "!=": "ne", "<": "slt", "<=": "sle", ">": "sgt", ">=": "sge", "below": "ult"}
_FLOAT_RELATIONS = {"==": "oeq", "!=": "une", "<": "olt", "<=": "ole", ">": "ogt", ">=": "oge"}
_CONVERSIONS = {
    ("i64", "double"): "sitofp",
    ("double", "i64"): "fptosi",
    ("i1", "i64"): "zext",
    ("ptr", "i64"): "ptrtoint",
    ("i64", "ptr"): "inttoptr",
    ("ptr", "ptr"): "bitcast",
}
_EXPECTATIONS = {None: "", True: ", !prof !0", False: ", !prof !1"}
# What every module needs besides its functions.
PREAMBLE = "\n".join(
    [
        *(f"declare double @{name}(double)" for name in _INTRINSICS.values()),
        '!0 = !{!"branch_weights", i32 2000, i32 1}',
        '!1 = !{!"branch_weights", i32 1, i32 2000}',
        # Nothing may be taken for a function of the C library, or rewritten as one.
        'attributes #0 = { nounwind nobuiltin "no-builtins" "no-jump-tables"="true" }\n',
    ]
)


def declaration(callee: Callee) -> str:
    parameters = ", ".join([_TYPES[kind] for kind in callee.parameters])
    return f"declare {_TYPES[callee.result]} @{callee.name}({parameters}) #0\n"


class Text:
    """`inlined` and `called` are its callees, in a fixed order."""

    def __init__(self, name: str, result: str, function: Builder) -> None:
        self.inlined: dict[Callee, None] = {}
        self.called: dict[Callee, None] = {}
        self._names: dict[Value, str] = {}
        self._labels = {block: f"b{index}" for index, block in enumerate(function.blocks)}
        self._lines: list[str] = []
        self._reservations: list[str] = []
        self._label = ""  # A guard starts a new block of LLVM's.
        self._incoming: dict[Value, list[str]] = {}
        self._count = 0
        entry, *others = function.blocks
        parameters = ", ".join([f"{_TYPES[each.kind]} {self._define(each)}" for each in entry.parameters])
        self._write_block(entry)
        phis = []
        for block in others:
            self._lines.append(f"{self._labels[block]}:")
            for parameter in block.parameters:
                phis.append((len(self._lines), parameter))
                self._lines.append(f"{self._define(parameter)} = phi {_TYPES[parameter.kind]} ")
            self._write_block(block)
        for place, parameter in phis:
            self._lines[place] += ", ".join(self._incoming[parameter])
        self._name, self._parameters = f"{_TYPES[result]} @{name}", parameters
        self._body = "\n".join(["{", "b0:", *self._reservations, *self._lines, "}\n"])
        del self._names, self._labels, self._lines, self._incoming

    def definition(self) -> str:
        return f"define {self._name}({self._parameters}) #0 {self._body}"

    def inline_copy(self) -> str:
        return f"define internal {self._name}{_INLINE_SUFFIX}({self._parameters}) alwaysinline #0 {self._body}"

    def _temporary(self) -> str:
        self._count += 1
        return f"%v{self._count}"

    def _define(self, value: Value) -> str:
        name = self._names[value] = self._temporary()
        return name

    def _use(self, value: Value) -> str:
        return self._names.get(value) or _constant(value)

    def _typed(self, value: Value) -> str:
        return f"{_TYPES[value.kind]} {self._names.get(value) or _constant(value)}"

    def _write_block(self, block: Block) -> None:
        self._label = self._labels[block]
        for instruction in block.instructions[:-1]:
            text = _WRITERS.get(instruction.opcode, Text._arithmetic)(self, instruction, *instruction.operands)
            if text is not None:
                self._lines.append(text if instruction.kind is NOTHING else f"{self._define(instruction)} = {text}")
        self._lines.append(self._ending(block, block.instructions[-1]))

    def _ending(self, block: Block, last: Value) -> str:
        labels = [f"label %{self._labels[target]}" for target in block.targets]
        if last.opcode == "return":
            return f"ret {self._typed(last.operands[0])}" if last.operands else "ret void"
        if last.opcode == "branch":
            assert last.detail is None or isinstance(last.detail, bool)
            return f"br {self._typed(last.operands[0])}, {labels[0]}, {labels[1]}{_EXPECTATIONS[last.detail]}"
        for parameter, argument in zip(block.targets[0].parameters, last.operands, strict=True):
            self._incoming.setdefault(parameter, []).append(f"[{self._use(argument)}, %{self._label}]")
        return f"br {labels[0]}"

    def _guard(self, guard: Value, flag: Value) -> str:
        assert isinstance(guard.detail, Block)
        self._label = self._temporary()[1:]
        ways = f"label %{self._label}, label %{self._labels[guard.detail]}"
        return f"br {self._typed(flag)}, {ways}{_EXPECTATIONS[True]}\n{self._label}:"

    def _arithmetic(self, value: Value, left: Value, right: Value) -> str:
        opcode = (_ON_FLOATS if value.kind is FLOAT else _ON_INTEGERS)[value.opcode]
        return f"{opcode} {self._typed(left)}, {self._use(right)}"

    def _intrinsic(self, value: Value, number: Value) -> str:
        return f"call double @{_INTRINSICS[value.opcode]}({self._typed(number)})"

    def _compare(self, value: Value, left: Value, right: Value) -> str:
        opcode, relations = ("fcmp", _FLOAT_RELATIONS) if left.kind is FLOAT else ("icmp", _INTEGER_RELATIONS)
        return f"{opcode} {relations[str(value.detail)]} {self._typed(left)}, {self._use(right)}"

    def _select(self, _: Value, *operands: Value) -> str:
        return "select " + ", ".join(map(self._typed, operands))

    def _convert(self, value: Value, source: Value) -> str:
        return f"{_CONVERSIONS[_TYPES[source.kind], _TYPES[value.kind]]} {self._typed(source)} to {_TYPES[value.kind]}"

    def _reinterpret(self, value: Value, source: Value) -> str:
        return f"bitcast {self._typed(source)} to {_TYPES[value.kind]}"

    def _offset(self, _: Value, base: Value, offset: Value) -> str:
        return f"getelementptr i8, ptr {self._use(base)}, i64 {self._use(offset)}"

    def _place(self, base: Value, field: Field) -> str:
        if base.opcode == "constant":
            assert isinstance(base.detail, int)
            return f"ptr inttoptr (i64 {base.detail + field.offset} to ptr), align 1"
        if not field.offset:
            return f"ptr {self._names[base]}, align 1"
        name = self._temporary()
        self._lines.append(f"{name} = getelementptr i8, ptr {self._names[base]}, i64 {field.offset}")
        return f"ptr {name}, align 1"

    def _load(self, value: Value, base: Value) -> str:
        field = value.detail
        assert isinstance(field, Field)
        place = self._place(base, field)
        if field.bits == 64:
            return f"load {_TYPES[field.kind]}, {place}"
        self._lines.append(f"{(narrow := self._temporary())} = load i{field.bits}, {place}")
        return f"{'sext' if field.is_signed else 'zext'} i{field.bits} {narrow} to i64"

    def _store(self, store: Value, base: Value, value: Value) -> str:
        field = store.detail
        assert isinstance(field, Field)
        place = self._place(base, field)
        if field.bits == 64:
            return f"store {self._typed(value)}, {place}"
        self._lines.append(f"{(narrow := self._temporary())} = trunc {self._typed(value)} to i{field.bits}")
        return f"store i{field.bits} {narrow}, {place}"

    def _call(self, call: Value, *arguments: Value) -> str:
        callee = call.detail
        assert isinstance(callee, Callee)
        is_inlined = callee.is_inlinable and call.is_hot
        (self.inlined if is_inlined else self.called)[callee] = None
        listed = ", ".join(map(self._typed, arguments))
        return f"call {_TYPES[call.kind]} @{callee.name}{_INLINE_SUFFIX * is_inlined}({listed})"

    def _call_address(self, call: Value, address: Value, *arguments: Value) -> str:
        return f"call {_TYPES[call.kind]} {self._use(address)}({', '.join(map(self._typed, arguments))})"

    def _reserve(self, value: Value) -> None:
        self._reservations.append(f"{self._define(value)} = alloca [{value.detail} x i8], align 8")

    def _reserve_words(self, _: Value, count: Value) -> str:
        return f"alloca i64, {self._typed(count)}"

    def _nothing(self, *_: Value) -> None:
        return None


# The copy of a subroutine that is there to be inlined has this after its name.
_INLINE_SUFFIX = ".inline"

_WRITERS: dict[str, Callable[..., str | None]] = {
    **dict.fromkeys(_INTRINSICS, Text._intrinsic),
    "guard": Text._guard,
    "compare": Text._compare,
    "select": Text._select,
    "convert": Text._convert,
    "reinterpret": Text._reinterpret,
    "offset": Text._offset,
    "load": Text._load,
    "store": Text._store,
    "call": Text._call,
    "call_address": Text._call_address,
    "reserve": Text._reserve,
    "reserve_words": Text._reserve_words,
    "no_number": Text._nothing,
}


def _constant(value: Value) -> str:
    assert value.opcode == "constant"
    if value.kind in POINTERS:
        return f"inttoptr (i64 {value.detail} to ptr)" if value.detail else "null"
    return "0x" + struct.pack(">d", value.detail).hex() if value.kind is FLOAT else str(value.detail)
