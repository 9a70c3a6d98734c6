"""Random Lua source that reaches the corners of code generation. It is meant to be compiled, not run."""

import random

NAMES = ["a", "b", "c", "d", "self", "print", "_ENV"]
LITERALS = [
    "nil", "true", "false", "0", "1", "2", "64", "0.0", "1.0", "2.5", "1e308", "0x7fffffffffffffff", "0x.8p1",
    "9223372036854775808", "'a'", '"1"', "'\\n\\065\\x41\\u{20AC}\\z \n '", "[==[\nlong]]\r\n]==]", f"'{'x' * 41}'",
]  # fmt: skip
BINARY = "+ - * / // % ^ .. .. & | ~ << >> == ~= < <= > >= and and and or or or".split()  # noqa: SIM905
SPACES = [" "] * 12 + ["\n", "\n", "\r\n", "\t", " --[[\n]] ", " -- note\n"]


def random_source(seed):
    writer = _Writer(random.Random(seed))
    # Past 256 constants, operands no longer fit in an instruction.
    filler = "local _ = {" + ",".join(map(str, range(100, 350))) + "}" if seed % 5 == 0 else ""
    words = f"{filler} local a , b {writer.block(3)}".split(" ")
    return "".join(word + (" " if "\\" in word or word == "\n" else writer.random.choice(SPACES)) for word in words)


class _Writer:
    def __init__(self, generator):
        self.random = generator
        self.labels = []
        self.label_count = 0
        self.in_loop = False

    def fill(self, templates, depth):
        """One of the templates, with each capital letter replaced by the construct that it stands for."""
        constructs = {
            "N": lambda: self.random.choice(NAMES),
            "K": lambda: self.random.choice(LITERALS),
            "O": lambda: self.random.choice(BINARY),
            "E": lambda: self.expression(depth - 1),
            "L": lambda: self.several(self.expression, depth - 1),
            "P": lambda: self.fill(["N", "N", "( E )", "V", "C"] if depth > 0 else ["N"], depth - 1),
            "V": lambda: self.variable(depth - 1),
            "W": lambda: self.several(self.variable, depth - 1),
            "C": lambda: self.fill(["P ( )", "P ( L )", "P : N ( L )", "P 's'", "P T"], depth - 1),
            "T": lambda: self.fill(["{ }", "{ L }", "{ N = E ; L , }", "{ L , [ E ] = E , N }"], depth - 1),
            "B": lambda: self.block(depth - 1),
            "R": lambda: self.loop_body(depth - 1),
            "F": lambda: self.function_body(depth - 1),
            "J": self.jump,
        }
        words = self.random.choice(templates).split()
        return " ".join(constructs[word]() if word in constructs else word for word in words)

    def several(self, construct, depth):
        return " , ".join(construct(depth) for _ in range(self.random.randint(1, 3)))

    def variable(self, depth):
        return self.fill(["N", "N", "P . N", "P [ E ]", "N [ N ]"] if depth > 0 else ["N", "N [ N ]"], depth)

    def expression(self, depth):
        leaves = ["N", "N", "K", "K", "K O K", "..."]
        branches = ["E O E"] * 6 + ["( E )", "( E O E )", "not E", "not ( E )", "- E", "~ E", "# E", "V", "C", "T"]
        return self.fill([*leaves, *branches, "function F"] if depth > 0 else leaves, depth)

    def statement(self, depth):
        simple = ["local N", "local N , N", "local N = L", "local N , N , N = L", "; V = E", "; W = L", "; C", "J"]
        compound = [
            "do B end", "if E then B end", "if E then B elseif E then B else B end", "if E then J end",
            "if E then J ; B else B end", "while E do R end", "repeat R until E", "for N = E , E do R end",
            "for N = E , E , E do R end", "for N , N in L do R end", "function N . N : N F", "function N F",
            "local function N F",
        ]  # fmt: skip
        return self.fill(simple + compound, depth + 1) if depth > 0 else self.fill(simple, 3)

    def jump(self):
        return self.random.choice([f"goto {label}" for label in self.labels] + ["break" if self.in_loop else ";"] * 2)

    def block(self, depth):
        self.label_count += 1
        label = f"label{self.label_count}"
        self.labels.append(label)
        statements = [self.statement(depth - 1) for _ in range(self.random.randint(0, 4))]
        self.labels.pop()
        if self.random.random() < 0.4:
            return " ".join([*statements, f":: {label} ::"])
        ending = self.fill(["", "", "", "return", "return L ;", "return C"], 2)
        return " ".join([f":: {label} ::", *statements, ending])

    def loop_body(self, depth):
        outer, self.in_loop = self.in_loop, True
        body = self.block(depth)
        self.in_loop = outer
        return body

    def function_body(self, depth):
        outer = self.labels, self.in_loop
        self.labels, self.in_loop = [], False
        body = self.fill(["( ... ) B end", "( N , N , ... ) B end"], depth)
        self.labels, self.in_loop = outer
        return body
