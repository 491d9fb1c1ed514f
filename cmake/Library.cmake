# libjudder, and the writer that it shares with the agent. These run in users' processes, and need libc alone.

judder_check_includes(wire)
judder_check_includes(inprocess/writer wire)
judder_check_includes(inprocess/client wire wire/trace inprocess/writer)

# judder_in_process_objects(LAYER FOLDER...) compiles the sources in those folders of src/ as the objects judder_LAYER.
function(judder_in_process_objects layer)
    set(sources "")
    foreach(folder IN LISTS ARGN)
        file(GLOB found CONFIGURE_DEPENDS src/${folder}/*.c src/${folder}/*.S)
        list(APPEND sources ${found})
    endforeach()
    add_library(judder_${layer} OBJECT ${sources})
    set_target_properties(judder_${layer} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
    target_include_directories(judder_${layer} PUBLIC src include)
    target_link_libraries(judder_${layer} PRIVATE judder_options)
    # Hooks are optimised in every build, since they run on the program's stacks and rely on tail calls.
    target_compile_options(judder_${layer} PRIVATE -O2 -fno-plt -fasynchronous-unwind-tables -U_FORTIFY_SOURCE)
    target_compile_options(judder_${layer} PRIVATE -fdata-sections) # for the agent's link
    # They wrap each form of a function by its own name, and make system calls with the kernel's plain structures.
    target_compile_options(judder_${layer} PRIVATE -U_FILE_OFFSET_BITS -U_TIME_BITS)
    # The header's aliases hold for one object each, so the linker must not merge the objects' code.
    target_compile_options(judder_${layer} PRIVATE -fno-lto "SHELL:-include inprocess/writer/unchecked_copies.h")
    if(judder_processor STREQUAL arm) # whose stacks are unwound by debug information
        target_compile_options(judder_${layer} PRIVATE -g)
    endif()
endfunction()

judder_in_process_objects(writer inprocess/writer)
# The tool compiles wire/trace again, as a layer of its own, which may be built with sanitizers.
judder_in_process_objects(client inprocess/client wire/trace)

add_library(judder_shared SHARED $<TARGET_OBJECTS:judder_writer> $<TARGET_OBJECTS:judder_client>)
add_library(judder_static STATIC $<TARGET_OBJECTS:judder_writer> $<TARGET_OBJECTS:judder_client>)
set_target_properties(judder_shared judder_static PROPERTIES OUTPUT_NAME judder)
set_target_properties(judder_shared PROPERTIES EXPORT_NAME judder VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(judder_static PROPERTIES EXPORT_NAME static)
set(version_script ${PROJECT_SOURCE_DIR}/src/inprocess/client/judder.map)
set_target_properties(judder_shared PROPERTIES LINK_DEPENDS ${version_script})
target_link_options(judder_shared PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,--version-script,${version_script})
foreach(target judder_shared judder_static)
    target_include_directories(${target} INTERFACE
        $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
endforeach()
add_library(judder::judder ALIAS judder_shared)
add_library(judder::static ALIAS judder_static)

set(JUDDER_LIBRARY_FOLDER lib CACHE STRING "The folder of the prefix that libjudder is installed in")
mark_as_advanced(JUDDER_LIBRARY_FOLDER)
set(folder ${JUDDER_LIBRARY_FOLDER})
include(CMakePackageConfigHelpers)
write_basic_package_version_file(judderConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
configure_file(cmake/judder.pc.in judder.pc @ONLY)
install(TARGETS judder_shared judder_static EXPORT judder DESTINATION ${folder} COMPONENT library)
install(EXPORT judder NAMESPACE judder:: FILE judderConfig.cmake DESTINATION ${folder}/cmake/judder COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/judderConfigVersion.cmake DESTINATION ${folder}/cmake/judder COMPONENT library)
install(FILES ${PROJECT_BINARY_DIR}/judder.pc DESTINATION ${folder}/pkgconfig COMPONENT library)
install(DIRECTORY include/ DESTINATION include)
install(FILES bindings/guile/judder.scm DESTINATION share/guile/site/3.0)
