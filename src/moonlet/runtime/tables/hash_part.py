"""The dict of a default table: clearing keys, sweeping them out, and traversals that outlive both.

Lua lets a traversal clear keys, and go on from a cleared one, but not insert. So a cleared key stays in the dict, and
an insertion, seen as a change of the dict's size, says that no traversal needs the cleared keys any more.

Queues clear positive integers all the time, so that is a bare store until enough other keys have been cleared for a
sweep to be near. The insertion that brings the dict to a power of two in size sweeps such integers out.

`t.name = nil` stores straight into the dict, so a sweep can take out a name at which a later traversal stands. It
leaves `notes.swept`, which gives each such name its *heir*: the next key that stayed. An insertion ends that too.
"""

from __future__ import annotations

from itertools import compress, islice, pairwise

from moonlet.runtime.limits.long_work import LONG_PASS, note_pass
from moonlet.runtime.signals import OperationError
from moonlet.runtime.tables.table import Notes, Table, notes_of, refill, shrink_if_hollow

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Collection, Sequence

    from moonlet.runtime.values import Value

# So many are quicker to skip than to sweep out.
FEW_CLEARED_KEYS = 8
# Python passes over this many removed entries of a dict in the time that a loop here takes for one entry.
_HOLES_PER_ENTRY = 16
# In a dict of fewer keys, passing over the removed entries is quicker than remembering where they end.
_LONG_DICT = 256


def clear_in_hash(table: Table, key: Value) -> None:
    entries, notes = table.hash, table.side_notes or notes_of(table)
    if len(entries) != notes.size_at_clear:
        notes.swept = None  # The insertion has ended the traversals that needed it.
        if notes.cleared > max(len(entries) // 2, FEW_CLEARED_KEYS):
            _sweep(table, notes)
        notes.size_at_clear = len(entries)
    entries[key] = None
    notes.cleared += 1


def _sweep(table: Table, notes: Notes) -> None:
    cleared = [key for key, value in table.hash.items() if value is None]
    heirs = _heirs(table, set(cleared).__contains__) if str in map(type, cleared) else {}
    _drop(table, cleared)
    notes.cleared = 0
    notes.swept = {hash(key): following for key, following in heirs.items() if type(key) is str}


def sweep_after_insertion(table: Table) -> bool:
    """Sweep if that halves the dict, so that it takes many insertions to come back to this size. Returns whether."""
    entries = table.hash
    if len(entries) <= FEW_CLEARED_KEYS:
        return False
    note_pass(len(entries))
    if 2 * len([value for value in entries.values() if value is None]) < len(entries):
        return False
    refill(entries, {key: value for key, value in entries.items() if value is not None})
    if (notes := table.side_notes) is not None:
        notes.forget_order()
        notes.swept, notes.cleared, notes.size_at_clear = None, 0, len(entries)
    return True


def search_and_sweep(table: Table, ids: Collection[int]) -> list[tuple[Value, Value]]:
    """The entries whose values have these ids or are nil. If many are nil, they go, to speed up the next search."""
    entries, is_of_interest = table.hash, {id(None), *ids}.__contains__
    found = list(compress(entries.items(), map(is_of_interest, map(id, entries.values()))))
    cleared = [key for key, value in found if value is None and type(key) is str]
    if len(cleared) > len(entries) // 8 + FEW_CLEARED_KEYS:
        notes, heirs = notes_of(table), _heirs(table, set(cleared).__contains__)
        if len(entries) != notes.size_at_clear:
            notes.swept, notes.size_at_clear = None, len(entries)
        forget_in_hash(table, cleared)
        notes.swept = (notes.swept or {}) | {hash(key): following for key, following in heirs.items()}
    return found


def forget_in_hash(table: Table, keys: Sequence[Value]) -> None:
    notes = table.side_notes
    if notes is not None and notes.swept:
        heirs = _heirs(table, set(keys).__contains__)
        notes.swept = {name: heirs.get(following, following) for name, following in notes.swept.items()}
    _drop(table, keys)


def _heirs(table: Table, is_going: Callable[[Value], bool]) -> dict[Value, Value]:
    """For each key that is going, the next one that stays, or None."""
    heirs: dict[Value, Value] = {}
    following = None
    for key in reversed(table.hash):
        if is_going(key):
            heirs[key] = following
        else:
            following = key
    return heirs


def _drop(table: Table, keys: Collection[Value]) -> None:
    entries = table.hash
    if (notes := table.side_notes) is not None:
        notes.forget_order()
        notes.size_at_clear -= len(keys)
    for key in keys:
        del entries[key]
    shrink_if_hollow(entries)


def first_in_hash(table: Table) -> tuple[Value, Value] | None:
    entries, notes = table.hash, table.side_notes
    if notes is not None and notes.dropped_first:
        while front := notes.front:
            key = front[-1]
            if (value := entries[key]) is not None:
                return key, value
            notes.successors = None
            notes.size_at_clear -= 1
            del front[-1], entries[key]
        note_pass(len(entries) // _HOLES_PER_ENTRY)
    skipped = 0
    found = None
    for entry in entries.items():
        if entry[1] is not None:
            found = entry
            break
        skipped += 1
    if skipped > FEW_CLEARED_KEYS:
        _drop_first(table, skipped)
    return found


def _drop_first(table: Table, count: int) -> None:
    """Otherwise emptying a table with `next(t)` would pass over the cleared keys again and again.

    Python in turn passes over the entries that they leave, so the keys that come next are noted in `front`. It doubles
    each time that it is used up, and so costs no more than the work that has been done on it.
    """
    entries, notes = table.hash, notes_of(table)
    front_size = min(2 * notes.front_size + count, (len(entries) - count) // 2)
    notes.dropped_first = True
    _drop(table, list(islice(entries, count)))
    if len(entries) > _LONG_DICT:
        notes.front, notes.front_size = list(islice(entries, front_size))[::-1], front_size
    note_pass(count + front_size)


def next_in_hash(table: Table, key: Value) -> tuple[Value, Value] | None:
    entries, notes = table.hash, table.side_notes
    if key not in entries and notes is not None and notes.swept and hash(key) in notes.swept:
        key = notes.swept[hash(key)]
        if key not in entries:
            return None if key is None else first_in_hash(table)
        if entries[key] is not None:
            return key, entries[key]
    elif key not in entries:
        # The key may have gone with the end of the array, or with the front of the dict.
        if notes is not None and (notes.dropped_first or (type(key) is int and key > 0)):
            return first_in_hash(table)
        raise OperationError("invalid key to 'next'")
    notes = notes or notes_of(table)
    successors = notes.successors or {}
    skipped = 0
    while True:
        following = successors.get(key)
        if following is not None:
            value = entries[following]
            if value is not None:
                return following, value
            key = following
            skipped += 1
            if skipped > LONG_PASS:
                note_pass(skipped)
                skipped = 0
        elif len(successors) >= len(entries) - 1:
            return None
        else:
            # Doubling keeps a traversal that stops early from paying for the whole table.
            keys = list(islice(entries, 2 * len(successors) + 32))
            note_pass(len(keys))
            successors = notes.successors = dict(pairwise(keys))
