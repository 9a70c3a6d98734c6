"""Random `string.pack` formats and data against real Lua."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdlib.twins import MoonletFunction, Twins

from moonlet.runtime.limits.meter import Budget
from moonlet.stdlib.string import packing

round_trip = Twins("""
local layout = ...
local ok, data = pcall(string.pack, ...)
return try(string.packsize, layout) .. describe(ok, data) .. try(string.unpack, layout, data)
""")
unpacking = Twins("return try(string.unpack, ...)")

sizes = st.sampled_from(["", "1", "2", "3", "4", "7", "8", "9", "16"])
integer_options = st.sampled_from("bBhHlLjJT") | st.builds(str.__add__, st.sampled_from("iI"), sizes)
string_options = st.sampled_from(["z", "c0", "c3", "c9"]) | sizes.map("s{}".format)
settings = st.sampled_from([*"<>= x", "Xi4", "Xd", "Xi16"]) | sizes.map("!{}".format)
integers = st.integers(-130, 260) | st.integers(-(2**63), 2**63 - 1)
strings = st.text("ab\0\xff", max_size=4)
fields = (
    st.tuples(integer_options, integers)
    | st.tuples(st.sampled_from("fdn"), st.floats() | integers)
    | st.tuples(string_options, strings)
    | st.tuples(settings)
)
well_formed = st.lists(fields, max_size=5)
arbitrary = st.text("iIscxXz!<bd 0137y\0", max_size=5)


@given(well_formed)
def test_packed_values_agree_with_lua(chosen):
    round_trip.assert_agree("".join(field[0] for field in chosen), *[field[1] for field in chosen if len(field) > 1])


@given(arbitrary, st.lists(integers | strings, max_size=3))
def test_arbitrary_formats_agree_with_lua(layout, values):
    round_trip.assert_agree(layout, *values)


@given(
    well_formed.map(lambda chosen: "".join(field[0] for field in chosen)) | arbitrary,
    st.text("\0\0\0\1\2\x80\xff", max_size=40),
    st.integers(-5, 5),
)
def test_arbitrary_data_unpacks_as_in_lua(layout, data, init):
    unpacking.assert_agree(layout, data, init)


@pytest.mark.parametrize("layout", ["<I4xs1d", ">js8f", "<Bs2n"])
@pytest.mark.parametrize(
    "values",
    [
        (1, "ab", 2, "surplus"),
        (1.0, 12, "2"),
        (1.5, "ab", 2),
        (-1, "ab", 1e300),
        (1, "x" * 256, 2),
        (1, "x" * 2000, 2),
        (1, "ab"),
        (1,),
    ],
)
def test_values_that_struct_refuses_agree_with_lua(layout, values):
    round_trip.assert_agree(layout, *values)


def test_booleans_are_not_packed_as_numbers():
    Twins("return try(string.pack, 'b', true) .. try(string.pack, 'd', false)").assert_agree()


def test_charges_do_not_depend_on_whether_the_format_is_cached():
    function = MoonletFunction("string.unpack('< i4 i4', '12345678')", metered=True)
    meter, memory = function.state.meter, function.state.memory
    function.state.collector.set_limit(1 << 24)
    function()
    packing._layouts.clear()
    charges = set()
    for _ in range(2):
        meter.switch_to(Budget())
        credit = memory.credit
        function()
        charges.add((meter.switch_to(Budget()).steps, credit - memory.credit))
    assert len(charges) == 1
