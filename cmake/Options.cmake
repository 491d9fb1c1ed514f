# Compiler settings for all of the project's own code, and the rule that layers depend one way.

add_library(judder_options INTERFACE)
target_compile_definitions(judder_options INTERFACE _GNU_SOURCE JUDDER_VERSION="${PROJECT_VERSION}")
target_compile_options(judder_options INTERFACE
    -Wall -Wextra -Wshadow -Wformat=2 -Wundef -ffile-prefix-map=${PROJECT_SOURCE_DIR}=judder
    $<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes>
    $<$<BOOL:${JUDDER_WERROR}>:-Werror>)
# gcc checks this too, and knows better than clang which members were left out on purpose.
target_compile_options(judder_options INTERFACE $<$<C_COMPILER_ID:Clang>:-Wno-missing-field-initializers>)

# The tool keeps indexes in 64-bit maps, and on a 32-bit processor each use of one would be warned of.
if(CMAKE_SIZEOF_VOID_P EQUAL 8 OR NOT JUDDER_TOOL)
    target_compile_options(judder_options INTERFACE -Wconversion)
    # Enumerations serve as named integers here, and newer releases of clang would warn of each sum of two.
    target_compile_options(judder_options INTERFACE
        "$<$<C_COMPILER_ID:Clang>:-Wno-enum-enum-conversion;-Wno-enum-float-conversion>")
endif()

# The agent and the programs that tests record are never built with these.
add_library(judder_sanitizers INTERFACE)
if(JUDDER_SANITIZE)
    target_compile_options(judder_sanitizers INTERFACE -fsanitize=${JUDDER_SANITIZE} -fno-sanitize-recover=all)
    target_link_options(judder_sanitizers INTERFACE -fsanitize=${JUDDER_SANITIZE})
endif()

# Refuses an #include in src/LAYER of any folder but its own and the further arguments.
function(judder_check_includes layer)
    file(GLOB files src/${layer}/*.[ch])
    foreach(file IN LISTS files)
        file(STRINGS ${file} lines REGEX "^#include \"[a-z0-9_/]+/")
        foreach(line IN LISTS lines)
            string(REGEX REPLACE "^#include \"([a-z0-9_/]+)/.*" "\\1" used "${line}")
            if(NOT used STREQUAL layer AND NOT used IN_LIST ARGN)
                message(FATAL_ERROR "${file} includes ${used}/, but ${layer}/ may use only: ${ARGN}")
            endif()
        endforeach()
    endforeach()
endfunction()
