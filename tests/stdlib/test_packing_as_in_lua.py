"""Random `string.pack` formats and data against real Lua."""

from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st
from stdlib.twins import MoonletFunction, Twins, twins_by_version

from moonlet.runtime.limits.meter import Budget
from moonlet.stdlib.string import layouts, packing

VERSIONS = ("5.3", "5.4")
in_each_version = pytest.mark.parametrize("version", VERSIONS)

ROUND_TRIP = """
local layout = ...
local ok, data = pcall(string.pack, ...)
return try(string.packsize, layout) .. describe(ok, data) .. try(string.unpack, layout, data)
"""
round_trip = twins_by_version(ROUND_TRIP, VERSIONS)
unpacking = twins_by_version("return try(string.unpack, ...)", VERSIONS)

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
arbitrary = st.text("iIscxXz!<bd 0137y\0\xe9", max_size=5)


@in_each_version
@given(well_formed)
def test_packed_values_agree_with_lua(version, chosen):
    round_trip[version].assert_agree(
        "".join(field[0] for field in chosen), *[field[1] for field in chosen if len(field) > 1]
    )


@in_each_version
@given(arbitrary, st.lists(integers | strings, max_size=3))
def test_arbitrary_formats_agree_with_lua(version, layout, values):
    round_trip[version].assert_agree(layout, *values)


@in_each_version
@given(
    well_formed.map(lambda chosen: "".join(field[0] for field in chosen)) | arbitrary,
    st.text("\0\0\0\1\2\x80\xff", max_size=40),
    st.integers(-5, 5),
)
def test_arbitrary_data_unpacks_as_in_lua(version, layout, data, init):
    unpacking[version].assert_agree(layout, data, init)


@in_each_version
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
def test_values_that_struct_refuses_agree_with_lua(version, layout, values):
    round_trip[version].assert_agree(layout, *values)


@in_each_version
@pytest.mark.parametrize("layout", ["c2147483639s9", "c2147483639c9", "!bXi16", "!bi16"])
def test_sizes_at_the_limits_agree_with_lua(version, layout):
    Twins("return try(string.packsize, ...)", version).assert_agree(layout)


def test_too_many_results_are_worded_as_in_lua_54():
    with mock.patch.object(layouts, "MAX_HEIGHT", 2):
        outcome = unpacking["5.4"].ours[0]("zzz", "\0\0\0")
    assert outcome == "boolean false | string stack overflow (too many results)"


def test_booleans_are_not_packed_as_numbers():
    Twins("return try(string.pack, 'b', true) .. try(string.pack, 'd', false)").assert_agree()


def test_charges_do_not_depend_on_whether_the_format_is_cached():
    function = MoonletFunction("string.unpack('< i4 i4', '12345678')", metered=True)
    meter, memory = function.state.meter, function.state.memory
    function.state.collector.set_limit(1 << 24)
    function()
    packing.LAYOUTS.clear()
    charges = set()
    for _ in range(2):
        meter.switch_to(Budget())
        credit = memory.credit
        function()
        charges.add((meter.switch_to(Budget()).steps, credit - memory.credit))
    assert len(charges) == 1
