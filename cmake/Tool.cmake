# The judder command: one static library for each folder of src/, which may use only the layers that it names.

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(DW REQUIRED IMPORTED_TARGET libdw libelf)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_path(IBERTY_INCLUDE_DIR demangle.h PATH_SUFFIXES libiberty REQUIRED)

# On a 32-bit processor, a recording may still pass 2 GiB, and be made after 2038.
if(CMAKE_SIZEOF_VOID_P EQUAL 4)
    set(wide_types _FILE_OFFSET_BITS=64 _TIME_BITS=64)
endif()

# judder_layer(NAME [USES layer...] [LINKS library...])
function(judder_layer name)
    cmake_parse_arguments(layer "" "" "USES;LINKS" ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS src/${name}/*.c)
    judder_check_includes(${name} ${layer_USES})
    list(REMOVE_ITEM layer_USES wire)
    list(TRANSFORM layer_USES PREPEND judder_)
    add_library(judder_${name} STATIC ${sources})
    target_include_directories(judder_${name} PUBLIC src include)
    target_compile_definitions(judder_${name} PUBLIC ${wide_types})
    target_link_libraries(judder_${name} PUBLIC judder_options judder_sanitizers ${layer_USES} ${layer_LINKS})
endfunction()

judder_layer(base LINKS m)
judder_layer(trace USES wire)
judder_layer(python USES wire)
judder_layer(model USES base wire)
judder_layer(analysis USES base model)
judder_layer(symbols USES base LINKS PkgConfig::DW ${IBERTY_LIBRARY})
target_include_directories(judder_symbols SYSTEM PRIVATE ${IBERTY_INCLUDE_DIR})
judder_layer(capture USES base model LINKS PkgConfig::ZSTD)
judder_layer(import USES base model LINKS PkgConfig::JANSSON)
judder_layer(perf USES base)
judder_layer(record USES base wire trace python model analysis symbols capture perf LINKS Threads::Threads)
judder_layer(output USES base trace model analysis LINKS PkgConfig::JANSSON)
judder_layer(page USES base model analysis output)

file(GLOB page_assets CONFIGURE_DEPENDS src/page/web/*.js src/page/web/*.css)
add_custom_command(OUTPUT page_assets.c DEPENDS ${page_assets} cmake/EmbedPage.cmake
    COMMAND ${CMAKE_COMMAND} -DFOLDER=${PROJECT_SOURCE_DIR}/src/page/web -DOUTPUT=page_assets.c
            -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake VERBATIM)
target_sources(judder_page PRIVATE page_assets.c)

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.c)
judder_check_includes(cli page base trace perf model analysis capture import record output)
add_executable(judder ${cli_sources})
target_link_libraries(judder PRIVATE judder_page judder_import judder_record judder_output)
add_dependencies(judder agent)
install(TARGETS judder RUNTIME DESTINATION bin)
