"""The functions of CPython and of the C library that native code calls. None of these names depends on the version."""

from __future__ import annotations

from moonlet.jit.native.low import ADDRESS, FLOAT, FREES, INTEGER, MOVES_SLOTS, NOTHING, OBJECT, Callee, Value

_FAILURE_BIT = 1 << 31


def has_failed(status: Value) -> Value:
    """For a function whose result is a C `int`, which is only the lower half of what is read."""
    return (status & _FAILURE_BIT).differs(0)


def is_nonzero(status: Value) -> Value:
    return (status & 2 * _FAILURE_BIT - 1).differs(0)


def _declare(name: str, result: str, *parameters: str, effects: int = 0) -> Callee:
    return Callee(name, result, parameters, effects)


# An object that one of these returns is a new reference, or null with an exception set.
new_float = _declare("PyFloat_FromDouble", OBJECT, FLOAT)
new_integer = _declare("PyLong_FromLongLong", OBJECT, INTEGER)
new_list = _declare("PyList_New", OBJECT, INTEGER)
new_tuple = _declare("PyTuple_New", OBJECT, INTEGER)
new_instance = _declare("PyType_GenericAlloc", OBJECT, ADDRESS, INTEGER)
copy_dict = _declare("PyDict_Copy", OBJECT, OBJECT)
substring = _declare("PyUnicode_Substring", OBJECT, OBJECT, INTEGER, INTEGER)
latin_string = _declare("PyUnicode_DecodeLatin1", OBJECT, ADDRESS, INTEGER, ADDRESS)
vectorcall = _declare("PyObject_Vectorcall", OBJECT, OBJECT, ADDRESS, INTEGER, OBJECT, effects=FREES)

append = _declare("PyList_Append", INTEGER, OBJECT, OBJECT, effects=MOVES_SLOTS)
set_item = _declare("PyDict_SetItem", INTEGER, OBJECT, OBJECT, OBJECT, effects=MOVES_SLOTS)
set_dict = _declare("PyObject_GenericSetDict", INTEGER, OBJECT, OBJECT, ADDRESS)
hash_of = _declare("PyObject_Hash", INTEGER, OBJECT)
compare_strings = _declare("PyUnicode_Compare", INTEGER, OBJECT, OBJECT)
release = _declare("Py_DecRef", NOTHING, OBJECT, effects=FREES)
# For what has just been made, and holds nothing that is not held elsewhere too.
release_new = _declare("Py_DecRef", NOTHING, OBJECT)
clear_exception = _declare("PyErr_Clear", NOTHING)
no_memory = _declare("PyErr_NoMemory", OBJECT)
is_container = _declare("PyObject_IS_GC", INTEGER, OBJECT)
track = _declare("PyObject_GC_Track", NOTHING, OBJECT)
disable_collector = _declare("PyGC_Disable", INTEGER)
enable_collector = _declare("PyGC_Enable", INTEGER)
allocate = _declare("PyMem_Malloc", ADDRESS, INTEGER)
free = _declare("PyMem_Free", NOTHING, ADDRESS)

copy_bytes = _declare("memcpy", ADDRESS, ADDRESS, ADDRESS, INTEGER)
thread_value = _declare("pthread_getspecific", ADDRESS, INTEGER)
power = _declare("pow", FLOAT, FLOAT, FLOAT)
remainder = _declare("fmod", FLOAT, FLOAT, FLOAT)
# By the names that they have in Python's `math`, which calls the same code.
FLOAT_FUNCTIONS = {
    name: _declare(name, FLOAT, FLOAT)
    for name in ("exp", "log", "log10", "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh")
}
