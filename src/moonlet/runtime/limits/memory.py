"""The account from which a state pays for what it allocates."""

from __future__ import annotations

from moonlet.runtime.limits.sizes import STRING_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from moonlet.runtime.limits.meter import Meter

# The meter must hear of anything larger, which may be a string that takes long to compare.
LARGE_ALLOCATION = 1 << 16


class Memory:
    """`credit` is the bytes that may be allocated before the collector next looks. Fast paths take from it directly.

    `on_overdraft(size)` is the collector's: it ends the call if the live data and `size` more pass the limit.
    """

    __slots__ = ("_meter", "credit", "is_counting", "on_overdraft")
    on_overdraft: Callable[[int], None]

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self.credit = 0
        # Whether compiled code and the library pay for small objects. They start when something needs the count.
        self.is_counting = False

    def allocate(self, size: int) -> None:
        """Pay for `size` bytes before taking them. This may end the call, but never runs Lua code."""
        self.credit -= size
        if self.credit < 0:
            self.on_overdraft(size)
        if size > LARGE_ALLOCATION:
            self._meter.expect_strings_of(size)

    def pay_for_string(self, length: int) -> None:
        self.allocate(STRING_SIZE + length)

    def pay_for_joining(self, length: int) -> None:
        """Pieces that have been paid for become one string."""
        self.allocate(STRING_SIZE)
        if length > LARGE_ALLOCATION:
            self._meter.expect_strings_of(length)

    def charge(self, steps: int, size: int = 0) -> None:
        """Pay for library work before doing it: `steps`, and `size` bytes of new data."""
        meter = self._meter
        meter.library_steps -= steps  # `Meter.charge`, inline: nearly every library call comes here.
        if meter.library_steps < 0:
            meter.check_clock()
        self.credit -= size
        if self.credit < 0 or size > LARGE_ALLOCATION:
            self.credit += size
            self.allocate(size)
