"""A small Lua function that is compiled to a certain operation, and the arguments that take each path through it."""

from dataclasses import dataclass, field

from jit.subjects import FUNCTION, Subject, lua_prints

from moonlet.jit.operations import Operation


def each_of(text):
    return tuple(arguments.strip() for arguments in text.split(";")) if text else ()


@dataclass(frozen=True)
class Case:
    """`body` is that of a function of `a, b, c`, or of `...`. Semicolons separate the argument lists of calls.

    - `inline`: the operation completes without calling a helper.
    - `helped`: it completes by calling one.
    - `fails`: by an exception's class or a helper's name, the calls that deoptimise for that reason.
    - `warm`: the calls that give the feedback, if they are not just those that complete.
    """

    operation: Operation
    body: str
    inline: str = ""
    fails: dict = field(default_factory=dict)
    helped: str = ""
    warm: str = ""
    setup: str = ""
    tier: str = FUNCTION
    is_metered: bool = False
    version: str = "5.3"

    def __str__(self):
        return f"{self.operation.name} in {self.version}: {self.body} after {self.warm or self.inline or self.helped}"

    def completing(self):
        return each_of(self.inline) + each_of(self.helped)

    def is_helped(self, arguments):
        return arguments in each_of(self.helped)

    def failing(self):
        return [(cause, arguments) for cause, calls in self.fails.items() for arguments in each_of(calls)]

    def _warm_up(self):
        return (each_of(self.warm) or self.completing()) * 2

    def warmed_up(self, calls, is_metered=False):
        subject = Subject(
            self.body,
            self.setup,
            self.tier,
            self._warm_up() + calls,
            is_metered or self.is_metered,
            version=self.version,
        )
        for arguments in self._warm_up():
            subject.call(arguments)
        return subject

    def lua_prints(self, calls, swept=None):
        return lua_prints(self.body, self.setup, self.tier, self._warm_up() + calls, swept, self.version)
