-- Frame 11 is late, for three full collections of a large heap. Prints the CPU time that they took.
local host = require "host"
local heap = {}
collectgarbage("stop")
for row = 1, 700 do
    heap[row] = {}
    for column = 1, 1000 do heap[row][column] = {} end
end
collectgarbage("restart")

local function free_level()
    local start = os.clock()
    collectgarbage("collect")
    collectgarbage("collect")
    heap = nil
    collectgarbage("collect")
    print(os.clock() - start)
end

local function compute()
    local deadline = os.clock() + 0.03
    while os.clock() < deadline do end
end

for frame = 0, 15 do
    if frame == 11 then free_level() end
    if frame == 13 then compute() end
    host.sleep(0.004)
    host.frame()
end
