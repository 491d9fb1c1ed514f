# On x86-64, the agent and the library are built a second time for 32-bit programs, by a build of this project inside
# this one. That takes a compiler and a C library for them: gcc-multilib, or gcc-i686-linux-gnu.

option(JUDDER_I386 "Also build the agent and the library for 32-bit x86, if there is a compiler for that" ON)

set(i386_compiler "")
if(JUDDER_I386 AND NOT JUDDER_SANITIZE)
    set(probe ${PROJECT_BINARY_DIR}/CMakeFiles/i386_probe)
    file(WRITE ${probe}.c "#include <errno.h>\nint main(void) { return errno; }\n")
    foreach(compiler ${CMAKE_C_COMPILER} i686-linux-gnu-gcc)
        execute_process(COMMAND ${compiler} -m32 ${probe}.c -o ${probe} RESULT_VARIABLE failed OUTPUT_QUIET ERROR_QUIET)
        if(NOT failed)
            set(i386_compiler ${compiler})
            break()
        endif()
    endforeach()
endif()

if(i386_compiler)
    set(i386_kind i386)
    set(i386_build ${PROJECT_BINARY_DIR}/i386)
    include(ExternalProject)
    ExternalProject_Add(agent_i386 SOURCE_DIR ${PROJECT_SOURCE_DIR} BINARY_DIR ${i386_build}
        PREFIX ${PROJECT_BINARY_DIR}/CMakeFiles/agent_i386 BUILD_ALWAYS ON LOG_CONFIGURE ON LOG_OUTPUT_ON_FAILURE ON
        CMAKE_ARGS -DCMAKE_C_COMPILER=${i386_compiler} "-DCMAKE_C_FLAGS=${CMAKE_C_FLAGS} -m32"
            -DCMAKE_BUILD_TYPE=${CMAKE_BUILD_TYPE} -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF
            -DJUDDER_TOOL=OFF -DJUDDER_AGENT=ON -DJUDDER_WERROR=${JUDDER_WERROR} -DJUDDER_LIBRARY_FOLDER=lib32
            -DVULKAN_INCLUDE_DIR=${VULKAN_INCLUDE_DIR}
        INSTALL_COMMAND ${CMAKE_COMMAND} -E make_directory ${agent_folder}/i386
        COMMAND ${CMAKE_COMMAND} -E copy_if_different ${i386_build}/lib/judder/native/libjudder-agent.so ${agent_folder}/i386)
    install(CODE "
        set(outer_component \"\${CMAKE_INSTALL_COMPONENT}\")
        set(outer_local_only \"\${CMAKE_INSTALL_LOCAL_ONLY}\")
        if(EXISTS \"${i386_build}/lib/libjudder.so\")
            set(CMAKE_INSTALL_COMPONENT library)
            set(CMAKE_INSTALL_LOCAL_ONLY ON)
            include(\"${i386_build}/cmake_install.cmake\")
        endif()
        set(CMAKE_INSTALL_COMPONENT \"\${outer_component}\")
        set(CMAKE_INSTALL_LOCAL_ONLY \"\${outer_local_only}\")")
    file(REMOVE_RECURSE ${agent_folder}/i386-empty)
else()
    # An empty library, so that the loader of a 32-bit child has nothing to complain of. It needs no 32-bit libc.
    message(STATUS "judder will not record 32-bit x86 programs; gcc-multilib would let it")
    set(i386_kind i386-empty)
    set(empty ${agent_folder}/i386-empty/libjudder-agent.so)
    add_custom_command(OUTPUT ${empty} VERBATIM
        COMMAND ${CMAKE_COMMAND} -E make_directory ${agent_folder}/i386-empty
        COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -x c /dev/null -o ${empty})
    add_custom_target(agent_i386 ALL DEPENDS ${empty})
    file(REMOVE_RECURSE ${agent_folder}/i386)
endif()
