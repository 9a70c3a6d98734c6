import re
from pathlib import Path

from moonlet.bytecode import opcodes
from moonlet.bytecode.dump import dump
from moonlet.bytecode.listing import format_instruction, list_chunk
from moonlet.bytecode.undump import undump
from moonlet.compiler import compile_source

GOLDEN = Path(__file__).parent / "golden"


def listing(main, full=False):
    return [re.sub("0x[0-9a-f]+", "ADDRESS", line) for line in list_chunk(main, full)]


def test_full_listing_is_that_of_luac():
    """The expected text is what `luac5.3 -l -l` prints, with its addresses masked."""
    main = compile_source((GOLDEN / "every_opcode.lua").read_text(), "@every_opcode.lua")
    assert listing(main, full=True) == (GOLDEN / "every_opcode.listing").read_text().splitlines()


def test_stripped_chunk():
    assert listing(undump(dump(compile_source("x = 1", "=test"), strip=True), "=test")) == [
        "",
        "main <?:0,0> (2 instructions at ADDRESS)",
        "0+ params, 2 slots, 1 upvalue, 0 locals, 2 constants, 0 functions",
        '\t1\t[-]\tSETTABUP \t0 -1 -2\t; - "x" 1',
        "\t2\t[-]\tRETURN   \t0 1",
    ]


def test_extra_arguments():
    main = compile_source("return {" + "1," * 25_551 + "}", "text")
    lines = listing(main)
    assert lines[1].startswith("main <(string):0,0>")
    assert lines[-3] == "\t26064\t[1]\tSETLIST  \t0 1 0\t; 32814"
    main.code[:2] = [opcodes.LOADKX, opcodes.EXTRAARG]
    assert [format_instruction(main, pc) for pc in (0, 1)] == ["\t1\t[1]\tLOADKX   \t0", "\t2\t[1]\tEXTRAARG \t-1\t; 1"]
