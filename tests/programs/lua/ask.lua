-- Presents some frames, and then hangs in a coroutine until it reads a line.
local host = require "host"

local function ask_player()
    local answer = io.read()
    return answer
end

local function dialogue() print(ask_player()) end

for _ = 1, 10 do
    host.sleep(0.004)
    host.frame()
end
coroutine.wrap(dialogue)()
