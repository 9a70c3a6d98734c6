"""`table.sort` makes lua5.3's comparisons. Under 130 elements, lua5.3 never picks a pivot by the clock."""

import math

from hypothesis import example, given
from hypothesis import strategies as st
from stdlib.twins import MoonletFunction, Twins

logged = Twins("""
local order, through_proxy = ...
local keys, items, log = {select(3, ...)}, {}, {}
for i = 1, #keys do items[i] = i end
local t = items
if through_proxy == 1 then
  t = setmetatable({}, {
    __len = function() return #items end,
    __index = function(_, i) log[#log + 1] = "r" .. i return items[i] end,
    __newindex = function(_, i, v) log[#log + 1] = "w" .. i items[i] = v end,
  })
end
local outcome = try(table.sort, t, function(a, b)
  log[#log + 1] = a .. "<" .. b
  if order == "valid" then return keys[a] < keys[b] end
  if order == "reflexive" then return keys[a] <= keys[b] end
  if (keys[a] + #log) % 3 > 0 then return 0, false end
end)
return outcome .. table.concat(log, " ") .. " = " .. table.concat(items, " ")
""")
natural = Twins("local t = {...} return try(table.sort, t) .. describe(table.unpack(t))")

ties = st.sampled_from([0, 0.0, -0.0, 1, 1.0, 2**53, 2.0**53, 2**53 + 1, math.inf])


@given(
    st.sampled_from(["valid", "valid", "reflexive", "erratic"]),
    st.integers(0, 1),
    st.lists(st.integers(0, 9), max_size=120),
)
def test_comparisons_and_accesses_agree_with_lua(order, through_proxy, keys):
    logged.assert_agree(order, through_proxy, *keys)


@given(
    st.lists(ties, max_size=12)
    | st.lists(st.floats() | st.integers(-9, 9), max_size=12)
    | st.lists(st.text("aB\0\xe9", max_size=3), max_size=12)
    | st.lists(st.sampled_from([1, "1"]), max_size=4)
)
@example([1.0, 1, 0.0, -0.0, 1, 0])
def test_natural_order_agrees_with_lua(values):
    natural.assert_agree(*values)


def test_an_adversary_cannot_make_it_quadratic():
    # The comparator fixes each value as late as it can, so that any pivot turns out to be among the smallest.
    sort_against_adversary = MoonletFunction("""
    local size = ...
    local items, values, fixed, candidate, comparisons = {}, {}, 0, nil, 0
    for i = 1, size do items[i] = i end
    table.sort(items, function(a, b)
      comparisons = comparisons + 1
      if not values[a] and not values[b] then
        fixed = fixed + 1
        values[a == candidate and a or b] = fixed
      end
      candidate = not values[a] and a or not values[b] and b or candidate
      return (values[a] or size) < (values[b] or size)
    end)
    for i = 2, size do assert((values[items[i - 1]] or size) <= (values[items[i]] or size)) end
    return comparisons
    """)
    assert sort_against_adversary(2000) < 4 * 2000 * math.log2(2000)
