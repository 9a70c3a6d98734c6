-- Whether a value that `and` or `or` chose has a name. 5.1 follows the jumps, and may even give a wrong one.
local atoms = { "a", "b", "G", "t.x", "a == b", "not a", "f()" }
for _, form in ipairs { "A or B", "A and B or C", "(A or B) and C", "A and (B or C)" } do
  for i, A in ipairs(atoms) do
    local expression = form:gsub("%u", { A = A, B = atoms[i * 2 % #atoms + 1], C = atoms[i * 3 % #atoms + 1] })
    local source = "local a, b, t, f = ... if a then G = nil end return (" .. expression .. ") + 1"
    print(expression, pcall((loadstring or load)(source, "=case"), {}, nil, {}, function() end))
  end
end
