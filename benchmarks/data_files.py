"""The time of `moonlet.loads` on 10 MB, relative to slpp and luadata, which must be installed.

python benchmarks/data_files.py [megabytes]
"""

import sys
from collections.abc import Callable
from time import process_time

import luadata
from slpp import slpp

import moonlet

SENTENCE = "The quick brown fox jumps over the lazy dog. "
# Each gives the nth entry of the data.
SHAPES: dict[str, Callable[[int], str]] = {
    "indented records": lambda n: (
        f'\t["unit{n}"] = {{\n\t\t["name"] = "Unit {n}",\n\t\t["level"] = {n % 60},\n\t\t["alive"] = true,\n'
        f'\t\t["position"] = {{\n\t\t\t["x"] = {n / 8},\n\t\t\t["y"] = -{n}.25,\n\t\t}},\n\t}},\n'
    ),
    "compact records": lambda n: f'{{id={n},name="n{n}",at={{{n % 97},{n % 89}}},on=false}},',
    "number lists": lambda n: "{" + ", ".join(str(n * i % 997 if n % 2 else n * i / 8) for i in range(500)) + "},\n",
    "long strings": lambda n: f'"{n} {SENTENCE * 40}",\n',
    "escapes": lambda n: f'"item {n} is called \\"Fox\\" by some, and \\"Dog\\" by others",\n',
    "not ASCII": lambda n: f'["ключ {n}"] = "значение {n}, 中文",\n',
    "comments": lambda n: f'\t-- {SENTENCE}\n\t"item {n}", -- [{n}]\n',
}
PEERS: dict[str, Callable[[str], object]] = {"slpp": slpp.decode, "luadata": luadata.unserialize}


def text_of(entry: Callable[[int], str], size: float) -> str:
    entries: list[str] = []
    while size > 0:
        entries.append(entry(len(entries) + 1))
        size -= len(entries[-1])
    # In one flat table, luadata's time would grow with the square of their number.
    groups = ["".join(entries[start : start + 200]) for start in range(0, len(entries), 200)]
    return "{\n" + "".join(f"{{\n{group}}},\n" for group in groups) + "}"


def timed(read: Callable[[str], object], text: str) -> tuple[float, object]:
    start = process_time()
    data = read(text)
    return process_time() - start, data


def main() -> None:
    megabytes = float(sys.argv[1]) if len(sys.argv) > 1 else 10
    loads = moonlet.loads
    print(f"{'':18}{'seconds':>8}", *(f"{peer:>9}" for peer in PEERS))
    for name, entry in SHAPES.items():
        text = text_of(entry, megabytes * 1e6)
        ours, expected = timed(loads, text)
        cells = []
        for read in PEERS.values():
            theirs, data = timed(read, text)
            cells.append(f"{ours / theirs:8.2f}{' ' if data == expected else '?'}")
        print(f"{name:18}{ours:8.2f}", *cells, flush=True)
    print("A question mark means that the peer's result was not the same.")


if __name__ == "__main__":
    main()
