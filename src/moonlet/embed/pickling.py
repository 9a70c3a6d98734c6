"""An error's attributes in a form that another process can have: plain data in place of what belongs to a state."""

from __future__ import annotations

import pickle
from typing import Any

from moonlet.embed.copying import plain_copy
from moonlet.embed.host import Handle

# A list or a dict whose items are all places among the nodes, or else any other value in a tuple of one.
Node = list[int] | dict[Any, int] | tuple[Any]


class Portable:
    """Is unpickled as a dict of `attributes`. It travels as a flat list, because `pickle` recurses."""

    def __init__(self, attributes: dict[str, Any]) -> None:
        self._attributes = attributes

    def __reduce__(self) -> tuple[Any, ...]:
        attributes = dict(self._attributes)
        attributes["args"] = [*map(_portable_value, attributes["args"])]
        if "value" in attributes:
            attributes["value"] = _portable_value(attributes["value"])
        return _rebuild, (_flatten(attributes),)


def _handle_of(value: Any) -> Handle | None:
    """A proxy of `moonlet.lupa` is not a handle, but has one."""
    handle = value.__lua__ if hasattr(type(value), "__lua__") else value
    return handle if isinstance(handle, Handle) else None


def _portable_value(value: Any) -> Any:
    """A script may fail with any object that it was given."""
    if type(value) not in (dict, list) and _handle_of(value) is None:
        try:
            pickle.dumps(value)
        except Exception:
            return f"<{type(value).__name__}>"
    return value


def _flatten(root: object) -> list[Node]:
    # It grows as values are met, and keeps them alive so that their ids stay theirs.
    queue = [root]
    places = {id(root): 0}

    def place(value: object) -> int:
        if id(value) not in places:
            handle = _handle_of(value)
            copy = value if handle is None else plain_copy(handle._host, handle._value)
            if id(copy) not in places:
                places[id(copy)] = len(queue)
                queue.append(copy)
            places[id(value)] = places[id(copy)]
        return places[id(value)]

    nodes: list[Node] = []
    for value in queue:
        if type(value) is list:
            nodes.append([*map(place, value)])
        elif type(value) is dict:
            nodes.append({repr(key) if isinstance(key, Handle) else key: place(item) for key, item in value.items()})
        else:
            nodes.append((value,))
    return nodes


def _rebuild(nodes: list[Node]) -> Any:
    values: list[Any] = [node[0] if isinstance(node, tuple) else type(node)() for node in nodes]
    for value, node in zip(values, nodes, strict=True):
        if isinstance(node, list):
            value.extend(values[place] for place in node)
        elif isinstance(node, dict):
            value.update((key, values[place]) for key, place in node.items())
    return values[0]
