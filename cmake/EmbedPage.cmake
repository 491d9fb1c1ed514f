# Joins the page's scripts and styles into one C file:   cmake -DFOLDER=src/ui/page/web -DOUTPUT=FILE -P EmbedPage.cmake
#
# The scripts are modules, so that tsc and eslint can check them. Here they lose their imports and share one scope,
# which needs no bundler. So their top-level names must differ, and their imports may form no cycle.

cmake_minimum_required(VERSION 3.18)

# Appends a script to `scripts`, after all that it imports.
function(add_script file)
    if(NOT file IN_LIST scripts)
        file(READ ${file} text)
        string(REGEX MATCHALL "} from \"\\./[a-z_]+\\.js" imports "${text}")
        foreach(import IN LISTS imports)
            string(REGEX REPLACE ".*/" "" name "${import}")
            add_script(${FOLDER}/${name})
        endforeach()
        set(scripts ${scripts} ${file} PARENT_SCOPE)
    endif()
endfunction()

function(embed name)
    set(text "")
    foreach(file IN LISTS ARGN)
        file(READ ${file} part)
        string(APPEND text "\n${part}")
    endforeach()
    string(REGEX REPLACE "\nimport {[^}]*} from [^\n]*" "" text "${text}")
    string(REPLACE "\nexport " "\n" text "${text}")
    string(SHA256 hash "${text}")
    string(HEX "${text}" hex)
    string(REGEX REPLACE "(..)" "0x\\1," hash ${hash})
    string(REGEX REPLACE "(..)" "0x\\1," hex ${hex})
    set(source "${source}const struct asset ${name} = {(const unsigned char[]){${hex}0}, {${hash}}};\n" PARENT_SCOPE)
endfunction()

add_script(${FOLDER}/main.js)
file(GLOB styles ${FOLDER}/*.css)

set(source "#include \"ui/page/assets.h\"\n")
embed(PAGE_SCRIPT ${scripts})
embed(PAGE_STYLE ${styles})
file(WRITE ${OUTPUT} "${source}")
