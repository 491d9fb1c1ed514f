-- Each scene sleeps once, in a stack of its own. It runs on every Lua.
local host = require "host"
local scenes = {}

local function mark() host.sleep(0.003) end
local function fail() error("on purpose") end

function global_function() mark() end
function scenes.global() global_function() end

local Actor = {}
Actor.__index = Actor
function Actor:think() mark() end
local actors = { setmetatable({}, Actor) }
function scenes.method() actors[1]:think() end

local function each(list, callback)
    for _, item in ipairs(list) do callback(item) end
end
function scenes.anonymous() each({ 1 }, function() mark() end) end

function scenes.inner_local()
    local function helper() mark() end
    each({ 1 }, helper)
end

local function last_step() mark() end
local function first_step() return last_step() end
function scenes.tail_call() first_step() end

local function any_arguments(...) mark(...) end
function scenes.vararg() any_arguments(1, 2, 3) end

local Lazy = { __index = function() mark() end }
function scenes.metamethod() local _ = setmetatable({}, Lazy).field end

function scenes.after_error()
    pcall(fail)
    mark()
end

function scenes.in_handler() xpcall(fail, mark) end

local function compare() mark() end
function scenes.sort() table.sort({ 1, 2 }, compare) end

local function called_back() mark() end
function scenes.through_c() host.call(called_back) end

local function walker()
    coroutine.yield()
    mark()
end
local function herder()
    local step = coroutine.wrap(walker)
    step()
    step()
end
function scenes.coroutines() assert(coroutine.resume(coroutine.create(herder))) end
function scenes.resumed_by_c() host.resume(coroutine.create(called_back)) end

local OTHER = "function elsewhere() require('host').sleep(0.003) end elsewhere()"
function scenes.other_state() host.run_in_new_state(OTHER) end
function scenes.other_thread() host.run_in_new_thread(OTHER) end

local function descend(depth)
    if depth == 1 then mark() else descend(depth - 1) end
end
function scenes.deep() descend(100) end
function scenes.too_deep() descend(150) end

for _, scene in pairs(scenes) do scene() end
