"""Breaks each code template in several ways, and checks that a test notices: `python tests/jit/mutate_templates.py`.

Names of operations, or of functions in templates.py, restrict the run to those. No file is changed.
"""

import ast
import re
import signal
import sys
from collections import Counter
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from unittest.mock import patch

sys.path.insert(0, str(Path(__file__).parents[1]))

from jit import test_operations
from jit.cases import CASES
from jit.test_every_operation_has_cases import EFFECT_TESTS

from moonlet.jit import operations as ops
from moonlet.jit import types
from moonlet.jit.python import support, templates
from moonlet.runtime.signals import GuardFailed

_COMMUTES = "The operator commutes."
# Mutants that no test can tell from the template, and why.
EQUIVALENT = {
    "ADD: ([$0 + $1 -> $1 + $0])": "It commutes on numbers, and a sum of strings is rejected.",
    "MULTIPLY: ([$0 * $1 -> $1 * $0])": _COMMUTES,
    "BIT_AND: ([$0 & $1 -> $1 & $0])": _COMMUTES,
    "BIT_OR: ([$0 | $1 -> $1 | $0])": _COMMUTES,
    "BIT_XOR: ([$0 ^ $1 -> $1 ^ $0])": _COMMUTES,
    "EQUAL: ([#0 is #1 -> #1 is #0] and type(#0": _COMMUTES,
    "EQUAL: ([$0 == $1 -> $1 == $0])": _COMMUTES,
    "EQUAL_PRIMITIVE: ([$0 == $1 -> $1 == $0])": _COMMUTES,
    "SAME: ([$0 is $1 -> $1 is $0])": _COMMUTES,
    "SIGNED_ZERO: ly_rule($o, [#1, #2 -> #2, #1]))": _COMMUTES,
    "NEXT_INDEX: tuple else [#0 + #1 -> #1 + #0])": _COMMUTES,
    "LOOP_STARTS_OR_CONTINUES: <= #1 if #2 [> -> >=] 0 else #1 <": "A step of zero has been refused.",
    "TO_DOUBLE: = $0 if $r [> -> >=]": "No script can tell the greatest integer from its float.",
    "TO_DOUBLE: or $r [< -> <=] -": "The same for the least.",
    "TO_INT32: 1: $r = ($r [+ -> -] 0x80000000": "Adding 2^31 and subtracting it are the same modulo 2^32.",
    "TO_INT32: it_length() [> -> >=] 31: $r = ($": "A number that fits wraps to itself.",
    "_wrap: $r [> -> >=]": "The largest integer wraps to itself.",
    "_wrap: or $r [< -> <=]": "The smallest integer wraps to itself.",
    "_wrap: : $r = ($r [+ -> -]": "Adding 2^63 and subtracting it are the same modulo 2^64.",
    "_shift_right: ((#0 if #0 [>= -> >] 0 else #0 &": "Masking 0 gives 0.",
    "_shift_right: #0 if #0 >= [0 -> 1] else #0 &": "Masking 0 gives 0.",
    "_unpack: if len($r) [< -> <=]": "More nils do no harm.",
    "_clear: if #1 [> -> >=] len(#0.arra": "The key just past the array is never in the dict.",
    "_call: not (node.detail)": "It decides only whether operands, which have no effects, are fused into the call.",
}

_SWAPS = (
    *[("+", "-"), ("-", "+"), ("*", "+"), ("/", "*"), ("//", "/"), ("%", "//"), ("**", "*"), ("-=", "+=")],
    *[("&", "|"), ("|", "&"), ("^", "|"), ("<<", ">>"), (">>", "<<"), ("and", "or"), ("or", "and")],
    *[("<", "<="), ("<=", "<"), (">", ">="), (">=", ">"), ("==", "!="), ("!=", "==")],
    *[("is not", "is"), ("is(?! not)", "is not"), ("not in", "in")],
)
# A pattern in the text of a template, and what to put in its place.
_EDITS = (
    *[(f"(?<= ){old if old[0].isalpha() else re.escape(old)}(?= )", new) for old, new in _SWAPS],
    (r"(?<![$#\w.])\d+(?![\de])", lambda match: str(int(match[0]) + 1)),
    (r"([$#]\d)([^$#\n]*)([$#]\d)", lambda match: match[3] + match[2] + match[1]),
    (r"(?<!is )\bnot (?!in)|(?<=\()[-~]", ""),
    (r"\bassert ", "_ = "),
    (r"\bTRUE\b|\bFALSE\b", lambda match: "FALSE" if match[0] == "TRUE" else "TRUE"),
    (r"depth\.inner|depth\.deeper", "depth"),
    (r"\n *if [^\n]*: [^\n]*$", ""),
    (r"(?<=; )[^;\n{]* = [^;\n{]*(?=;|$)", "pass"),
)
_SECONDS_BEFORE_A_HANG = 10
_HAVE_NO_RESULT_BUT_ARE_EXPRESSIONS = (ops.BRANCH, ops.ITERATE_RANGE, ops.ITERATE_ENTRIES)


class Hang(BaseException):
    pass


def _is_expression(operation, text):
    return "$r" not in text and (operation.result or operation in _HAVE_NO_RESULT_BUT_ARE_EXPRESSIONS)


def _preceded_by(expression, operation, text):
    return f"({expression} or {text})" if _is_expression(operation, text) else f"{expression}\n{text}"


def _spoilt(operation, text):
    """Without its effect, or with a wrong result."""
    if not _is_expression(operation, text):
        return text + "\n$r = None" if "$r" in text else "pass"
    return f"(not {text})" if operation.result == types.CONDITION or operation is ops.BRANCH else f"({text}, ())[1]"


def _failure(cause):
    """A function that fails as a guard does: by a class in its caller's frame, or as a helper of the given name."""
    if isinstance(cause, str):
        names = {"GuardFailed": GuardFailed}
        exec(f"def {cause}(): raise GuardFailed", names)
        return names[cause]
    finished = (each for each in ())
    next(finished, None)
    return partial(finished.throw, cause)


def _rewriting(operation, rewrite, **names):
    original = templates._TEMPLATES[operation]

    def template(node):
        return rewrite(operation, original if isinstance(original, str) else original(node))

    return {operation: template}, names


def mutants_of_whole_templates():
    """Each is a name, its kind, the templates to replace, and any names that they need."""
    for operation in templates._TEMPLATES:
        yield f"{operation!r}: misspelt", "undeclared", *_rewriting(operation, partial(_preceded_by, "misspelt"))
        yield f"{operation!r}: spoilt", "wrong", *_rewriting(operation, _spoilt)
        for cause in operation.fails_by + operation.helpers:
            name = f"{operation!r}: always fails by {getattr(cause, '__name__', cause)}"
            yield name, "declared", *_rewriting(operation, partial(_preceded_by, "fail()"), fail=_failure(cause))


def _parts(tree):
    """Each function and each entry of the table: its name, its syntax, and the operations that it writes."""
    functions = {each.name: each for each in tree.body if type(each) is ast.FunctionDef}
    table = tree.body[-1].value

    def reached(syntax):
        called = {each.id for each in ast.walk(syntax) if type(each) is ast.Name and each.id in functions}
        return called.union(*(reached(functions[name]) for name in called))

    entries = {key.attr: value for key, value in zip(table.keys, table.values, strict=True)}
    for name, syntax in entries.items():
        yield name, syntax, [getattr(ops, name)]
    for name, syntax in functions.items():
        if users := [getattr(ops, key) for key, value in entries.items() if name in reached(value)]:
            yield name, syntax, users


def _changes(syntax):
    """Each is a description, a node of `syntax`, a field of that, and its new value."""
    docstring = ast.get_docstring(syntax, clean=False) if type(syntax) is ast.FunctionDef else None
    for node in ast.walk(syntax):
        if type(node) in (ast.If, ast.IfExp):
            negated = ast.copy_location(ast.UnaryOp(ast.Not(), node.test), node.test)
            yield f"not ({ast.unparse(node.test)})", node, "test", negated
        elif type(node) is ast.Constant and type(node.value) is str and node.value != docstring:
            text = node.value
            for pattern, replacement in _EDITS:
                for match in re.finditer(pattern, text):
                    new = replacement(match) if callable(replacement) else replacement
                    before, after = text[: match.start()], text[match.end() :]
                    if new != match[0]:
                        shown = f"{before[-12:]}[{match[0]} -> {new}]{after[:12]}"
                        yield " ".join(shown.split()), node, "value", before + new + after


def mutants_of_the_source():
    tree = ast.parse(Path(templates.__file__).read_text())
    for part, syntax, operations in _parts(tree):
        for description, node, field, value in list(_changes(syntax)):
            with patch.object(node, field, value):
                names = {}
                exec(compile(tree, "<mutant>", "exec"), names)
            yield f"{part}: {description}", "wrong", {each: names["_TEMPLATES"][each] for each in operations}, {}


def tests_of(operations):
    """The quickest come first."""
    cases = [case for case in CASES if case.operation in operations]
    completing = [case for case in cases if case.completing()]
    return [
        *[partial(test_operations.test_completes_without_deoptimisation, case) for case in completing],
        *[partial(test_operations.test_fails_as_declared, case) for case in cases if case.fails],
        *[test for test in EFFECT_TESTS if not set(operations).isdisjoint(test.operations)],
        *[partial(test_operations.test_takes_the_steps_that_the_interpreter_does, case) for case in cases],
        *[partial(test_operations.test_takes_every_kind_of_operand, case) for case in completing],
    ]


@contextmanager
def _stopping_hangs():
    def stop(*_):
        raise Hang

    signal.signal(signal.SIGVTALRM, stop)
    signal.setitimer(signal.ITIMER_VIRTUAL, _SECONDS_BEFORE_A_HANG)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)


def is_killed(replacements, names):
    with patch.dict(templates._TEMPLATES, replacements), patch.dict(support.NAMES, names):
        for test in tests_of(replacements):
            try:
                with _stopping_hangs():
                    test()
            except KeyboardInterrupt:
                raise
            except BaseException:
                return True
    return False


def main(parts):
    # A test that fails anyway would seem to kill everything.
    for test in tests_of(templates._TEMPLATES):
        test()
    kinds, verdicts = Counter(), Counter()
    for mutants in (mutants_of_whole_templates(), mutants_of_the_source()):
        for name, kind, replacements, names in mutants:
            if parts and name.partition(":")[0] not in parts:
                continue
            if is_killed(replacements, names):
                verdict = "killed but listed as equivalent" if name in EQUIVALENT else "killed"
            else:
                verdict = "equivalent" if name in EQUIVALENT else "survived"
            if verdict not in ("killed", "equivalent"):
                print(f"{verdict}: {name}", flush=True)
            kinds[kind] += 1
            verdicts[verdict] += 1
    print(f"{len(templates._TEMPLATES)} templates, {kinds.total()} mutants: {dict(kinds)}, {dict(verdicts)}")
    return not verdicts or bool(verdicts.keys() - {"killed", "equivalent"})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
