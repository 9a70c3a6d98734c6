"""Syntax of other languages, recognised from the tokens at the place of a syntax error.

Lua often makes something of the first token of a slip, and fails only later. So most rules also look back.
"""

from __future__ import annotations

import re
from itertools import dropwhile
from typing import TYPE_CHECKING

from moonlet.embed.hints.hint import Hint
from moonlet.embed.hints.sites import Site

if TYPE_CHECKING:
    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

_BLOCKS = "write 'if x then ... end', 'while x do ... end' or 'function f() ... end'"
_FUNCTION = "a function is written 'function name(a, b) ... end'"
_ELSEIF = "write 'elseif'"
_PCALL = "catch an error with 'local ok, result = pcall(f)'"

# Each is several tokens to Lua, or none at all.
_SYMBOLS = {
    "!=": "write '~=' for 'not equal'; Lua has no '!='",
    "<>": "write '~=' for 'not equal'; Lua has no '<>'",
    "&&": "write 'and'; Lua has no '&&'",
    "||": "write 'or'; Lua has no '||'",
    "===": "write '=='; Lua has no '==='",
    "**": "write '^' for a power; Lua has no '**'",
    "/*": "a long comment is written '--[[ ... ]]'",
    "++": "Lua has no '++'; write 'x = x + 1'",
    "=>": f"Lua has no '=>'; {_FUNCTION}, and 'at least' is '>='",
    "#!": "only a file may start with '#!'; remove that line",
    "```": "this is a Markdown code fence; give only the code within it",
    "`": "a string is written in quotes, not backticks; join values to it with '..'",
    "\xef\xbb\xbf": "this is a byte order mark; remove it, or read the file as 'utf-8-sig'",
    **{f"\xe2\x80{last}": "a string needs straight quotes" for last in "\x98\x99\x9c\x9d"},
    **{
        f"{operator}=": f"Lua has no '{operator}='; write 'x = x {operator} y'"
        for operator in ("+", "-", "*", "/", "//", "%", "^", "..", "&", "|", "<<", ">>")
    },
}
# Where one of these starts a statement, and a name follows.
_KEYWORDS = {
    **dict.fromkeys(("def", "fn", "func"), _FUNCTION),
    **dict.fromkeys(("let", "var", "const"), "declare a variable with 'local'"),
    **dict.fromkeys(("import", "from"), "load a module with 'local name = require(\"name\")'"),
    **dict.fromkeys(("throw", "raise"), "raise an error with 'error(message)'"),
    **dict.fromkeys(("except", "catch"), _PCALL),
}
_HEADER_STARTS, _HEADER_ENDS = ("if", "elseif", "while", "for"), ("then", "do")
_CLASS_OF_REGEX = r"""(?:[^\\]|\\[abfnrtvuxz0-9\\"'])*\\([dswDSW])"""
_DECREMENT = r"\w+--[; \t]*(?:end[ \t]*)?(?:[\r\n]|\Z)"


def slip_hint(source: str, place: Place, dialect: Dialect, charge: Charge | None) -> Hint | None:
    if place.culprit is not None:
        return None
    site = Site(source, place, dialect, charge)
    for rule in (_escape, _symbol, _comment, _operator, _continue, _keyword, _block, _table, _else_if):
        if advice := rule(site):
            return Hint(advice)
    return None


def _escape(site: Site) -> str | None:
    if site.problem == "invalid escape sequence" and (found := re.match(_CLASS_OF_REGEX, site.text_from(0))):
        return f"Lua has no '\\{found[1]}'; a pattern has '%{found[1]}', and a backslash is written '\\\\'"
    return None


def _symbol(site: Site) -> str | None:
    for text in map(site.text_from, (-1, 0) if site.is_glued(0) else (0,)):
        for symbol in (text[:3], text[:2], text[:1]):
            if symbol in _SYMBOLS:
                return _SYMBOLS[symbol]
    return None


def _comment(site: Site) -> str | None:
    """Where `//` or `#` can be an operator, the first word is its operand. Only a second word gives a comment away."""
    for index in (0, -1, -2, -3):
        if site[index] in ("//", "#") and (_starts_prose(site, index + 1) or (index == 0 and _is_stray_mark(site))):
            return f"a comment starts with '--', not '{site[index]}'"
    return None


def _starts_prose(site: Site, index: int) -> bool:
    if site.starts_line(index) or site.starts_line(index + 1):
        return False
    is_bad_operand = index == 0 and site[0].isidentifier() and not site.is_name(0)
    return (site.is_name(index) or is_bad_operand) and site.is_name(index + 1)


def _is_stray_mark(site: Site) -> bool:
    if site[0] == "#":
        return site.starts_statement(0) and (not site.is_glued(1) or site.starts_line(2))
    return site.starts_line(0) or not site.ends_value(-1)


def _operator(site: Site) -> str | None:
    if site[0] == "!" and (site.is_name(1) or site[1] in ("(", "!", "true", "false")) and not site.ends_value(-1):
        return "write 'not x'; Lua has no '!'"
    if site[0] == "?" and site.ends_value(-1) and not site.starts_line(0):
        return "Lua has no '?'; write 'c and a or b' to choose, 'a or b' for a default, or 'a and a.b'"
    if site[0] == "=" and _is_in_condition(site):
        return "compare with '=='; '=' only assigns"
    if site[0] == "=" and _follows_argument_name(site):
        return "Lua has no named arguments or defaults; give the values in order"
    if site.is_name(-1) and re.match(_DECREMENT, site.text_from(-1)):
        return "'--' starts a comment; write 'x = x - 1'"
    return None


def _is_in_condition(site: Site) -> bool:
    if site.expects("then", "do"):
        return _header_before(site, -1) in ("if", "elseif", "while")
    opening = site.enclosing_bracket(0)
    return site.expects(")") and opening is not None and site[opening - 1] in ("if", "elseif", "while", "until")


def _follows_argument_name(site: Site) -> bool:
    opening = site.enclosing_bracket(0)
    if opening is None or site[opening] != "(" or not site.is_name(-1) or site[-2] not in ("(", ","):
        return False
    return site.ends_value(opening - 1) or site[opening - 1] == "function"


def _header_before(site: Site, index: int) -> str | None:
    """The keyword on that token's line whose `then` or `do` has yet to come."""
    keywords = (site[each] for each in site.line_before(index) if site[each] in _HEADER_STARTS + _HEADER_ENDS)
    keyword = next(keywords, None)
    return keyword if keyword in _HEADER_STARTS else None


def _continue(site: Site) -> str | None:
    if site[-1] != "continue" or not site.starts_statement(-1) or site[-2] == "goto" or site[0] in ("=", ","):
        return None
    if site.dialect.version == "5.1":
        return "Lua has no 'continue'; put the rest of the loop's body in an 'if'"
    return "Lua has no 'continue'; write 'goto continue', and put '::continue::' at the end of the loop's body"


def _keyword(site: Site) -> str | None:
    if site[-1] in _KEYWORDS and site.starts_statement(-1) and site.is_name(0) and not site.starts_line(0):
        return f"Lua has no '{site[-1]}'; {_KEYWORDS[site[-1]]}"
    # These can pass for a call, with a condition in brackets, a table or a colon.
    for index in [*site.line_before(), site.enclosing_bracket(0) or 0]:
        word = index - 1 if site[index] == "{" else index
        if site[word] in ("elif", "elsif") and site.starts_statement(word) and site[word + 1] not in ("=", "."):
            return f"Lua has no '{site[word]}'; {_ELSEIF}"
        if (
            site[word] == "try"
            and site.starts_statement(word)
            and (site[word + 1] in (":", "{") or site.starts_line(word + 1))
        ):
            return f"Lua has no 'try'; {_PCALL}"
    return None


def _block(site: Site) -> str | None:
    if site[0] == "(" and site[-1] == "for":
        return "a loop is written 'for i = 1, n do ... end' or 'for key, value in pairs(t) do ... end'"
    opener = _block_opener(site)
    if site[opener] == "{":
        return f"a block has no braces; {_BLOCKS}"
    if site[opener] == ":" and site.starts_line(opener + 1):
        return f"a block does not start with ':'; {_BLOCKS}"
    return None


def _block_opener(site: Site) -> int:
    """The token that stands where a block should begin, or else one of no interest."""
    nothing = len(site.later)
    if site[0] in ("{", ":") and (site.expects("then", "do") or site[-1] == "else" or _ends_parameters(site)):
        return 0
    if _header_ends_later(site):
        return nothing
    # After a name or a bracket, a brace starts the argument of a call, and a colon a method.
    for index in site.outside_brackets():
        if site[index] in (*_HEADER_STARTS, *_HEADER_ENDS, "end", "function"):
            break
        follows_value = site.ends_value(index - 1) and site[index - 1] not in ("pairs", "ipairs")
        if site[index] in ("{", ":") and follows_value and _header_before(site, index - 1):
            return index
    return nothing


def _header_ends_later(site: Site) -> bool:
    """Then a brace is that of a table after all, as in `if check {1 2} then`."""
    keywords = (token.text for token in site.later if token.text in _HEADER_STARTS + _HEADER_ENDS)
    return next(keywords, None) in _HEADER_ENDS


def _ends_parameters(site: Site) -> bool:
    indices = site.outside_brackets()
    if site[-1] != ")" or next(indices, None) is None:
        return False
    before_name = dropwhile(lambda index: site.is_name(index) or site[index] in (".", ":"), indices)
    return site[next(before_name, 0)] == "function"


def _table(site: Site) -> str | None:
    is_key = site[2] == "]" and site[3] == "="
    if site[0] == "[" and site[-1] in ("=", "(", ",", "return") and not is_key:
        return "a list is written in braces: {1, 2}"
    # After a name, Lua takes the colon for a method's, and fails at the value or just after it.
    colon = next((index for index in (0, -1, -2) if site[index] == ":"), None)
    if colon is None or site[colon - 2] not in ("{", ",", ";") or not site.ends_value(colon - 1):
        return None
    opening = site.enclosing_bracket(colon)
    # With no space after the colon, `{a:b}` may as well be a method that lacks its arguments.
    if opening is None or site[opening] != "{" or (colon == -2 and site.is_glued(-1)):
        return None
    return "a field is written {name = value} or {[\"any key\"] = value}, not with ':'"


def _else_if(site: Site) -> str | None:
    """An `else if` on one line is to blame for a missing `end` if it has none of its own, going by the indentation."""
    if not site.expects("end"):
        return None
    blocks: list[int] = []  # The index of each open block's keyword.
    for index, token in enumerate(site.earlier, -len(site.earlier)):
        if token.text in ("if", "do", "function"):
            blocks.append(index)
        elif token.text == "end" and blocks:
            opening = blocks.pop()
            is_else_if = site[opening] == "if" and site[opening - 1] == "else" and not site.starts_line(opening)
            if is_else_if and not _is_first_of_two_ends(site, index):
                return f"'else if' opens a second block, which needs its own 'end'; {_ELSEIF}"
    return None


def _is_first_of_two_ends(site: Site, index: int) -> bool:
    """The second is on its line, or is indented no less."""
    if site[index + 1] != "end":
        return False
    are_on_own_lines = site.starts_line(index) and site.starts_line(index + 1)
    return not are_on_own_lines or site.indentation(index + 1) >= site.indentation(index)
