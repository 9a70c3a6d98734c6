"""Calendar time for `os.date` and `os.time`.

`time.strftime` follows the host's locale and differs between platforms, so the C locale's formats are here.
"""

from __future__ import annotations

import time

from moonlet.runtime.signals import ArgumentError, LibraryError, pass_on_interruption

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import TypeAlias

    # Given a layout and the position of a "%" in it, returns the conversion's text and the position after it.
    Convert: TypeAlias = Callable[[str, int, time.struct_time], tuple[str, int]]

_DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
# The calendar repeats after this many years, weekdays included.
_CYCLE_YEARS = 400
_CYCLE_SECONDS = 146_097 * 86_400
_FAR_YEAR = 1_000_000


def _unrepresentable() -> LibraryError:
    return LibraryError("time result cannot be represented in this installation")


def split_time(seconds: int, utc: bool = False) -> time.struct_time:
    try:
        return time.gmtime(seconds) if utc else time.localtime(seconds)
    except (OverflowError, OSError, ValueError) as error:
        pass_on_interruption(error)
        raise _unrepresentable() from None


def join_time(year: int, month: int, day: int, hour: int, minute: int, second: int, summer_time: int) -> int:
    """Local time as seconds. A field may lie outside its range, and `summer_time` is -1 if it is not known."""
    year, month = year + (month - 1) // 12, (month - 1) % 12 + 1
    # `mktime` returns a float, which cannot hold every second of a far year.
    cycles = int(year / _FAR_YEAR) * (_FAR_YEAR - 10 * _CYCLE_YEARS) // _CYCLE_YEARS
    try:
        near = time.mktime((year - cycles * _CYCLE_YEARS, month, day, hour, minute, second, 0, 1, summer_time))
    except (OverflowError, ValueError) as error:
        pass_on_interruption(error)
        raise _unrepresentable() from None
    seconds = int(near) + cycles * _CYCLE_SECONDS
    if seconds == -1:  # C cannot tell this second from failure.
        raise _unrepresentable()
    return seconds


def _days_in(year: int) -> int:
    return 366 if year % 4 == 0 and (year % 100 != 0 or year % 400 == 0) else 365


def _iso_week(date: time.struct_time) -> tuple[int, int]:
    """The year and number of the week, which belongs to the year that has its Thursday."""
    year, thursday = date.tm_year, date.tm_yday - 1 - date.tm_wday + 3
    if thursday < 0:
        year -= 1
        thursday += _days_in(year)
    elif thursday >= _days_in(year):
        return year + 1, 1
    return year, thursday // 7 + 1


def _utc_offset(date: time.struct_time) -> str:
    hours, minutes = divmod(abs(date.tm_gmtoff) // 60, 60)
    return f"{'-' if date.tm_gmtoff < 0 else '+'}{hours:02}{minutes:02}"


CONVERSIONS: dict[str, Callable[[time.struct_time], str]] = {
    "a": lambda date: _DAYS[date.tm_wday][:3],
    "A": lambda date: _DAYS[date.tm_wday],
    "b": lambda date: _MONTHS[date.tm_mon - 1][:3],
    "B": lambda date: _MONTHS[date.tm_mon - 1],
    "c": lambda date: format_date("%a %b %e %T %Y", date),
    "C": lambda date: str(date.tm_year // 100),
    "d": lambda date: f"{date.tm_mday:02}",
    "D": lambda date: format_date("%m/%d/%y", date),
    "e": lambda date: f"{date.tm_mday:2}",
    "F": lambda date: format_date("%Y-%m-%d", date),
    "g": lambda date: f"{_iso_week(date)[0] % 100:02}",
    "G": lambda date: str(_iso_week(date)[0]),
    "h": lambda date: format_date("%b", date),
    "H": lambda date: f"{date.tm_hour:02}",
    "I": lambda date: f"{date.tm_hour % 12 or 12:02}",
    "j": lambda date: f"{date.tm_yday:03}",
    "m": lambda date: f"{date.tm_mon:02}",
    "M": lambda date: f"{date.tm_min:02}",
    "n": lambda _: "\n",
    "p": lambda date: "AM" if date.tm_hour < 12 else "PM",
    "r": lambda date: format_date("%I:%M:%S %p", date),
    "R": lambda date: format_date("%H:%M", date),
    "S": lambda date: f"{date.tm_sec:02}",
    "t": lambda _: "\t",
    "T": lambda date: format_date("%H:%M:%S", date),
    "u": lambda date: str(date.tm_wday + 1),
    "U": lambda date: f"{(date.tm_yday + 6 - (date.tm_wday + 1) % 7) // 7:02}",
    "V": lambda date: f"{_iso_week(date)[1]:02}",
    "w": lambda date: str((date.tm_wday + 1) % 7),
    "W": lambda date: f"{(date.tm_yday + 6 - date.tm_wday) // 7:02}",
    "x": lambda date: format_date("%D", date),
    "X": lambda date: format_date("%T", date),
    "y": lambda date: f"{date.tm_year % 100:02}",
    "Y": lambda date: str(date.tm_year),
    "z": _utc_offset,
    "Z": lambda date: date.tm_zone.encode().decode("latin-1"),
    "%": lambda _: "%",
}
# The modifiers ask for a locale's other calendar or digits, and the C locale has neither.
CONVERSIONS.update({"E" + letter: CONVERSIONS[letter] for letter in "cCxXyY"})
CONVERSIONS.update({"O" + letter: CONVERSIONS[letter] for letter in "deHImMSuUVwWy"})


def format_date(layout: str, date: time.struct_time) -> str:
    return format_part(layout, 0, date, len(layout))[0]


def convert_as_in_c99(layout: str, percent: int, date: time.struct_time) -> tuple[str, int]:
    end = percent + (3 if layout.startswith(("E", "O"), percent + 1) else 2)
    conversion = CONVERSIONS.get(layout[percent + 1 : end])
    if conversion is None:
        rest = layout[percent:].partition("\0")[0]
        raise ArgumentError(1, f"invalid conversion specifier '{rest}'")
    return conversion(date), end


def format_part(
    layout: str, position: int, date: time.struct_time, conversions: int, convert: Convert = convert_as_in_c99
) -> tuple[str, int]:
    """The text for at most so many conversions from `position` on, and the position after them."""
    pieces: list[str] = []
    while (percent := layout.find("%", position)) >= 0:
        if not conversions:
            return "".join(pieces), position
        conversions -= 1
        text, end = convert(layout, percent, date)
        pieces += layout[position:percent], text
        position = end
    return "".join(pieces) + layout[position:], len(layout)
