# Each fuzz_NAME.c is a libFuzzer target, linked with every layer of the tool. Its first inputs are in seeds/NAME of the
# build folder, if make_seeds puts any there.

add_custom_target(fuzzers)
file(GLOB fuzzers CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzzers)
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE judder_all_layers)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
    add_dependencies(fuzzers ${name})
endforeach()

add_executable(seed_subject seed_subject.c)
target_include_directories(seed_subject PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(seed_subject PRIVATE judder_options judder::judder Threads::Threads)
add_executable(seed_unpack seed_unpack.c)
target_link_libraries(seed_unpack PRIVATE judder_formats_recording)

# The seeds are recorded by an ordinary build of judder, which JUDDER_FUZZ names.
add_custom_command(OUTPUT ${PROJECT_BINARY_DIR}/seeds/made
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/make_seeds ${JUDDER_FUZZ} ${PROJECT_BINARY_DIR}
    DEPENDS make_seeds make_log_seeds make_pe_seeds seed_subject seed_unpack)
add_custom_target(seeds DEPENDS ${PROJECT_BINARY_DIR}/seeds/made)
add_dependencies(fuzzers seeds)
