"""How far down its thread's C stack native code may go."""

from __future__ import annotations

import ctypes
from _thread import _local

_MOST_USED, _LEAST_LEFT, _LEAST_FOR_LLVM = 4 << 20, 128 << 10, 512 << 10
_ATTRIBUTES_SIZE = 256  # Ample for a `pthread_attr_t`.

_of_thread = _local()
_threads = ctypes.PyDLL(None)
_threads.pthread_self.restype = ctypes.c_void_p


def _new_key() -> int:
    key = ctypes.c_uint()
    if _threads.pthread_key_create(ctypes.byref(key), None):
        raise MemoryError
    return key.value


# Under this key each thread has its floor, or 0 until `note_floor` has run in it.
KEY = _new_key()


def _bounds() -> tuple[int, int]:
    """The lowest address of this thread's stack, and its size. The size is 0 if the system will not say."""
    if not hasattr(_of_thread, "bounds"):
        _of_thread.bounds = _ask_for_bounds()
    bounds: tuple[int, int] = _of_thread.bounds
    return bounds


def _ask_for_bounds() -> tuple[int, int]:
    attributes, low, size = ctypes.create_string_buffer(_ATTRIBUTES_SIZE), ctypes.c_void_p(), ctypes.c_size_t()
    if not _threads.pthread_getattr_np(ctypes.c_void_p(_threads.pthread_self()), attributes):
        _threads.pthread_attr_getstack(attributes, ctypes.byref(low), ctypes.byref(size))
        _threads.pthread_attr_destroy(attributes)
    return low.value or 0, size.value


def has_room_to_compile() -> bool:
    return not 0 < _bounds()[1] < _LEAST_FOR_LLVM


def note_floor() -> None:
    """Half of the stack, or all of a small one, is left for the Python code that native code calls."""
    low, size = _bounds()
    floor = low + max(size - min(size // 2, _MOST_USED), _LEAST_LEFT) if size else 2**63
    _threads.pthread_setspecific(KEY, ctypes.c_void_p(floor))
