"""The views as text for a terminal."""

from __future__ import annotations

import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from moonlet.dialects import dialect_of
from moonlet.inspect.labels import common_length, counted
from moonlet.inspect.narration import length_sentence
from moonlet.runtime.tables.key_rules import key_rules_of

if TYPE_CHECKING:
    from moonlet.inspect.heap import HeapView
    from moonlet.inspect.order import OrderReport
    from moonlet.inspect.recording import Recording
    from moonlet.inspect.tables import Node, TableView
    from moonlet.inspect.values import StringsView, ValueView

_SHOWN_KEYS = 8
_LONGEST_BAR = 40


def _columns(alignments: str, rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """`alignments` has `<` or `>` for each column."""
    cells = [["" if cell is None else str(cell) for cell in row] for row in rows]
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        padded = (_padded(cell, side, width) for cell, side, width in zip(row, alignments, widths, strict=True))
        yield ("  " + "  ".join(padded)).rstrip()


def _padded(cell: str, side: str, width: int) -> str:
    padding = " " * (width - _width(cell))
    return cell + padding if side == "<" else padding + cell


def _width(text: str) -> int:
    """In a terminal's columns: none for an accent, and two for a Chinese character or an emoji."""
    if text.isascii():
        return len(text)
    spacing = (character for character in text if unicodedata.category(character) not in ("Mn", "Me"))
    return sum(2 if unicodedata.east_asian_width(character) in ("W", "F") else 1 for character in spacing)


def table_lines(view: TableView) -> Iterator[str]:
    used = sum(value is not None for value in view.array)
    yield f"array part: {counted(len(view.array), 'slot')}, {used:,} used"
    yield from _columns("><", list(_slot_rows(view.array)))
    used = sum(node.status == "used" for node in view.nodes)
    yield f"nodes: {len(view.nodes):,}, {used:,} used, lastfree {view.last_free}, {_seed_text(view.hash_seed)}"
    if view.nodes:
        yield from _columns("><<>>", [("node", "key", "value", "main", "next"), *map(_node_row, view.nodes)])
    if view.chains:
        yield "chains: " + ", ".join(" -> ".join(map(str, chain)) for chain in view.chains)
    yield length_sentence(view)


def _seed_text(seed: int | None) -> str:
    return "no hash seed" if seed is None else f"hash seed {seed}"


def _slot_rows(array: Sequence[str | None]) -> Iterator[tuple[str, str]]:
    for is_nil, run in groupby(enumerate(array, 1), lambda slot: slot[1] is None):
        slots = list(run)
        if is_nil and len(slots) > 2:
            yield f"[{slots[0][0]}..{slots[-1][0]}]", "nil"
        else:
            yield from ((f"[{key}]", value or "nil") for key, value in slots)


def _node_row(node: Node) -> tuple[object, ...]:
    value = "nil" if node.status == "cleared" else node.value
    return node.index, node.key or f"({node.status})", value, node.main_position, node.next


def step_lines(recording: Recording) -> Iterator[str]:
    yield from _columns("><", [(number, step.sentence) for number, step in enumerate(recording.steps, 1)])
    if not recording.is_complete:
        yield f"The recording stops after {len(recording.steps):,} steps."


def value_lines(views: Sequence[ValueView], has_hashes: bool) -> Iterator[str]:
    for view in views:
        variant = view.variant and f"{view.variant} ({view.variant_tag})"
        rows = [
            ("tag", f"{view.tag:#04x}"),
            ("type", f"{view.type} ({view.base_tag})"),
            ("variant", variant),
            ("collectable", "yes" if view.collectable else "no"),
            ("Python class", view.python_class),
        ]
        if has_hashes:
            interned = f"in bucket {view.bucket}" if view.interned else "no"
            rows += [("hash", _hash_text(view)), ("interned", interned if view.type == "string" else None)]
        yield view.text
        yield from _columns("<<", [row for row in rows if row[1] is not None])


def _hash_text(view: ValueView) -> str | None:
    if view.hash is not None:
        return str(view.hash)
    return {"nil": None, "string": "none until it is used as a key"}.get(view.type, "by identity")


def strings_lines(view: StringsView) -> Iterator[str]:
    noun = "string" if view.hash_seed is None else "short string"  # 5.1, which has no seed, interns them all.
    sizes = f"{counted(view.count, noun)} in {counted(view.size, 'bucket')}"
    yield f"{sizes}, load {view.load:.2f}, {_seed_text(view.hash_seed)}"
    most = max(view.chain_lengths)
    rows = [
        (length, f"{count:,}", "#" * round(_LONGEST_BAR * count / most))
        for length, count in enumerate(view.chain_lengths)
        if count
    ]
    yield from _columns(">><", [("chain length", "buckets", ""), *rows])
    yield "longest chains:"
    yield from _columns("><", [(chain.bucket, _listed(chain.strings, " -> ")) for chain in view.longest_chains])


def heap_lines(view: HeapView) -> Iterator[str]:
    yield f"{counted(sum(total.count for total in view.types), 'live object')}, {counted(view.bytes, 'byte')}"
    totals = [(total.type, f"{total.count:,}", f"{total.bytes:,}") for total in view.types]
    yield from _columns("<>>", [("type", "count", "bytes"), *totals])
    yield "largest tables:"
    tables = [(f"{t.entries:,}", f"{t.bytes:,}", f"{t.held_bytes:,}", t.path) for t in view.largest_tables]
    yield from _columns(">>><", [("entries", "bytes", "held", "kept alive by"), *tables])


def order_lines(report: OrderReport) -> Iterator[str]:
    difference, compares_layouts = report.difference, not key_rules_of(dialect_of(report.version)).is_seeded
    if difference is None:
        tried = "in both table layouts" if compares_layouts else f"under {len(report.seeds)} seeds"
        yield f"The output is the same {tried}."
        if report.exit_status:
            yield f"Every run ended with exit status {report.exit_status}. To see why:"
            yield from (f"  {command}" for command in report.commands)
        return
    names = [
        "default:" if seed is None else "lua5.1:" if compares_layouts else f"seed {seed}:" for seed in report.seeds
    ]
    place = f"line {difference.line} of {difference.where}" if difference.line else f"the {difference.where}"
    if report.is_repeatable:
        cause = "table layout" if compares_layouts else "hash seed"
        yield f"The output depends on the {cause}. The first difference is in {place}:"
    else:
        same = "in one layout" if compares_layouts else "under one seed"
        yield f"The output differs even {same}, as it does if it shows a time or an address,"
        yield f"or if functions or coroutines are keys. The first difference is in {place}:"
    texts = ["(no more output)" if text is None else text for text in difference.texts]
    yield from _columns("<<", list(zip(names, texts, strict=True)))
    yield ""
    yield "The order of pairs or next changed at:" if report.sites else "No pairs or next changed its order."
    for site in report.sites:
        yield f"  {site.file}:{site.line if site.line >= 0 else '?'}"
        start = max(common_length(*site.orders) - _SHOWN_KEYS // 2, 0) if site.orders else 0
        yield from (f"    {'..., ' * bool(start)}{_listed(keys[start:], ', ')}" for keys in site.orders)
    yield ""
    yield "To reproduce:"
    yield from (f"  {command}" for command in report.commands)


def _listed(items: Sequence[str], separator: str) -> str:
    return separator.join([*items[:_SHOWN_KEYS], "..."] if len(items) > _SHOWN_KEYS else items)
