"""Has LLVM turn functions into machine code, and keeps that in memory. No other module uses LLVM.

Every call of llvmlite is `sheltered`, and so is the import of this module.
"""

from __future__ import annotations

import ctypes
from contextlib import suppress
from itertools import count

import llvmlite.binding as llvm

from moonlet.jit.ir import Postponement, Refusal
from moonlet.jit.native import layouts
from moonlet.jit.native.llvm_text import PREAMBLE, Text, declaration
from moonlet.jit.native.low import OBJECT, Builder, Callee
from moonlet.jit.native.shelter import sheltered
from moonlet.jit.native.subroutines import Subroutine
from moonlet.jit.native.subroutines.calls import enter, read_frames
from moonlet.runtime.signals import pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable
    from typing import Any

# A linker remembers something of each library, so it is replaced after this many, and goes with the last of them.
_LIBRARIES_PER_LINKER = 200
_BUILTINS, _NAME = (enter, read_frames), b"native"


def _features() -> str:
    """Rounding and shifting are single instructions with these."""
    present = llvm.get_host_cpu_features()
    return ",".join(f"+{feature}" for feature in ("sse4.1", "bmi2") if present.get(feature))


class Library:
    """Machine code. It keeps its linker alive until it is closed."""

    def __init__(self, linker: llvm.LLJIT, tracker: llvm.ResourceTracker) -> None:
        self._linker, self._tracker = linker, tracker

    def address_of(self, name: str) -> int:
        address: int = self._tracker[name]
        return address

    def close(self) -> None:
        self._tracker.close()
        del self._tracker, self._linker


class Machine:
    """There is one for the process. It keeps the subroutines, each of which it compiles when it is first called for."""

    def __init__(self) -> None:
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        target = llvm.Target.from_default_triple()
        # By whether they optimise. A processor's own description would make LLVM slower, and the code no quicker.
        self._targets = [
            target.create_target_machine("x86-64", _features(), opt=level, reloc="pic", codemodel="small")
            for level in (0, 1)
        ]
        self._passes = llvm.create_new_module_pass_manager()
        self._passes.add_always_inliner_pass()
        self._passes.add_sroa_pass()
        self._passes.add_simplify_cfg_pass()
        self._linker = llvm.create_lljit_compiler(use_jit_link=True)
        self._serial = count(1)
        self._process = ctypes.PyDLL(None)
        self._texts: dict[Callee, Text] = {}
        self._addresses: dict[Callee, int] = {}
        self._definitions: dict[Subroutine, ctypes.Array[ctypes.c_void_p]] = {}
        self._permanent: list[object] = [_NAME]
        # By the `id` of its owner. The cycle collector finalizes garbage in any order, so it must not see a library.
        self.libraries: dict[int, Library] = {}
        self._unwanted: list[Library] = []

    def compile(self, function: Builder, optimises: bool, owner: object) -> int:
        """The address of its code, which is there until `free(owner)`. Raises `Refusal`."""
        text = Text("compiled", OBJECT, function)
        try:
            return sheltered(lambda: self._compile(text, optimises, id(owner)))
        finally:
            self._close_unwanted()

    def free(self, owner: object) -> None:
        if id(owner) in self.libraries:
            self._unwanted.append(self.libraries.pop(id(owner)))
            self._close_unwanted()

    def _close_unwanted(self) -> None:
        """If this thread cannot use LLVM now, they wait for the next one that compiles or frees."""

        def close_all() -> None:
            while self._unwanted:
                self._unwanted.pop().close()

        with suppress(Postponement):
            while self._unwanted:
                sheltered(close_all)

    def _compile(self, text: Text, optimises: bool, key: int) -> int:
        # Each batch of subroutines costs some milliseconds, so those that any code needs go with the first.
        self._provide([*_BUILTINS, *self._needs_of([text])[1]])
        for each in _BUILTINS:
            if each not in self._definitions:
                self._definitions[each] = layouts.builtin_definition(_NAME, self._addresses[each])
        library = self.libraries[key] = self._link({"compiled": text}, {"compiled"} if optimises else set())
        return library.address_of("compiled")

    def builtin(self, subroutine: Subroutine, subject: object) -> Callable[..., Any]:
        """A Python function that calls `subroutine(subject, arguments, count)`. Some code must have been compiled."""
        make = ctypes.PYFUNCTYPE(ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p)
        builtin: Callable[..., Any] = make(("PyCFunction_NewEx", self._process))(
            ctypes.addressof(self._definitions[subroutine]), subject, None
        )
        return builtin

    def _text_of(self, callee: Callee) -> Text:
        if callee not in self._texts:
            assert isinstance(callee, Subroutine)
            function = callee.build()
            self._permanent += function.objects.values()
            self._texts[callee] = Text(callee.name, callee.result, function)
        return self._texts[callee]

    def _needs_of(self, texts: Iterable[Text]) -> tuple[dict[Callee, None], dict[Callee, None]]:
        """What is inlined in these, at any depth, and what is then called."""
        inlined: dict[Callee, None] = {}
        called: dict[Callee, None] = {}
        pending = list(texts)
        for text in pending:
            called |= text.called
            pending += [self._text_of(callee) for callee in text.inlined if callee not in inlined]
            inlined |= text.inlined
        return inlined, called

    def _provide(self, callees: Iterable[Callee]) -> None:
        """Give an address to each of these, and to whatever they call."""
        missing: dict[Subroutine, Text] = {}
        pending = list(callees)
        for callee in pending:
            if callee in self._addresses or callee in missing:
                continue
            if isinstance(callee, Subroutine):
                missing[callee] = self._text_of(callee)
                pending += self._needs_of([missing[callee]])[1]
            else:
                self._addresses[callee] = ctypes.cast(self._process[callee.name], ctypes.c_void_p).value or 0
        if missing:
            library = self._link(
                {callee.name: text for callee, text in missing.items()},
                {callee.name for callee in missing if callee.is_quick},
            )
            self._permanent.append(library)
            self._addresses |= {callee: library.address_of(callee.name) for callee in missing}

    def _link(self, texts: dict[str, Text], optimised: set[str]) -> Library:
        imported = [callee for callee in self._needs_of(texts.values())[1] if callee.name not in texts]
        self._provide(imported)
        builder = llvm.JITLibraryBuilder().add_current_process()
        for optimises in (False, True):
            if part := {name: text for name, text in texts.items() if (name in optimised) == optimises}:
                builder.add_object_img(self._object_code(self._module_text(part), optimises))
        for callee in imported:
            builder.import_symbol(callee.name, self._addresses[callee])
        for name in texts:
            builder.export_symbol(name)
        serial = next(self._serial)
        if not serial % _LIBRARIES_PER_LINKER:
            self._linker = llvm.create_lljit_compiler(use_jit_link=True)
        try:
            return Library(self._linker, builder.link(self._linker, f"library{serial}"))
        except RuntimeError as error:  # As where the system allows no executable memory.
            pass_on_interruption(error)
            raise Refusal(f"LLVM could not load it: {error}") from None

    def _module_text(self, texts: dict[str, Text]) -> str:
        inlined, called = self._needs_of(texts.values())
        declarations = [declaration(callee) for callee in called if callee.name not in texts]
        definitions = [text.definition() for text in texts.values()]
        return "".join([PREAMBLE, *declarations, *definitions, *(self._texts[each].inline_copy() for each in inlined)])

    def _object_code(self, source: str, optimises: bool) -> bytes:
        target = self._targets[optimises]
        # Each module has a context of its own, since a context keeps every constant that it has seen.
        with llvm.create_context() as context, llvm.parse_assembly(source, context) as module:
            module.triple, module.data_layout = target.triple, str(target.target_data)
            module.verify()
            if "alwaysinline" in source or optimises:
                # A pass builder leaks 1.5 KB, but one that is used again calls into memory that has been freed.
                with (
                    llvm.create_pipeline_tuning_options(0) as tuning,
                    llvm.create_pass_builder(target, tuning) as builder,
                ):
                    self._passes.run(module, builder)
            code: bytes = target.emit_object(module)
        return code


MACHINE = Machine()
# It is never freed. As Python shuts down, builtins and finalizers still use what it holds.
ctypes.pythonapi.Py_IncRef(ctypes.py_object(MACHINE))
