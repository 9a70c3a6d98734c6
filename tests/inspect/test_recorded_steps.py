"""The steps of a table, as data and as a page."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moonlet import Lua, inspect
from moonlet.inspect.recording import MAX_STEPS

# 8 collides with 4 and takes node 3, from which 7 evicts it. 9 then finds the table full.
EVICTING = "local t = { [4] = 'a', [8] = 'b', [7] = 'c', [5] = 'd' }\nt[9] = 'e'\nreturn t"
MARKUP = "</script><b id=x>$style<!--"


def test_every_kind_of_move_is_a_step():
    steps = inspect.record_steps(EVICTING).steps
    assert [step.kind for step in steps[:8]] == [
        *("creation", "insertion", "collision", "eviction", "insertion", "insertion", "full", "rehash")
    ]
    assert steps[3].sentence == "7 belongs in node 3, so 8, whose main position is 0, is evicted to the free node 2."
    assert steps[3].focus_nodes == [2, 3, 0]
    assert (steps[3].site, steps[6].site) == ("(command line):1", "(command line):2")
    assert [step.sentence.startswith("Putting back") for step in steps[8:]] == [True] * 4 + [False] * 2


STATEMENTS = st.one_of(
    st.builds(
        "t[{}] = {}".format,
        st.one_of(st.integers(-3, 12), st.integers(0, 6).map("'k' .. ({0} + #_VERSION)".format)),
        st.sampled_from([1, 2, "nil"]),
    ),
    st.sampled_from(["collectgarbage()", "pcall(table.sort, t)", "table.remove(t)", "table.insert(t, 3)"]),
)


@given(st.sampled_from(["{}", "table.pack(3, 1, 2)", "{ x = 1, ('ab'):byte(1, 2) }"]), st.lists(STATEMENTS, min_size=9))
def test_replaying_the_steps_builds_the_real_table(start, statements):
    source = f"local t = {start} {' '.join(statements)} t.last = 1 return t"
    slots, nodes = {}, {}
    for step in inspect.record_steps(source, hash_seed=3).steps[:-1]:
        if step.kind == "rehash":
            slots, nodes = {key: value for key, value in slots.items() if key <= step.array_size}, {}
        slots |= {slot.key: slot.value for slot in step.slots}
        nodes |= {node.index: node for node in step.nodes}
    view = inspect.view_table(Lua(hash_seed=3).execute(source))
    assert [slots.get(key) for key in range(1, step.array_size + 1)] == view.array
    assert [nodes.get(node.index) for node in view.nodes] == [n if n.status != "free" else None for n in view.nodes]
    assert step.last_free == view.last_free


def test_overwriting_is_no_step_and_a_long_history_is_cut():
    assert len(inspect.record_steps("local t = { n = 0 } for i = 1, 9000 do t.n = i end return t").steps) == 3
    recording = inspect.record_steps("local t = { 1 } for i = 1, 3000 do t[1] = nil t[1] = i end return t")
    assert len(recording.steps) == MAX_STEPS and not recording.is_complete


def test_source_is_sandboxed_unless_trusted():
    with pytest.raises(inspect.InspectionError, match=r"must return a table \(got nil\)"):
        inspect.record_steps("io")
    assert inspect.record_steps("io", trusted=True).steps


def test_page_is_self_contained_and_holds_no_markup_from_the_script():
    page = inspect.steps_page(inspect.record_steps(f"{{ ['{MARKUP}'] = 1 }}"))
    assert page.count("</script>") == 2 and "<b id" not in page and "<!--" not in page
    assert not re.search(r"https?:|src=|href=", page)
