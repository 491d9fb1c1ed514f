# Libraries for the tests to load: mostly one source, compiled and packaged in each way that the code must understand.
if(NOT CMAKE_CROSSCOMPILING)
    enable_language(CXX)
endif()
find_program(CLANG_PROGRAM clang)
find_program(DWZ_PROGRAM dwz)
find_program(GOLD_PROGRAM ld.gold)

set(fixture_sources ${CMAKE_CURRENT_LIST_DIR}/fixtures)
set(fixture_folder ${CMAKE_CURRENT_BINARY_DIR}/symbols_fixtures)
file(MAKE_DIRECTORY ${fixture_folder})
add_custom_target(symbols_fixtures)
add_dependencies(support_symbols symbols_fixtures)
target_compile_definitions(support_symbols PRIVATE FIXTURE_FOLDER="${fixture_folder}")
target_link_libraries(support_symbols PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# symbols_fixture(NAME COMPILER SOURCE [FLAGS flag...] [THEN COMMAND ...]) makes NAME.so.
function(symbols_fixture name compiler source)
    cmake_parse_arguments(fixture "" "" "FLAGS;THEN" ${ARGN})
    add_custom_command(OUTPUT ${fixture_folder}/${name}.so
        COMMAND ${compiler} -shared -fPIC -O2 -g -Wl,--build-id ${fixture_FLAGS}
            ${fixture_sources}/${source} -o ${name}.so
        ${fixture_THEN}
        DEPENDS ${fixture_sources}/${source} WORKING_DIRECTORY ${fixture_folder} VERBATIM)
    target_sources(symbols_fixtures PRIVATE ${fixture_folder}/${name}.so)
endfunction()

function(symbols_split_fixture name)
    symbols_fixture(${name} ${CMAKE_C_COMPILER} chain.c FLAGS ${ARGN} THEN
        COMMAND ${CMAKE_OBJCOPY} --only-keep-debug ${name}.so ${name}.debug
        COMMAND ${CMAKE_OBJCOPY} --strip-all --add-gnu-debuglink=${name}.debug ${name}.so)
endfunction()

set(no_tables -fno-asynchronous-unwind-tables -fno-unwind-tables)
symbols_fixture(optimised ${CMAKE_C_COMPILER} chain.c FLAGS -fomit-frame-pointer -Wl,-z,lazy)
symbols_fixture(frame_pointers ${CMAKE_C_COMPILER} chain.c FLAGS -fno-omit-frame-pointer)
symbols_fixture(unoptimised ${CMAKE_C_COMPILER} chain.c FLAGS -O0)
symbols_fixture(no_tables ${CMAKE_C_COMPILER} chain.c FLAGS -g0 -fno-omit-frame-pointer ${no_tables})
symbols_fixture(debug_frame ${CMAKE_C_COMPILER} chain.c FLAGS -fomit-frame-pointer ${no_tables})
symbols_fixture(stripped ${CMAKE_C_COMPILER} chain.c FLAGS -s)
symbols_fixture(compressed ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-5 -gz)
symbols_fixture(dwarf4 ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-4)
symbols_fixture(dwo ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-5 -gsplit-dwarf)
symbols_fixture(dwo4 ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-4 -gsplit-dwarf)
symbols_fixture(dwo_lost ${CMAKE_C_COMPILER} chain.c FLAGS -gsplit-dwarf THEN COMMAND sh -c "rm -f dwo_lost*.dwo")
symbols_split_fixture(split)
symbols_split_fixture(split_no_id -Wl,--build-id=none)

# The tests pass over these where they are missing.
if(CLANG_PROGRAM AND NOT CMAKE_CROSSCOMPILING)
    symbols_fixture(clang ${CLANG_PROGRAM} chain.c FLAGS -gdwarf-5 -fno-omit-frame-pointer)
    symbols_fixture(clang_dwo ${CLANG_PROGRAM} chain.c FLAGS -gdwarf-5 -gsplit-dwarf -fno-split-dwarf-inlining)
endif()
if(CMAKE_CXX_COMPILER)
    symbols_fixture(scopes ${CMAKE_CXX_COMPILER} scopes.cpp)
endif()
if(GOLD_PROGRAM)
    symbols_fixture(gold ${CMAKE_C_COMPILER} chain.c FLAGS -fuse-ld=gold)
endif()
if(DWZ_PROGRAM)
    symbols_fixture(dwz ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-4 THEN
        COMMAND ${CMAKE_COMMAND} -E copy dwz.so dwz.twin
        COMMAND ${DWZ_PROGRAM} -m dwz.shared -M dwz.shared dwz.so dwz.twin)
    symbols_fixture(debug_sup ${CMAKE_C_COMPILER} chain.c FLAGS -gdwarf-5 THEN
        COMMAND ${CMAKE_COMMAND} -E copy debug_sup.so debug_sup.twin
        COMMAND ${DWZ_PROGRAM} --dwarf-5 -m debug_sup.shared -M debug_sup.shared debug_sup.so debug_sup.twin)
endif()
