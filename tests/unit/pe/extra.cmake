# Windows libraries for the tests to read. Without clang and lld, those tests pass over them.
find_program(CLANG_PROGRAM clang)
find_program(LLD_LINK_PROGRAM lld-link)
set(pe_fixtures ${CMAKE_CURRENT_BINARY_DIR}/pe_fixtures)
target_compile_definitions(test_pe PRIVATE FIXTURE_FOLDER="${pe_fixtures}")
if(CLANG_PROGRAM AND LLD_LINK_PROGRAM)
    set(from ${CMAKE_CURRENT_LIST_DIR}/fixtures)
    add_custom_command(OUTPUT ${pe_fixtures}/prologues.dll COMMAND ${from}/build ${pe_fixtures}
        DEPENDS ${from}/build ${from}/library.cpp ${from}/prologues.s VERBATIM)
    target_sources(test_pe PRIVATE ${pe_fixtures}/prologues.dll)
endif()
