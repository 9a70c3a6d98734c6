"""Watches compiled code from outside: which operations run, which helpers they call, and where they fail."""

import sys
from contextlib import contextmanager
from unittest.mock import patch

from moonlet.jit import operations as ops
from moonlet.jit.python import support
from moonlet.jit.python.frames import FrameMap
from moonlet.runtime.stack.readers import READER

_HELPERS = {each.__code__ for each in support.NAMES.values() if hasattr(each, "__code__")}
# These stack no frame of their own between the caller's and the callee's, or else allow for it themselves.
_PASS_THEIR_OWN_DEPTH = (ops.CALL, ops.CALL_YIELDING, ops.CALL_RECURSIVE, ops.CALL_ANYTHING)


def operations_of(site):
    return [node.operation for node in (site.node, *site.fused)]


def _is_compiled(frame):
    return frame is not None and frame.f_code.co_filename == "<compiled Lua>"


def _site(frame):
    return frame.f_globals[READER].__self__.site_at(frame.f_lasti)


class Observation:
    def __init__(self):
        self.executed = set()
        self.helped = set()  # The operations that called a helper.
        self.callees = set()  # The names of all the functions that compiled code called.
        self.wrong_depths = []
        # For each deoptimisation: the class or the helper that failed, and the operations there that declare it.
        self.failures = []

    def on_call(self, frame, event, argument):
        if _is_compiled(frame.f_back) and (site := _site(frame.f_back)) is not None:
            self.callees.add(frame.f_code.co_name)
            if frame.f_code in _HELPERS:
                self.helped.update(operations_of(site))
            if "depth" in frame.f_code.co_varnames[: frame.f_code.co_argcount] and not _is_compiled(frame):
                depth = frame.f_back.f_locals["depth"]
                expected = depth if site.node.operation in _PASS_THEIR_OWN_DEPTH else depth.inner
                if frame.f_locals["depth"] is not expected:
                    self.wrong_depths.append(frame.f_code.co_name)
        return self.on_line if _is_compiled(frame) else None

    def on_line(self, frame, event, argument):
        if event == "line" and (site := _site(frame)) is not None:
            self.executed.update(operations_of(site))
        elif event == "return":
            self.on_return(frame)
        return self.on_line

    def on_return(self, frame):
        """For a test to replace."""

    def on_failure(self, site, failure):
        if site.node.operation is ops.DEOPTIMISE and site.node.detail:
            return  # A loop has ended.
        callee = failure.__traceback__.tb_next
        cause = type(failure) if callee is None else callee.tb_frame.f_code.co_name
        self.failures.append((cause, {each for each in operations_of(site) if cause in each.fails_by + each.helpers}))


@contextmanager
def observing():
    observation, failed_site, tracer = Observation(), FrameMap.failed_site, sys.gettrace()

    def noting_failed_site(frame_map, failure):
        site = failed_site(frame_map, failure)
        if site is not None:
            observation.on_failure(site, failure)
        return site

    with patch.object(FrameMap, "failed_site", noting_failed_site):
        sys.settrace(observation.on_call)
        try:
            yield observation
        finally:
            sys.settrace(tracer)
