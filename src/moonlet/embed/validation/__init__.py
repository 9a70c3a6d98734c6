"""Values cross as their annotations say, and pydantic does the checking.

A table can be a list or a record, and has no place for nil. So an annotation gives a *shape* (shapes.py), by which a
table is read into lists and dicts (reading.py). Pydantic makes objects of those, or its errors become one message
(mismatches.py). Results go back as plain data (results.py).
"""

try:
    import pydantic  # noqa: F401
except ModuleNotFoundError as error:
    advice = 'run pip install ".[typed]" in a checkout of Moonlet'
    raise ModuleNotFoundError(
        f"typed(), to_python(kind) and definitions() need pydantic: {advice}", name=error.name
    ) from None
