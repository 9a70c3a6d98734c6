"""A workflow that stops to ask a person, waits in a file for as long as that takes, and goes on in another process.

    python workflow.py start laptop.flow laptop 1200
    python workflow.py answer laptop.flow yes

With no arguments, it runs such commands in a temporary folder.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

from moonlet import Limits, Lua, LuaError, Task, Wait

SCRIPT = """
local item, price = ...
local approvers = price > 1000 and {"Manager", "Finance"} or {"Manager"}
for _, approver in ipairs(approvers) do
  local reply = ask(("%s, may we buy the %s for %d?"):format(approver, item, price))
  while reply ~= "yes" and reply ~= "no" do reply = ask(approver .. ", please say yes or no.") end
  if reply == "no" then return approver .. " refused the " .. item end
end
return table.concat(approvers, " and ") .. " approved the " .. item
"""

LIMITS = Limits(steps=100_000, seconds=5, memory=4 << 20)  # For the whole workflow. Waiting does not count.


def ask(question: str) -> NoReturn:
    raise Wait(question)


OBJECTS = {"ask": ask}  # A snapshot holds their names in place of Python functions.


def start(path: Path, item: str, price: int) -> None:
    if path.exists():
        sys.exit(f"{path} exists already")
    lua = Lua(limits=LIMITS)
    lua.globals.update(OBJECTS)
    advance(path, lua, lua.load(SCRIPT, name="purchase.lua").start(item, price))


def answer(path: Path, reply: str) -> None:
    lua = Lua.restore(path.read_bytes(), objects=OBJECTS, limits=LIMITS)
    if not lua.tasks:
        sys.exit(f"{path} has finished: {lua.globals['outcome']}")
    (task,) = lua.tasks
    task.answer(reply)
    advance(path, lua, task)


def advance(path: Path, lua: Lua, task: Task) -> None:
    """If the script fails or the process dies, the file is as it was, and the same command can be given again."""
    if task.run() == "done":
        lua.globals["outcome"] = task.result  # A snapshot holds no finished task.
    store(path, lua.snapshot(objects=OBJECTS))
    print(f"{task.status}: {task.result if task.status == 'done' else task.request}")


def store(path: Path, data: bytes) -> None:
    """A crash leaves the old content or the new, and never a part of either."""
    draft = path.with_name(f"{path.name}.{os.getpid()}.tmp")
    with draft.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
    if os.name == "posix":  # The renaming has to reach the disk too.
        folder = os.open(path.parent, os.O_RDONLY)
        os.fsync(folder)
        os.close(folder)


def demonstrate() -> None:
    commands = ["start laptop.flow laptop 1200", *(f"answer laptop.flow {reply}" for reply in ("yes", "maybe", "yes"))]
    with tempfile.TemporaryDirectory() as folder:
        for command in commands:
            print("$ python workflow.py", command, flush=True)
            subprocess.run([sys.executable, Path(__file__).resolve(), *command.split()], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.set_defaults(command=demonstrate)
    commands = parser.add_subparsers()

    starting = commands.add_parser("start", help="begin a purchase, in a new file")
    starting.set_defaults(command=start)
    starting.add_argument("path", type=Path)
    starting.add_argument("item")
    starting.add_argument("price", type=int)

    answering = commands.add_parser("answer", help="answer the question that a file waits at")
    answering.set_defaults(command=answer)
    answering.add_argument("path", type=Path)
    answering.add_argument("reply")

    arguments = vars(parser.parse_args())
    try:
        arguments.pop("command")(**arguments)
    except (LuaError, OSError) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
