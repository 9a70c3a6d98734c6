"""Syntax of other languages, recognised from the tokens at the place of a syntax error."""

from __future__ import annotations

from itertools import takewhile
from typing import TYPE_CHECKING

from moonlet.compiler.lexer import EOF, KEYWORDS
from moonlet.compiler.places import Token, scan
from moonlet.embed.hints.hint import Hint

if TYPE_CHECKING:
    from collections.abc import Iterator

    from moonlet.bytecode.errors import Place
    from moonlet.bytecode.metering import Charge
    from moonlet.dialects import Dialect

_TOKENS_AHEAD = 64
_NOTHING = Token("", 0, 0, True)

_COMMENT = "a comment starts with '--'"
_BRACES = "a block has no braces: write 'if x then ... end', 'while x do ... end' or 'function f() ... end'"
_FUNCTION = "a function is written 'function name(a, b) ... end'"
_LOCAL = "declare a variable with 'local'"
_ELSEIF = "write 'elseif'"
_PCALL = "Lua has no 'try' or 'catch'; use 'local ok, result = pcall(f)'"
_REQUIRE = "load a module with 'local name = require(\"name\")'"
_LENGTH_OF_LINE = 200

# Where the error is at the first character of these.
_SYMBOLS = {
    "!=": "write '~=' for 'not equal'; Lua has no '!='",
    "&&": "write 'and'; Lua has no '&&'",
    "||": "write 'or'; Lua has no '||'",
    "===": "write '=='; Lua has no '==='",
    "**": "write '^' for a power; Lua has no '**'",
    "/*": "a long comment is written '--[[ ... ]]'",
    "++": "Lua has no '++'; write 'x = x + 1'",
    "=>": f"Lua has no '=>'; {_FUNCTION}, and 'at least' is '>='",
    "```": "this is a Markdown code fence; give only the code within it",
}
_UPDATES = ("+", "-", "*", "/", "//", "%", "^", "..", "&", "|", "<<", ">>")
# Where one of these starts a statement, and a name follows.
_DECLARATIONS = {
    **dict.fromkeys(("def", "fn", "func"), _FUNCTION),
    **dict.fromkeys(("let", "var", "const"), _LOCAL),
    **dict.fromkeys(("import", "from"), _REQUIRE),
    **dict.fromkeys(("throw", "raise"), "raise an error with 'error(message)'"),
}
_VALUE_ENDS = (")", "]", "}", "<string>", "<number>", "nil", "true", "false", "...")
_BEFORE_STATEMENTS = ("", ";", "then", "do", "else", "end", "repeat", "break", "::", *_VALUE_ENDS)
_OPENINGS, _CLOSINGS = ("(", "[", "{"), (")", "]", "}")


def _is_name(text: str) -> bool:
    return text.isascii() and text.isidentifier() and text not in KEYWORDS


class _Site:
    """The tokens round an error. `site[0]` is the text of the one that the message names, and `site[-1]` before it."""

    def __init__(self, source: str, place: Place, dialect: Dialect, charge: Charge | None) -> None:
        self.source, self.dialect = source, dialect
        self.problem = place.problem
        self.earlier: list[Token] = []
        self.later: list[Token] = []
        for token in scan(source, place.context, charge):
            (self.earlier if token.end <= place.offset else self.later).append(token)
            if len(self.later) == _TOKENS_AHEAD:
                break
        self.later.append(Token(EOF, len(source), len(source), True))

    def __getitem__(self, index: int) -> str:
        return self.token(index).text

    def token(self, index: int) -> Token:
        tokens = self.earlier if index < 0 else self.later
        return tokens[index] if -len(tokens) <= index < len(tokens) else _NOTHING

    def spells(self, symbol: str) -> bool:
        """Whether the token is a part of `symbol`, which is several tokens to Lua."""
        firsts = (self.token(-1), self.token(0)) if self.token(-1).end == self.token(0).start else (self.token(0),)
        return any(self.source.startswith(symbol, token.start) for token in firsts if token.text)

    def expects(self, *texts: str) -> bool:
        return self.problem.startswith(tuple(f"'{text}' expected" for text in texts))

    def ends_value(self, index: int) -> bool:
        return self[index] in _VALUE_ENDS or _is_name(self[index])

    def starts_statement(self, index: int) -> bool:
        return self[index - 1] in _BEFORE_STATEMENTS or _is_name(self[index - 1])

    def outside_brackets(self, start: int = -1) -> Iterator[int]:
        """Indices from `start` backwards, without what is within closed brackets. Openings are among them."""
        depth = 0
        for index in range(start, -len(self.earlier) - 1, -1):
            depth += self[index] in _CLOSINGS
            if depth and self[index] in _OPENINGS:
                depth -= 1
            if not depth:
                yield index

    def line_before(self, start: int = -1) -> Iterator[int]:
        """The same, as far as the first token of that line."""
        for index in self.outside_brackets(start):
            yield index
            if self.token(index).starts_line:
                return


def slip_hint(source: str, place: Place, dialect: Dialect, charge: Charge | None) -> Hint | None:
    site = _Site(source, place, dialect, charge)
    if place.culprit is not None or site.token(0).start != place.offset:
        return None
    for rule in (_prose, _comment, _operator, _statement, _block, _table, _missing_end):
        if advice := rule(site):
            return Hint(advice)
    return None


def _prose(site: _Site) -> str | None:
    if site.token(0).start == 0 and site.spells("\xef\xbb\xbf"):
        return "the source starts with a byte order mark; remove it"
    if any(site.spells(f"\xe2\x80{last}") for last in "\x98\x99\x9c\x9d"):
        return "a string needs straight quotes"
    if site[0] == "`" and not site.spells("```"):
        return "a string is written in quotes, not backticks; join values to it with '..'"
    return None


def _comment(site: _Site) -> str | None:
    if site.spells("//") and site[0] in ("//", "/") and site.token(0).starts_line:
        return f"{_COMMENT}, not '//'"
    if site[0] == "#" and site.spells("#!"):
        return "only a file may start with '#!'; remove that line"
    if site[0] == "#" and site.starts_statement(0) and (site.token(0).starts_line or not site.spells(f"#{site[1]}")):
        return f"{_COMMENT}, not '#'"
    if site.spells("//") and site[0] in ("//", "/") and not site.ends_value(-1):
        return f"{_COMMENT}, not '//'"
    # After a value, `//` divides by the first word. A second word shows that it was not meant to.
    words = [*takewhile(lambda index: site[index].isidentifier() or site[index] == "<number>", site.line_before())]
    before = -len(words) - 1
    if words and site[before] == "//" and _is_name(site[-1]):
        if len(words) > 1 and _is_name(site[-2]) and (site.token(0).starts_line or site[0].isidentifier()):
            return f"{_COMMENT}, not '//'"
    if site[-1] == "//" and site[0] in KEYWORDS and site[1].isidentifier() and not site.token(1).starts_line:
        return f"{_COMMENT}, not '//'"
    if site[0] in ("//", "/") and site.spells("//"):  # A version without the operator.
        first = 1 if site[0] == "//" else 2
        if _is_name(site[first]) and _is_name(site[first + 1]) and not site.token(first + 1).starts_line:
            return f"{_COMMENT}, not '//'"
    return None


def _operator(site: _Site) -> str | None:
    for symbol, advice in _SYMBOLS.items():
        if site.spells(symbol):
            return advice
    for operator in _UPDATES:
        if site.spells(f"{operator}=") and not site.spells(f"{operator}=="):
            return f"Lua has no '{operator}='; write 'x = x {operator} y'"
    if site[0] == "!" and (_is_name(site[1]) or site[1] in ("(", "!")) and not site.ends_value(-1):
        return "write 'not x'; Lua has no '!'"
    if site[0] == "?" and site.ends_value(-1) and not site.token(0).starts_line:
        return "Lua has no '?'; write 'c and a or b' to choose, 'a or b' for a default, or 'a and a.b'"
    if site[0] == "=" and _is_in_condition(site):
        return "compare with '=='; '=' only assigns"
    if _is_name(site[-1]) and site.starts_statement(-1) and _is_decrement(site.source, site.token(-1).end):
        return "'--' starts a comment; write 'x = x - 1'"
    return None


def _is_decrement(source: str, start: int) -> bool:
    rest = source[start : start + _LENGTH_OF_LINE]
    return rest.startswith("--") and rest.splitlines()[0].rstrip("; \t") in ("--", "-- end")


def _is_in_condition(site: _Site) -> bool:
    if site.expects("then", "do"):
        # If the condition's line has ended, then it is the keyword that is missing.
        return any(site[index] in ("if", "elseif", "while") for index in site.line_before()) and not any(
            site.ends_value(index) and site.ends_value(index - 1) and _is_name(site[index])
            for index in site.line_before()
            if not site.token(index).starts_line
        )
    opening = next((index for index in site.line_before() if site[index] == "("), None)
    return site.expects(")") and opening is not None and site[opening - 1] in ("if", "elseif", "while", "until")


def _statement(site: _Site) -> str | None:
    """Lua takes a foreign keyword for a name, and so fails at what comes after it."""
    if site[-1] == "continue" and site.starts_statement(-1) and site[-2] != "goto" and site[0] not in ("=", ","):
        if site.dialect.version == "5.1":
            return "Lua has no 'continue'; put the rest of the loop's body in an 'if'"
        return "Lua has no 'continue'; write 'goto continue', and put '::continue::' at the end of the loop's body"
    if site[-1] in _DECLARATIONS and site.starts_statement(-1) and not site.token(0).starts_line:
        if _is_name(site[0]) or (site[-1] == "throw" and site[0] == "<string>"):
            return f"Lua has no '{site[-1]}'; {_DECLARATIONS[site[-1]]}"
    if site[-1] == "try" and site.starts_statement(-1) and site.token(0).starts_line:
        return _PCALL
    # These can pass for a call, with a condition in brackets, a table or a colon.
    for index in site.line_before():
        if site[index] in ("elif", "elsif") and site.starts_statement(index) and site[index + 1] not in ("=", "."):
            return f"Lua has no '{site[index]}'; {_ELSEIF}"
        if site[index] == "try" and site.starts_statement(index) and site[index + 1] == ":":
            return _PCALL
    return None


def _block(site: _Site) -> str | None:
    if site[0] == "(" and site[-1] == "for":
        return "a loop is written 'for i = 1, n do ... end' or 'for key, value in pairs(t) do ... end'"
    if site[0] == "{" and (site.expects("then", "do") or site[-1] in ("else", "do", "then") or _ends_parameters(site)):
        return _BRACES
    # After a name or a bracket, a brace starts the argument of a call, and a colon a method.
    for index in site.outside_brackets():
        if site[index] in ("then", "do", "end", "function", "else", "repeat", "until"):
            break
        is_in_header = site[index] in ("{", ":") and site.ends_value(index - 1) and _is_in_header(site, index - 1)
        if is_in_header and site[index] == ":" and site.token(index + 1).starts_line:
            return "a block starts with 'then' or 'do', not ':', and needs an 'end'"
        if is_in_header and site[index] == "{" and not _header_ends_later(site):
            return _BRACES
    if site[0] == ":" and site.token(1).starts_line:
        if site.expects("then", "do") or site[-1] == "else" or _ends_parameters(site):
            return "a block does not start with ':'; write 'if x then ... end', 'while x do ... end' and so on"
    return None


def _ends_parameters(site: _Site) -> bool:
    if site[-1] != ")":
        return False
    heading = takewhile(lambda text: text != "function", (site[index] for index in site.outside_brackets()))
    texts = [*takewhile(lambda text: text in ("(", ".", ":") or _is_name(text), heading)]
    return texts.count("(") == 1 and any(
        site[index] == "function" for index, _ in zip(site.outside_brackets(), range(len(texts) + 1), strict=False)
    )


def _is_in_header(site: _Site, start: int) -> bool:
    """Whether that token is between `if`, `while` or `for` and its `then` or `do`, on one line."""
    for index in site.line_before(start):
        if site[index] in ("if", "elseif", "while", "for", "then", "do"):
            return site[index] not in ("then", "do")
    return False


def _header_ends_later(site: _Site) -> bool:
    """Then the brace is that of a table after all, as in `for k in pairs {1 2} do`."""
    texts = (token.text for token in site.later if token.text in ("then", "do", "if", "while", "for"))
    return next(texts, None) in ("then", "do")


def _table(site: _Site) -> str | None:
    if site[0] == "[" and site.problem == "unexpected symbol" and not site.starts_statement(0):
        return "a list is written in braces: {1, 2}"
    field = "a field is written {name = value} or {[\"any key\"] = value}, not with ':'"
    # After a name, Lua takes the colon for a method's, and fails at the value or just after it.
    colon = next((index for index in (0, -1, -2) if site[index] == ":"), None)
    if colon is None or site[colon - 2] not in ("{", ",", ";"):
        return None
    is_key = _is_name(site[colon - 1]) or site[colon - 1] in ("<string>", "<number>")
    opening = next((site[index] for index in site.outside_brackets(colon - 1) if site[index] in _OPENINGS), None)
    # With no space after the colon, `{a:b}` may as well be a method that lacks its arguments.
    is_method = colon == -2 and site.token(-2).end == site.token(-1).start
    return field if is_key and opening == "{" and not is_method else None


def _missing_end(site: _Site) -> str | None:
    """An `else if` on one line is to blame if it has no `end` of its own, going by the indentation."""
    if not site.expects("end"):
        return None
    blocks: list[int] = []  # The index of each open block's keyword.
    for index in range(-len(site.earlier), 0):
        if site[index] in ("if", "do", "function"):
            blocks.append(index)
        elif site[index] == "end" and blocks:
            opening = blocks.pop()
            is_else_if = site[opening] == "if" and site[opening - 1] == "else" and not site.token(opening).starts_line
            if is_else_if and not _is_followed_by_own_end(site, index):
                return f"'else if' opens a second block, which needs its own 'end'; {_ELSEIF}"
    return None


def _is_followed_by_own_end(site: _Site, index: int) -> bool:
    """Whether the `end` at `index` is one of a pair: the next is on its line, or is indented no less."""
    if site[index + 1] != "end":
        return False
    first, second = site.token(index), site.token(index + 1)
    return not second.starts_line or not first.starts_line or _indentation(site, second) >= _indentation(site, first)


def _indentation(site: _Site, token: Token) -> int:
    before = site.source[max(token.start - _LENGTH_OF_LINE, 0) : token.start]
    return len(before) - len(before.rstrip(" \t"))
