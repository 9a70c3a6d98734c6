import pytest

from moonlet.runtime.stack.frames import Barrier
from moonlet.runtime.stack.readers import recorded_as, runs_thread
from moonlet.runtime.stack.walking import unwound_chains


@pytest.mark.parametrize("declare", [recorded_as, runs_thread])
def test_a_reader_cannot_ask_for_a_variable_that_has_been_renamed(declare):
    with pytest.raises(NameError, match=r"'old_name'.*function"):

        @declare(lambda old_name: None)
        def function(new_name):
            pass


def test_a_reader_gets_the_variables_that_it_names():
    @recorded_as(lambda late, early: Barrier((early, late)))
    def function(early):
        late = {}[early]
        return late

    try:
        function("key")
    except KeyError as error:
        (record,) = unwound_chains(error.__traceback__)
    assert record.reason == ("key", None)
