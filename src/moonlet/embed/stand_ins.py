"""What goes into Lua in place of a wrapper, or of an object that has a conversion."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from moonlet.embed.wrappers import Styled
from moonlet.stdlib.modules.markers import NULL

if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.embed.objects import Guests

    # By an object's id and its style: the object, so that the id stays its own, and its stand-in.
    Made = dict[tuple[int, bool, object], tuple[Any, Any]]

CONTAINERS = (dict, list, tuple)
_SAME_IN_EVERY_STYLE = frozenset({bool, int, float, str, bytes})


class ExactList(list[Any]):
    """Its table is marked as a list."""


class ExactDict(dict[Any, Any]):
    """Its table is marked as a dict."""


class StandIns:
    """A container's stand-in is shallow: it passes the style on by wrapping the members. So nothing here recurses."""

    def __init__(self, guests: Guests) -> None:
        self._guests = guests
        self.conversions: dict[type, Callable[[Any], object]] = {}

    def is_claimed(self, kind: type) -> bool:
        """Whether the host has said how instances cross."""
        return self._guests.is_exposed(kind) or self.conversion_for(kind) is not None

    def conversion_for(self, kind: type) -> Callable[[Any], object] | None:
        """That of the nearest base, unless a nearer one is exposed."""
        if self.conversions and kind not in _SAME_IN_EVERY_STYLE:
            for base in kind.__mro__:
                if base in self.conversions:
                    return self.conversions[base]
                if base in self._guests.classes:
                    break
        return None

    def of(self, value: Any, made: Made) -> Any:
        """An object has one in each copy, so that shared references and cycles are kept."""
        if type(value) is not Styled and self.conversion_for(type(value)) is None:
            return value
        style = value if type(value) is Styled else Styled(value)
        key = id(style.value), style.is_exact, style.simplify
        if key not in made:
            made[key] = style.value, self._make(style)
        return made[key][1]

    def _make(self, style: Styled) -> Any:
        value, is_exact, simplify = style.value, style.is_exact, style.simplify
        applied: list[Callable[[Any], object]] = []
        while True:
            if type(value) is Styled:
                value, is_exact, simplify = value.value, is_exact or value.is_exact, simplify or value.simplify
            elif (convert := self.conversion_for(type(value))) is not None and convert not in applied:
                applied.append(convert)
                value = convert(value)
            elif self._guests.is_exposed(type(value)):
                return value
            elif simplify is not None and (simpler := simplify(value, self.is_claimed)) is not value:
                value = simpler
            else:
                break
        if value is None:
            return NULL if is_exact else None
        if not isinstance(value, CONTAINERS) or (simplify is None and not is_exact):
            return value

        def styled(member: Any) -> Any:
            return member if type(member) in _SAME_IN_EVERY_STYLE else Styled(member, is_exact, simplify)

        if isinstance(value, dict):
            return (ExactDict if is_exact else dict)(zip(map(styled, value), map(styled, value.values()), strict=True))
        return (ExactList if is_exact else list)(map(styled, value))
