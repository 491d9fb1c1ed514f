-- Frame 10 is late in a compiled loop, and frame 20 in LÖVE's own code. A second thread has a Lua of its own.
local THREAD = [[
local function count_in_thread()
    local sum = 0
    for number = 1, 3e7 do sum = sum + number % 7 end
    return sum
end
count_in_thread()
]]

local function find_path()
    local cost, deadline = 0, os.clock() + 0.1
    while os.clock() < deadline do
        for step = 1, 100000 do cost = cost + step % 7 end
    end
    return cost
end

local function load_portrait()
    local deadline = os.clock() + 0.1
    while os.clock() < deadline do love.image.newImageData(1000, 1000):release() end
end

local frame, thread = -1, love.thread.newThread(THREAD)

function love.update()
    frame = frame + 1
    if frame == 10 then find_path() end
    if frame == 20 then load_portrait() end
    if frame == 25 then
        thread:start()
        thread:wait()
        love.event.quit()
    end
end
