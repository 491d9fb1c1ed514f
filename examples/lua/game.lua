-- Three seconds of a game, with three late frames.

local function flood_fill(size)
    local distance, queue, head = { [0] = 0 }, { 0 }, 1
    while queue[head] do
        local cell = queue[head]
        for neighbour = cell + 1, cell + size, size - 1 do
            if neighbour < size * size and not distance[neighbour] then
                distance[neighbour] = distance[cell] + 1
                queue[#queue + 1] = neighbour
            end
        end
        head = head + 1
    end
    return distance
end

function patrol()
    for step = 1, math.huge do
        flood_fill(step == 60 and 600 or 8)
        coroutine.yield()
    end
end

local function rank_scores(count)
    local scores = {}
    for place = 1, count do
        scores[place] = math.random(1000000)
    end
    table.sort(scores)
end

local function save_game()
    host.sleep(0.06)
end

local guard = coroutine.wrap(patrol)

function update(frame)
    guard()
    rank_scores(frame == 100 and 100000 or 10)
    if frame == 140 then
        save_game()
    end
    return frame == 180
end
