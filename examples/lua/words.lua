-- A script for any Lua interpreter: `judder run -- lua5.4 examples/lua/words.lua`, and then `judder profile`.

local function spell(number)
    local letters = {}
    repeat
        letters[#letters + 1] = string.char(97 + number % 26)
        number = math.floor(number / 26)
    until number == 0
    return table.concat(letters)
end

local function build_words(count)
    local words = {}
    for number = 1, count do words[number] = spell(number * 7919) end
    table.sort(words)
    return words
end

print(#build_words(50000) .. " words")
