-- Each scene has a frame of its own, in which it calls `mark` once. The frame's number and the scene's name are printed.

function mark() host.sleep(0.03) end
function fail() error("on purpose") end
function fail_deeply() fail() end

function after_error()
    pcall(fail_deeply)
    mark()
end

function in_handler() xpcall(fail_deeply, mark) end

function rethrow()
    pcall(fail_deeply)
    fail()
end

function after_nested_errors()
    pcall(rethrow)
    mark()
end

function leaves_by_error()
    mark()
    fail_deeply()
end

function after_error_in_host() mark() end

function count_down(left)
    if left == 0 then return mark() end
    return count_down(left - 1)
end

function in_tail_calls() count_down(100000) end

function ends_in_c() return math.abs(-1) end

function after_tail_calls()
    ends_in_c()
    mark()
end

function callback() mark() end
function through_c() host.repeat_call(1, callback) end

function wait_a_turn()
    coroutine.yield()
    mark()
    coroutine.yield()
end

function actor() wait_a_turn() end

local waiting = coroutine.create(actor)

function after_yield()
    coroutine.resume(waiting)
    mark()
end

function resume_actor() coroutine.resume(waiting) end
function resumed_elsewhere() host.repeat_call(1, resume_actor) end

function outer_actor()
    local inner = coroutine.create(actor)
    coroutine.resume(inner)
    coroutine.resume(inner)
end

function nested_coroutines() coroutine.resume(coroutine.create(outer_actor)) end

function after_coroutine_failed()
    pcall(coroutine.wrap(fail_deeply))
    mark()
end

function after_coroutines_were_collected()
    for _ = 1, 5000 do
        coroutine.resume(coroutine.create(actor))
    end
    collectgarbage()
    mark()
end

function descend(left)
    if left == 0 then mark() else descend(left - 1) end
end

function deep() descend(100) end
function deeper() descend(1000) end
function deepest() descend(70000) end

function after_overflow()
    assert(not pcall(descend, -1))
    mark()
end

local scenes = {
    "after_error", "in_handler", "after_nested_errors", "leaves_by_error", "after_error_in_host", "in_tail_calls",
    "after_tail_calls", "through_c", "after_yield", "resumed_elsewhere", "nested_coroutines", "after_coroutine_failed",
    "after_coroutines_were_collected", "deep", "deeper", "deepest", "after_overflow",
}

function update(frame)
    local scene = scenes[frame - 1]
    if scene then
        print(frame - 1, scene)
        _G[scene]()
    end
    return frame > #scenes
end
