import io
from random import Random

import pytest
from differential.comparison import disagreement, reduce, runs_for
from differential.generator import VOCABULARIES, generate
from differential.moving import disturbance
from hypothesis import given, settings
from hypothesis import strategies as st
from oracle import make_state, run_in


@settings(max_examples=settings().max_examples // 2)
@given(st.randoms(use_true_random=False), st.integers(0, 1))
def test_every_mode_prints_what_lua_prints_in_the_same_steps(random, number):
    source = generate(random)
    assert disagreement(source, runs_for(number)) is None, source


@pytest.mark.parametrize("seed", range(15))
@pytest.mark.parametrize("version", ["5.1", "5.4"])
def test_the_other_dialects_agree_too(version, seed):
    source = generate(Random(seed), version=version)
    assert disagreement(source, runs_for(seed, version), version) is None, source


@pytest.mark.parametrize("version", VOCABULARIES)
def test_programs_reach_compiled_code_and_break_its_assumptions(version):
    compilations = hand_overs = 0
    for seed in range(10):
        state = make_state("eager", stdout=io.BytesIO(), version=version)
        run_in(state, generate(Random(seed), version=version))
        _, compiled, _, failed, *_ = state.jit.report().split()
        compilations, hand_overs = compilations + int(compiled), hand_overs + int(failed)
    assert compilations > 30
    assert hand_overs > 10


def test_a_disagreement_is_found_and_reduced():
    source = "local a = 1\nprint(a)\nif a then\n  print(2)\n  print(collectgarbage('count'))\nend\n"
    found = disagreement(source, runs_for(0))
    assert found[1].startswith("output: ")
    assert reduce(source, *found) == "local a = 1\nprint(collectgarbage('count'))\n"


@pytest.mark.parametrize("seed", range(45))
def test_a_program_is_undisturbed_by_snapshots_and_forks(seed):
    assert disturbance(seed) is None
