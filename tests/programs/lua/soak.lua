-- For the given seconds: coroutines, errors, stacks that grow and shrink, finalizers, and code that is compiled and
-- thrown away. It checks its own results.
local load_text = loadstring or load

local function grow_tree(depth)
    if depth == 0 then return { name = tostring(depth) .. "leaf" } end
    return { grow_tree(depth - 1), grow_tree(depth - 1) }
end

local function count_leaves(tree)
    if tree.name then return 1 end
    return count_leaves(tree[1]) + count_leaves(tree[2])
end

local function descend(depth, ...)
    if depth == 0 then return coroutine.yield(select("#", ...)) end
    return 1 + descend(depth - 1, ...)
end

local function worker(depth)
    assert(descend(depth, 1, 2, 3) == depth)
    assert(count_leaves(grow_tree(6)) == 64)
    error({ code = depth })
end

local function run_workers(round)
    local workers = {}
    for index = 1, 40 do
        workers[index] = coroutine.create(worker)
        assert(select(2, coroutine.resume(workers[index], (round + index * 7) % 180)) == 3)
    end
    for index = 1, 30 do
        local succeeded, problem = coroutine.resume(workers[index], 0)
        assert(not succeeded and problem.code == (round + index * 7) % 180)
    end
end

local function run_new_code(round)
    local text = ("local sum = 0 for i = 1, 3000 do sum = sum + %d end return sum"):format(round % 1000)
    assert(load_text(text, "=generated" .. round % 50)() == 3000 * (round % 1000))
end

local function sort_words()
    local words = {}
    for word in ("the quick brown fox "):rep(100):gsub("%a+", string.upper):gmatch("%a+") do words[#words + 1] = word end
    table.sort(words, function(a, b) return a > b end)
    assert(words[1] == "THE")
end

local finalized = 0
local function finalize() finalized = finalized + count_leaves(grow_tree(2)) end
local function leave_garbage()
    if newproxy then getmetatable(newproxy(true)).__gc = finalize else setmetatable({}, { __gc = finalize }) end
end

local kept, round, deadline = {}, 0, os.time() + tonumber(arg[1])
while os.time() < deadline do
    round = round + 1
    run_workers(round)
    run_new_code(round)
    sort_words()
    leave_garbage()
    kept[round % 200] = grow_tree(10)
    if round % 500 == 0 then collectgarbage() end
    if jit and round % 100 == 0 then jit.flush() end
end
assert(finalized > 0)
print(round, "rounds")
