"""From a frame of generated code back to records.

Each line of generated code has a site. The frame's instruction offset gives the line, the site gives a
snapshot, and the snapshot says which Python variable holds each register.
"""

from __future__ import annotations

from bisect import bisect_right

from moonlet.jit.frames import Rebuilder, is_failure_of
from moonlet.jit.ir import Graph, Node, Snapshot, unguarded
from moonlet.runtime.stack.readers import locals_of
from moonlet.runtime.values import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType

    from moonlet.jit.frames import Glance
    from moonlet.jit.python.statements import Statement


class _Stop:
    """A place at which a frame has been read. `needs_variables` says whether even an outline must look at them."""

    __slots__ = ("needs_variables", "site", "snapshot")

    def __init__(self, site: Statement, snapshot: Snapshot, is_loop: bool) -> None:
        self.site = site
        self.snapshot = snapshot
        wanted = [snapshot.native]
        level: Snapshot | None = snapshot
        while level is not None:
            wanted += level.function, level.tail_calls
            level = level.parent
        self.needs_variables = is_loop or not all(node.is_constant() for node in wanted if node is not None)


class FrameMap:
    def __init__(
        self, code: CodeType, sites: list[Statement | None], last_line: int, names: dict[Node, str], graph: Graph
    ) -> None:
        """`sites` is by line. What follows the `last_line` deals with a failure."""
        self._code = code
        self._sites = sites
        self._last_line = last_line
        self._names = names
        self._is_loop = graph.is_loop
        self.rebuilder = Rebuilder(names, graph)
        self._lines: tuple[list[int], list[int]] | None = None  # Offsets, and the line that starts at each.
        self._stops: dict[int, _Stop] = {}
        self._tail_callers: dict[int, int] = {}

    def _spans(self) -> tuple[list[int], list[int]]:
        if self._lines is None:  # Assigned at once, since other threads may be running the same code.
            spans = list(self._code.co_lines())
            self._lines = [start for start, _, _ in spans], [line or 0 for _, _, line in spans]
        return self._lines

    def site_at(self, offset: int) -> Statement | None:
        starts, lines = self._spans()
        return self._sites[lines[bisect_right(starts, offset) - 1]]

    def glance(self, python_frame: FrameType, offset: int, luck: float) -> Glance | None:
        """For the profiler. Unlike `read`, this changes nothing, and a frame may be at any instruction.

        A site may stand for several nodes. `luck`, from 0 up to 1, picks one.
        """
        starts, lines = self._spans()
        span = bisect_right(starts, offset) - 1
        # Jumps and copies have no site, and go with what precedes them.
        while span > 0 and lines[span] <= self._last_line and self._sites[lines[span]] is None:
            span -= 1
        site = self._sites[lines[span]]
        if site is None:
            return None
        waiting = site.node.waiting
        nodes = site.stretch or ([site.node] if waiting else [site.node, *site.fused])
        node = nodes[int(luck * len(nodes))]
        if node.origin is None:
            return None
        native = None
        if waiting and waiting.native:
            callee = unguarded(waiting.native)
            native = callee.value if callee.is_constant() else locals_of(python_frame).get(self._names[callee])
        return native, (node.origin, *node.callers), self._is_loop

    def tail_callers(self, offset: int) -> int:
        count = self._tail_callers.get(offset)
        if count is None:
            site = self.site_at(offset)
            count = self._tail_callers[offset] = 0 if site is None else site.tail_callers()
        return count

    def failed_site(self, failure: Exception) -> Statement | None:
        """The site whose guard failed. None if no operation there declares `failure`, which is then the host's."""
        assert failure.__traceback__ is not None
        site = self.site_at(failure.__traceback__.tb_lasti)
        for node in () if site is None else (site.node, *site.fused):
            if is_failure_of(node.operation, failure):
                return site
        return None

    def read(self, python_frame: FrameType, offset: int, in_outline: bool = False) -> Frame | None:
        """The frame's reader."""
        stop = self._stops.get(offset)
        if stop is None:
            site = self.site_at(offset)
            if site is None or (found := site.node.waiting or site.snapshot) is None:
                return None
            stop = self._stops[offset] = _Stop(site, found, self._is_loop)
        variables = locals_of(python_frame) if stop.needs_variables or not in_outline else {}
        return self.rebuilder.records(stop.site.node, stop.snapshot, variables, in_outline)
