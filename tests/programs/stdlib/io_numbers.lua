-- Numerals that begin as plain ones do, in the middle of what has been read ahead and across its end.
local numerals = {
  "12", "-12", "+12", "-0", "-0.0", "007", "1.5", "1.", ".5", "1e2", "1.5E-1", "0x1F", "12x", "1.5.5", "1,2", "1-2",
  "999999999999999999", "9223372036854775808", "0." .. ("3"):rep(50), ("1"):rep(201),
}
for _, numeral in ipairs(numerals) do
  for _, padding in ipairs{1, 4092, 4093, 4094} do
    for _, ending in ipairs{"", "\n"} do
      local file = io.tmpfile()
      file:write("0", (" "):rep(padding), numeral, ending)
      file:seek("set")
      local _, number = file:read("n", "*n")
      print(number, (("%q"):format(file:read("a")):gsub("\n", "n")))
      file:close()
    end
  end
end
