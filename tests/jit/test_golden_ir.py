"""The optimised IR of small functions. After a deliberate change: `pytest tests/jit --refresh-golden`."""

from pathlib import Path

import pytest
from oracle import make_state, run_in

from moonlet.jit import code
from moonlet.jit.printer import format_graph

GOLDEN = Path(__file__).parent / "golden"


@pytest.mark.parametrize("path", sorted(GOLDEN.glob("*.lua")), ids=lambda path: path.stem)
def test_ir_is_as_recorded(path, monkeypatch, request):
    listings = []
    monkeypatch.setattr(code.Code, "passes", (*code.PASSES, lambda graph: listings.append(format_graph(graph))))
    state = make_state("auto")
    state.jit.calls_before_inlining = 0
    function, argument = run_in(state, path.read_bytes())
    state.engine.enter(state, function, (argument,))
    state.jit.function_is_hot(function)
    (listing,) = listings
    if request.config.getoption("--refresh-golden"):
        path.with_suffix(".ir").write_text(listing)
    assert listing == path.with_suffix(".ir").read_text()
