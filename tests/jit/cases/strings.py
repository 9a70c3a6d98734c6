from jit.cases.case import Case

from moonlet.jit import operations as ops

CASES = [
    Case(ops.STRING_LENGTH, "return #a, string.len(a)", "'moon'; ''"),
    Case(ops.TO_TEXT, "return a .. b", "'a', 'b'", {"to_text": "'a', {}; nil, 'b'"}, helped="1.5, 'b'; 'a', 2"),
    Case(ops.JOIN, "return a .. b", "'a', 'b'", {TypeError: "'a', 1; 1, 2; {}, 'b'"}),
    Case(ops.JOIN, "return a .. '-' .. b", "'a', 'b'", {TypeError: "'a', 1; 1.5, 'b'"}),
    Case(ops.JOIN, "return a .. b .. '!'", "'a', 'b'", {TypeError: "1, 2"}),
    Case(ops.JOIN, "return '<' .. a .. b .. '>'", "'a', 'b'", {TypeError: "'a', 2"}),
    Case(ops.JOIN, "return type(a) .. '!'", "1"),
    Case(ops.JOIN, "return a .. b", "'a', 1; 'b', -2"),
    Case(ops.JOIN, "return a .. #b", "'a', 'xy'"),
    Case(ops.JOIN, "return tostring(a)", "7; -7"),
    Case(ops.BYTE_AT, "return (string.byte(a, b, b))", "'moan', 1; 'moan', 4", {IndexError: "'moan', 5"}),
    Case(
        ops.BYTE_AT,
        "return (string.byte(a, b))",
        "'moan', 1; 'moan', 4",
        {TypeError: "'moan', 2.0", IndexError: "'moan', 5; 'moan', math.maxinteger"},
    ),
    Case(
        ops.SUBSTRING,
        "return a:sub(b, c)",
        "'moonlet', 2, 4; 'moon', 1, 9; 'moon', 3, 0",
        {TypeError: "'moon', 2.0, 3"},
    ),
    Case(ops.SLICE, "return a:sub(b)", "'moon', 1; 'moon', 2; 'moon', 0; 'moon', -1; 'moon', -9; 'moon', 9"),
    Case(ops.SLICE, "return a:sub(2), a:sub(1), a:sub(0), a:sub(-2), a:sub(2, -2), a:sub(1, 0)", "'moon'; ''"),
    Case(ops.SLICE, "return a:sub(-3, b)", "'moon', 3; 'mo', 0; 'moon', 1; 'moon', -1; 'moon', -2; 'moon', -9"),
    *[
        Case(ops.HAS_TYPE_NAME, f"return type(a) == '{name}'", "1; 1.5; nil; 'x'; {}; echo; print; true; userdata()")
        for name in ops.TESTED_TYPE_NAMES
    ],
    Case(ops.TYPE_NAME, "return type(a)", "1; nil; 'x'; {}; echo; true; userdata()"),
]
