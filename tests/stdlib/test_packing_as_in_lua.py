"""Random `string.pack` formats and data against real Lua."""

from hypothesis import given
from hypothesis import strategies as st
from stdlib.twins import Twins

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
