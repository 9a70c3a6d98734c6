print(os.execute())
for _, command in ipairs { "true", "exit 3", "kill -s KILL $$" } do
  print(os.execute(command))
  print(io.popen(command):close())
end

local pipe = io.popen("printf 'one\\ntwo'")
print(pipe:read("l", "a"))
print(pipe:seek("set"))
print(pipe:close())

local name = os.tmpname()
pipe = io.popen("cat > " .. name, "w")
pipe:write("through a pipe")
print(pipe:close())
for line in io.lines(name) do print(line) end

-- Files are flushed before a command with a pipe starts
local file = io.open(name, "w")
file:write("pending")
pipe = io.popen("cat " .. name)
print(pipe:read("a"), pipe:close())
file:close()
os.remove(name)

print(os.getenv("A_VARIABLE_THAT_IS_NOT_SET"), os.getenv("a=b"), os.getenv(""), type(os.getenv("PATH")))
