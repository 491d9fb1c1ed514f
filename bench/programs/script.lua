-- A fixed piece of work: deep calls in a coroutine, and allocation. The argument is the number of rounds.
local function fibonacci(number)
    if number < 2 then return number end
    return fibonacci(number - 1) + fibonacci(number - 2)
end

local function build_words(count)
    local words = {}
    for number = 1, count do words[number] = tostring(number * 7919 % 10007) end
    table.sort(words)
    return #words
end

local start = os.clock()
for _ = 1, tonumber(arg[1]) do
    coroutine.wrap(fibonacci)(30)
    build_words(30000)
end
print("seconds", os.clock() - start)
