-- Renders a catalogue as XML from a template, parses that, and passes the result through the pretty-printer.
local pretty, stringx, tablex = require "pl.pretty", require "pl.stringx", require "pl.tablex"
local template, xml = require "pl.template", require "pl.xml"
local page = assert(template.compile([[
<shelf number="$(number)">
# for _, book in ipairs(books) do
  <book year="$(book.year)"><title>$(book.title)</title><tags>$(book.tags)</tags></book>
# end
</shelf>]]))
local subjects = stringx.split("rivers maps bees glass clocks salt bridges")
local bytes, tags = 0, 0
for number = 1, 120 do
  local books = tablex.imap(function(n)
    local subject = subjects[(n * number) % #subjects + 1]
    return { year = 1900 + n * number % 120, title = stringx.title("a history of " .. subject), tags = subject .. ", history" }
  end, tablex.range(1, 20))
  local text = assert(page:render { number = number, books = books, ipairs = ipairs })
  local parsed = {}
  for book in assert(xml.parse(text, false, true)):childtags() do
    local names = stringx.split(book:child_with_name("tags"):get_text(), ","):map(stringx.strip)
    parsed[#parsed + 1] = { year = tonumber(book.attr.year), tags = { table.unpack(names) } }
    tags = tags + #names
  end
  local written = pretty.write(parsed)
  assert(tablex.deepcompare(parsed, assert(pretty.read(written))))
  bytes = bytes + #text + #written
end
print(bytes, tags)
