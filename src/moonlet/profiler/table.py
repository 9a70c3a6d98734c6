"""A tally as text."""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterator, Sequence

    from moonlet.profiler.tally import FunctionTime, LineTime, Tally

_MOST_ROWS = 20


def table_of(tally: Tally) -> str:
    if not tally.samples:
        return "No samples: Lua did not run for long enough."
    functions = [(row, row.name, _place(row)) for row in tally.functions()]
    lines = [(row, _place(row), row.function) for row in tally.lines()]
    return "\n".join(
        [
            f"{tally.seconds:.3f} s in Lua, {tally.samples:,} sample{'s' * (tally.samples > 1)}",
            *_section(("function", "defined at"), functions, tally.seconds),
            *_section(("line", "in function"), lines, tally.seconds),
        ]
    )


def _place(row: FunctionTime | LineTime) -> str:
    return f"{row.chunk}:{row.line}" if row.line else row.chunk or ""


def _section(
    titles: tuple[str, str], rows: Sequence[tuple[FunctionTime | LineTime, str, str]], seconds: float
) -> Iterator[str]:
    if not rows:
        return
    shown = rows[:_MOST_ROWS]
    width = max(len(titles[0]), *(len(subject) for _, subject, _ in shown))
    yield ""
    yield f"{'self':>16} {'total':>16}  {titles[0]:{width}}  {titles[1]}"
    for row, subject, detail in shown:
        times = " ".join(f"{time:8.3f}s {time / seconds:6.1%}" for time in (row.self_seconds, row.total_seconds))
        yield f"{times}  {subject:{width}}  {detail}".rstrip()
    if len(rows) > len(shown):
        yield f"{'':35}and {len(rows) - len(shown):,} more"
