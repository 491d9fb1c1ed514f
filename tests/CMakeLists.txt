pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
# cmocka 2 deprecates assertions whose successors cmocka 1 lacks.
add_compile_definitions(CMOCKA_DISABLE_DEPRECATION_WARNINGS)

# Each tests/unit/LAYER/test_NAME.c is a program, linked with the tool's layers and with the other C files of its folder.
file(GLOB unit_tests CONFIGURE_DEPENDS unit/*/test_*.c)
foreach(source IN LISTS unit_tests)
    get_filename_component(name ${source} NAME_WE)
    get_filename_component(folder ${source} DIRECTORY)
    get_filename_component(layer ${folder} NAME)
    file(GLOB support CONFIGURE_DEPENDS ${folder}/*.c)
    list(FILTER support EXCLUDE REGEX "/test_[a-z0-9_]*\\.c$")
    if(support AND NOT TARGET support_${layer})
        add_library(support_${layer} STATIC ${support})
        target_include_directories(support_${layer} PRIVATE unit)
        target_link_libraries(support_${layer} PUBLIC judder_all_layers PkgConfig::CMOCKA)
    endif()
    add_executable(${name} ${source})
    target_include_directories(${name} PRIVATE unit)
    target_link_libraries(${name} PRIVATE $<TARGET_NAME_IF_EXISTS:support_${layer}> judder_all_layers PkgConfig::CMOCKA)
    add_test(NAME ${name} COMMAND ${name})
endforeach()

# A folder whose tests need more than that says so itself.
file(GLOB extras CONFIGURE_DEPENDS unit/*/extra.cmake)
foreach(extra IN LISTS extras)
    include(${extra})
endforeach()
