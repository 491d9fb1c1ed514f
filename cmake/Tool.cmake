# The judder command: one static library for each folder of src/, which may use only the layers that it names.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(LZMA REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)

# On a 32-bit processor, a recording may still pass 2 GiB, and be made after 2038.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    set(wide_types _FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()

add_library(judder_all_layers INTERFACE) # for tests

# judder_layer(FOLDER [USES folder...] [LINKS library...]) makes the library judder_FOLDER, with _ for each slash.
# The folder may include the layers that it uses, and all that those use. They must be declared first, so no two
# layers can depend on each other.
function(judder_layer folder)
    cmake_parse_arguments(layer "" "" "USES;LINKS" ${ARGN})
    string(REPLACE / _ target judder_${folder})
    set(visible wire)
    foreach(used IN LISTS layer_USES)
        string(REPLACE / _ used_target judder_${used})
        if(NOT TARGET ${used_target})
            message(FATAL_ERROR "${folder}/ uses ${used}/, which is not among the layers below it")
        endif()
        get_target_property(below ${used_target} JUDDER_VISIBLE_LAYERS)
        list(APPEND visible ${used} ${below})
        list(APPEND layer_LINKS ${used_target})
    endforeach()
    list(REMOVE_DUPLICATES visible)
    judder_check_includes(${folder} ${visible})

    file(GLOB sources CONFIGURE_DEPENDS src/${folder}/*.c)
    add_library(${target} STATIC ${sources})
    set_target_properties(${target} PROPERTIES JUDDER_VISIBLE_LAYERS "${visible}")
    target_include_directories(${target} PUBLIC src include)
    target_compile_definitions(${target} PUBLIC ${wide_types})
    target_link_libraries(${target} PUBLIC judder_options judder_sanitizers ${layer_LINKS})
    target_link_libraries(judder_all_layers INTERFACE ${target})
endfunction()

judder_layer(base LINKS m)
judder_layer(wire/trace)
include(src/runtimes/layers.cmake)
judder_layer(model USES base runtimes)
foreach(area analysis formats recorder/symbols recorder ui)
    include(src/${area}/layers.cmake)
endforeach()
