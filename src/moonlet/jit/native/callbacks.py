"""The stubs that are written by hand. Each is called with its segment's handle, a depth and its site's arguments."""

from __future__ import annotations

from types import BuiltinFunctionType

from moonlet.jit.checker import BrokenGraph
from moonlet.jit.native import stack_limits
from moonlet.jit.native.frames import innermost_site, read_stub
from moonlet.runtime.calls.calling import through_metamethod
from moonlet.runtime.signals import Call, Retry
from moonlet.runtime.stack.readers import READERS
from moonlet.runtime.values import MANY, Closure, Native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.jit.native.sites import SiteOwner
    from moonlet.jit.native.structures import Handle
    from moonlet.runtime.stack.readers import Decorated
    from moonlet.runtime.state import Depth, State
    from moonlet.runtime.values import Entry, Results, Value


def stub(function: Decorated) -> Decorated:
    """Its first parameter must be named `segment`."""
    READERS[id(function.__code__)] = read_stub
    return function


@stub
def call(segment: Handle, depth: Depth, function: Value, *arguments: Value) -> Results:
    """For a callee that is not native code. Its step has been taken."""
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = through_metamethod(depth.state, function, arguments, is_operand=True)
    count = len(arguments)
    if count == 1:
        return function.entries[1](function, depth, arguments[0])
    if count == 2:
        return function.entries[2](function, depth, arguments[0], arguments[1])
    return function.entries[count if count < MANY else MANY](function, depth, *arguments)


def _call_from_driver(state: State, function: Value, arguments: tuple[Value, ...]) -> Call:
    if type(function) is not Closure and type(function) is not Native:
        function, arguments = through_metamethod(state, function, arguments, is_operand=True)
    return Call(function, arguments)


@stub
def unwind_for_call(segment: Handle, depth: Depth, function: Value, *arguments: Value) -> None:
    raise _call_from_driver(depth.state, function, arguments)


@stub
def find_stack_floor(segment: Handle, depth: Depth, *_: Value) -> None:
    stack_limits.note_floor()


def _must_unwind_after_batch(state: State, code: SiteOwner | None) -> bool:
    """For the host's turn; for the collector, which only the interpreter runs; or for a better version of `code`."""
    _container: set[None] = set()  # Python's own collector starts only when Python code makes a container.
    if state.jit is not None and state.jit.after_native_batch is not None:
        state.jit.after_native_batch()
    meter = state.meter
    counted_before = meter.budget.steps
    if meter.finish_batch() or state.memory.credit < 0:
        return True
    meter.lengthen_batch()
    return code is not None and code.sample(meter.budget.steps - counted_before)


def _code_of(entry: Entry | None) -> SiteOwner | None:
    return entry.__self__[1] if type(entry) is BuiltinFunctionType else None  # type: ignore[index]


@stub
def end_batch_before_call(segment: Handle, depth: Depth, function: Value, *arguments: Value) -> None:
    entry = function.entries[0] if type(function) is Closure else None
    if _must_unwind_after_batch(depth.state, _code_of(entry)):
        raise _call_from_driver(depth.state, function, arguments)


@stub
def end_batch(segment: Handle, depth: Depth, refund: int) -> None:
    if _must_unwind_after_batch(depth.state, innermost_site(segment).code):
        depth.state.meter.refund(refund)
        raise Retry


@stub
def poll(segment: Handle, depth: Depth) -> None:
    depth.state.meter.poll()


@stub
def run_out_of_memory(segment: Handle, depth: Depth) -> None:
    raise MemoryError


@stub
def report_fault(segment: Handle, depth: Depth) -> None:
    raise BrokenGraph("native code has met a value that the IR rules out")
