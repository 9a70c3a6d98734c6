"""Runs a script as a task, and moves it to another state whenever it stops."""

import io
from itertools import cycle

from moonlet import Lua, LuaError, Wait

JIT_MODES = ("off", "always", "auto")


def ask(*values):
    """It is answered with what it was given."""
    raise Wait(values)


OBJECTS = {"ask": ask}


def restored(lua, objects=OBJECTS, **options):
    return Lua.restore(lua.snapshot(objects=objects), objects=objects, **options)


def outcome_of(source, move=None, steps=None, prepare=None, version="5.3", hash_seed=None, **options):
    """What it prints, what it returns or fails with, and its steps. `move` is "snapshot", "fork", "stay" or None."""
    output, modes = io.StringIO(), cycle(JIT_MODES)
    lua = Lua(version=version, hash_seed=hash_seed, stdout=output, **options)
    lua.globals["ask"] = ask
    if prepare is not None:
        prepare(lua)
    task = lua.load(source, name="script").start()
    try:
        while task.run(steps=steps if move else None) != "done":
            if move == "snapshot":
                lua = restored(lua, stdout=output, **options | {"jit": next(modes)})
            elif move == "fork":
                lua = lua.fork()
            (task,) = lua.tasks
            if task.status == "waiting":
                task.answer(*task.request)
    except LuaError as error:
        if task.status != "failed":
            raise
        return output.getvalue(), str(error), task.steps
    return output.getvalue(), task.result, task.steps
