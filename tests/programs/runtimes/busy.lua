-- One long frame, which works or hangs as SCENE says.

function add(a, b) return a + b end

function crunch()
    local stop = os.clock() + 0.3
    while os.clock() < stop do
        for _ = 1, 100000 do end
    end
end

function work()
    for step = 1, 1234 do add(step, 1) end
    crunch()
end

function ask_player()
    local answer = io.read()
    return answer
end

function hang() coroutine.wrap(ask_player)() end

function update(frame)
    if frame == 10 then _G[os.getenv("SCENE")]() end
    return frame == 20
end
