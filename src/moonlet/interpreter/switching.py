"""Which thread of a state is the running one."""

from __future__ import annotations

from moonlet.runtime.values import NORMAL, RUNNING, Thread

TYPE_CHECKING = False
if TYPE_CHECKING:
    from moonlet.runtime.state import State


def activate(state: State, thread: Thread) -> None:
    resumer = thread.resumer = state.thread
    thread.resume_depth = resumer.resume_depth + 1
    resumer.phase = NORMAL
    thread.phase = RUNNING
    state.thread = thread


def deactivate(state: State, thread: Thread, phase: str) -> None:
    resumer = thread.resumer
    assert resumer is not None
    thread.resumer = None
    thread.phase = phase
    resumer.phase = RUNNING
    state.thread = resumer
