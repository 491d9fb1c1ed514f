-- Runs code from Debian's packages: real_work.lua WITNESS PROGRAM ROUNDS
--
-- The witness prints a number for each function, by its file and first line: `profile` the samples of LuaJIT's own
-- profiler, and `count` the calls that a debug hook sees. `none` prints nothing.
local witness, program, rounds = arg[1], arg[2], tonumber(arg[3])
package.path = "/usr/share/lua/5.1/?.lua;/usr/share/lua/5.1/?/init.lua"

local function read_source(module)
    local file = assert(io.open("/usr/share/lua/5.1/" .. module .. ".lua"))
    local text = file:read("*a")
    file:close()
    return text
end

local PROGRAMS = {}

function PROGRAMS.dkjson()
    local json, level = require "dkjson", {}
    for index = 1, 500 do
        level[index] = { name = "tile\t" .. index, x = index / 7, tags = { "a", "b", index }, solid = index % 2 == 0 }
    end
    return function() assert(#json.decode(json.encode(level, { indent = true })) == 500) end
end

function PROGRAMS.luacheck()
    local luacheck, text = require "luacheck", read_source("dkjson")
    return function() assert(luacheck.get_report(text).warnings) end
end

local numbers = {}
local function add(function_, amount)
    if function_.what == "Lua" and function_.source:find("^@/usr/share") then
        local key = function_.source:sub(2) .. ":" .. function_.linedefined
        numbers[key] = (numbers[key] or 0) + amount
    else
        numbers.other = (numbers.other or 0) + amount
    end
end

if witness == "count" then
    if jit then jit.off() end
    debug.sethook(function() add(debug.getinfo(2, "S"), 1) end, "c")
elseif witness == "profile" then
    require("jit.profile").start("fi1", function(thread, samples, state)
        if state == "G" then
            numbers.collector = (numbers.collector or 0) + samples
        else
            add(debug.getinfo(thread, 0, "S"), samples)
        end
    end)
end
local run = PROGRAMS[program]()
for _ = 1, rounds do run() end
if witness == "count" then debug.sethook() end
if witness == "profile" then require("jit.profile").stop() end
for key, number in pairs(numbers) do print(key, number) end
