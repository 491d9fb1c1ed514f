# The Python package, built for each interpreter whose headers are found. All versions share one folder,
# lib/judder/python/judder, where the agent looks. bindings/python/setup.py builds the same for pip.

set(JUDDER_PYTHONS "" CACHE STRING "Python interpreters to build for, before those on the PATH")

set(python_source ${PROJECT_SOURCE_DIR}/bindings/python)
set(python_folder ${PROJECT_BINARY_DIR}/lib/judder/python/judder)
file(MAKE_DIRECTORY ${python_folder})
file(GLOB python_files CONFIGURE_DEPENDS ${python_source}/judder/*.py ${python_source}/judder/*.pyi
    ${python_source}/judder/py.typed)
foreach(file IN LISTS python_files)
    configure_file(${file} ${python_folder}/ COPYONLY)
endforeach()
file(GLOB python_native_sources CONFIGURE_DEPENDS ${python_source}/native/*.c)
file(GLOB python_shared_sources CONFIGURE_DEPENDS src/runtimes/cpython/*.c src/runtimes/cpython/module/*.c)
judder_check_includes(runtimes/cpython/module runtimes runtimes/cpython runtimes/cpython/inprocess)
add_custom_target(python)
add_dependencies(judder python)

function(judder_python_library target file headers)
    add_library(${target} MODULE ${ARGN} ${python_shared_sources})
    set_target_properties(${target} PROPERTIES PREFIX "" SUFFIX "" OUTPUT_NAME ${file}
        LIBRARY_OUTPUT_DIRECTORY ${python_folder} C_VISIBILITY_PRESET hidden)
    target_include_directories(${target} PRIVATE src include)
    target_include_directories(${target} SYSTEM PRIVATE ${headers})
    target_link_libraries(${target} PRIVATE judder_options)
    target_link_options(${target} PRIVATE LINKER:-z,now,-z,nodelete,--version-script,${python_source}/exports.map)
    add_dependencies(python ${target})
endfunction()

set(python_candidates ${JUDDER_PYTHONS})
if(NOT CMAKE_CROSSCOMPILING)
    # The system's own comes first, since that is the one that services run on.
    list(APPEND python_candidates /usr/bin/python3 python3 python3.11 python3.12 python3.13 python3.14)
endif()
set(python_versions "")
foreach(interpreter IN LISTS python_candidates)
    execute_process(COMMAND ${interpreter} -I -c "import sys, sysconfig as s
print('%d.%d' % sys.version_info[:2], s.get_config_var('EXT_SUFFIX'), s.get_path('include'), sep=';', end='')"
        OUTPUT_VARIABLE facts ERROR_QUIET)
    # A suffix with letters after its version is that of a debug or a free-threaded build.
    if(NOT facts MATCHES "^(3\\.1[1-4]);(\\.cpython-31[1-4]-[^;]*);(.*)$")
        continue()
    endif()
    set(version ${CMAKE_MATCH_1})
    set(suffix ${CMAKE_MATCH_2})
    set(headers ${CMAKE_MATCH_3})
    if(version IN_LIST python_versions OR NOT EXISTS ${headers}/internal/pycore_frame.h)
        continue()
    endif()
    list(APPEND python_versions ${version})
    judder_python_library(python_${version}_watch _watch-${version}.so ${headers})
    judder_python_library(python_${version}_native _native${suffix} ${headers} ${python_native_sources}
        $<TARGET_OBJECTS:judder_writer> $<TARGET_OBJECTS:judder_client>)
endforeach()
message(STATUS "Python modules: ${python_versions}")
