-- Builds the command line of a backup tool, parses good and bad invocations, and formats its help.
local argparse = require "argparse"
local function new_parser()
  local parser = argparse("backup", "Copies folders to a vault."):command_target("command")
  parser:flag("-v --verbose", "Say more."):count("0-3")
  parser:option("--vault", "Where the copies are kept.", "vault")
  local save = parser:command("save", "Make a snapshot.")
  save:argument("folders", "What to copy."):args("+")
  save:option("-x --exclude", "A pattern to skip."):count("*")
  save:mutex(save:flag("--fast", "Compress little."), save:flag("--small", "Compress hard."))
  local prune = parser:command("prune", "Drop old snapshots.")
  prune:option("-k --keep", "How many stay.", "7"):convert(tonumber)
  prune:option("--by", "The period."):choices { "day", "week" }
  return parser
end
local accepted, bytes = 0, 0
for round = 1, 150 do
  local parser = new_parser()
  for _, words in ipairs {
    { "-vv", "save", "home", "work", "-x", "*.tmp", "--exclude=cache", "--fast" },
    { "--vault", "disk" .. round, "prune", "-k", tostring(round), "--by", "week" },
    { "save", "home", "--fast", "--small" },
    { "prune", "--kep", "3" },
  } do
    local ok, result = parser:pparse(words)
    if ok then accepted = accepted + (result.keep or #result.folders) else bytes = bytes + #result end
  end
  bytes = bytes + #parser:get_help()
end
print(accepted, bytes)
