# The agent, which `judder run` preloads, laid out in the build tree as it is installed.
#
# LD_PRELOAD names it as lib/judder/$LIB/libjudder-agent.so. The loader expands $LIB by the kind of program and by the
# distribution, so each spelling is a link to native/ or to i386/.

enable_language(ASM)
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)
judder_check_includes(agent wire writer)
judder_in_process_objects(agent)

set(agent_folder ${PROJECT_BINARY_DIR}/lib/judder)
add_library(agent MODULE $<TARGET_OBJECTS:judder_writer> $<TARGET_OBJECTS:judder_agent>)
set_target_properties(agent PROPERTIES OUTPUT_NAME judder-agent LIBRARY_OUTPUT_DIRECTORY ${agent_folder}/native
    LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/agent/agent.map)
target_link_options(agent PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,-soname,libjudder-agent.so
    LINKER:--version-script,${PROJECT_SOURCE_DIR}/src/agent/agent.map)
configure_file(src/agent/layer.json ${agent_folder}/vulkan/judder.json COPYONLY)

# An empty library, so that the loader of a 32-bit child has nothing to complain of. It needs no 32-bit libc to build.
add_custom_command(OUTPUT ${agent_folder}/i386/libjudder-agent.so VERBATIM
    COMMAND ${CMAKE_COMMAND} -E make_directory ${agent_folder}/i386
    COMMAND ${CMAKE_C_COMPILER} -m32 -shared -nostdlib -x c /dev/null -o ${agent_folder}/i386/libjudder-agent.so)
add_custom_target(agent_i386 ALL DEPENDS ${agent_folder}/i386/libjudder-agent.so)

function(judder_agent_link spelling kind)
    file(MAKE_DIRECTORY ${agent_folder}/${spelling})
    file(RELATIVE_PATH target ${agent_folder}/${spelling} ${agent_folder}/${kind}/libjudder-agent.so)
    file(CREATE_LINK ${target} ${agent_folder}/${spelling}/libjudder-agent.so SYMBOLIC)
endfunction()

judder_agent_link(lib/x86_64-linux-gnu native)
judder_agent_link(lib64 native)
judder_agent_link(lib/i386-linux-gnu i386)
judder_agent_link(lib32 i386)
if(EXISTS /usr/lib64/libc.so.6 AND NOT IS_SYMLINK /usr/lib64)
    judder_agent_link(lib i386) # Fedora, openSUSE
else()
    judder_agent_link(lib native) # Arch
endif()

install(DIRECTORY ${agent_folder} DESTINATION lib
    DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
