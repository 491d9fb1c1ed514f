-- Prints how often it called some functions. `heavy` takes 0.18 s of CPU time, and `light` 0.08.
local calls = { heavy = 0, light = 0, leaf = 0, finish = 0, spread = 0, step = 0 }

local function leaf(number)
    calls.leaf = calls.leaf + 1
    return number % 7
end

local function finish(number)
    calls.finish = calls.finish + 1
    return leaf(number)
end

local function spread(...)
    calls.spread = calls.spread + 1
    return finish(select("#", ...))
end

local function heavy(seconds)
    calls.heavy = calls.heavy + 1
    local sum, deadline = 0, os.clock() + seconds
    while os.clock() < deadline do
        for number = 1, 20000 do sum = sum + number % 7 end
    end
    return sum
end

local function light(seconds)
    calls.light = calls.light + 1
    local sum, deadline = 0, os.clock() + seconds
    while os.clock() < deadline do
        for number = 1, 20000 do sum = sum + number % 5 end
    end
    return sum
end

local function step()
    calls.step = calls.step + 1
    coroutine.yield()
end

local function actor()
    light(0.08)
    for _ = 1, 1000 do step() end
end

heavy(0.18)
local coroutine_ = coroutine.create(actor)
while coroutine.resume(coroutine_) do end
for number = 1, 3000 do
    leaf(number)
    pcall(spread, number, number)
end
for name, count in pairs(calls) do print(name, count) end
print("hook", debug.gethook() ~= nil)
