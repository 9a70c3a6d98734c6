"""Resumable natives that a snapshot can save while they wait for a call.

Python cannot save a generator. So one is saved as a name and some arguments, and restored by calling it again and
running it up to the `yield` at which it waited. That request is not carried out, since its call is under way.

- A `restartable` one keeps all its progress in its parameters. Called with the values that they have at a `yield`, it
  must go straight to that `yield`. This suits a loop. Keyword-only parameters are not saved.
- A `replayed` one is plain code with any number of `yield`s. It is saved with the answers that it has had, and is given
  them again. So up to its last `yield` it may neither change the heap nor branch on it, except by way of a request
  such as `yield partial(raw_get, table, key)`.

The annotations say what is saved, and are checked when it is read. A class can be one if it has `saved` and `restored`.
The names, the parameters and the order of a replayed function's `yield`s are part of the snapshot format.
"""

from __future__ import annotations

from functools import wraps

from moonlet.runtime.signals import LibraryError, pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from types import CodeType
    from typing import Any, TypeAlias, TypeVar

    from moonlet.runtime.calls.resumable import Resumable
    from moonlet.runtime.values import Results

    Body = TypeVar("Body", bound=Callable[..., Resumable])

# As an annotation: an `int` that is not negative.
Count: TypeAlias = int


class Savable:
    """One that `needs_trust` reaches outside the state."""

    __slots__ = ("body", "is_replayed", "name", "needs_trust")

    def __init__(self, name: str, body: Callable[..., Resumable], is_replayed: bool, needs_trust: bool) -> None:
        self.name = name
        self.body = body
        self.is_replayed = is_replayed
        self.needs_trust = needs_trust
        assert name not in SAVABLE
        SAVABLE[name] = self


SAVABLE: dict[str, Savable] = {}
RESTARTABLE_BY_CODE: dict[CodeType, Savable] = {}


def restartable(name: str) -> Callable[[Body], Body]:
    def register(body: Body) -> Body:
        RESTARTABLE_BY_CODE[body.__code__] = Savable(name, body, is_replayed=False, needs_trust=False)
        return body

    return register


def replayed(name: str, needs_trust: bool = False) -> Callable[[Callable[..., Resumable]], Callable[..., Resumable]]:
    def register(body: Callable[..., Resumable]) -> Callable[..., Resumable]:
        savable = Savable(name, body, is_replayed=True, needs_trust=needs_trust)
        return wraps(body)(lambda *arguments: replay(savable, arguments, []))

    return register


def replay(savable: Savable, arguments: Sequence[Any], answers: list[Results], is_restored: bool = False) -> Resumable:
    """Run a replayed function. It is first given the `answers` that it has had before, and the new ones are added."""
    requests = savable.body(*arguments)
    try:
        request = next(requests)
        for answer in answers:
            request = requests.send(answer)
        while True:
            answers.append((yield request))
            request = requests.send(answers[-1])
    except StopIteration as finished:
        return finished.value
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        pass_on_interruption(error)
        if not is_restored:
            raise
        # Only the function knows what each of its answers must be.
        raise LibraryError(f"the snapshot had a bad record of '{savable.name}'") from None
