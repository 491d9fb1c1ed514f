# The agent, which `judder run` preloads, laid out in the build tree as it is installed.
#
# LD_PRELOAD names it as lib/judder/$LIB/libjudder-agent.so. The loader expands $LIB by the kind of program and by the
# distribution, so each spelling is a link to native/ or to i386/.

if(judder_processor STREQUAL other OR (judder_processor STREQUAL i386 AND JUDDER_TOOL))
    message(FATAL_ERROR "judder is for x86-64, aarch64 and 32-bit ARM. -DJUDDER_TOOL=OFF builds the library alone.")
endif()
find_path(VULKAN_INCLUDE_DIR vulkan/vk_layer.h REQUIRED)

# Each folder of the agent may include the folders before it. A runtime's in-process part may include all up to
# agent/runtimes, but nothing of another runtime or of the recorder.
set(agent_folders "")
function(judder_agent_folder folder)
    judder_check_includes(${folder} wire inprocess/writer runtimes ${agent_folders} ${ARGN})
endfunction()
foreach(part /hooking /threads /timers /waits /wine /graphics /sound /runtimes /sandbox)
    judder_agent_folder(inprocess/agent${part})
    list(APPEND agent_folders inprocess/agent${part})
endforeach()
file(GLOB judder_runtimes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/runtimes/*/inprocess)
list(TRANSFORM judder_runtimes REPLACE "/inprocess$" "")
foreach(runtime IN LISTS judder_runtimes)
    judder_check_includes(${runtime} wire runtimes)
    judder_agent_folder(${runtime}/inprocess ${runtime})
endforeach()
judder_agent_folder(inprocess/agent)
judder_agent_folder(inprocess/agent/wrappers inprocess/agent)

list(TRANSFORM judder_runtimes APPEND /inprocess OUTPUT_VARIABLE runtime_parts)
judder_in_process_objects(agent ${agent_folders} inprocess/agent inprocess/agent/wrappers ${runtime_parts})
# An archive, so that the agent gets only the files that an in-process part uses.
judder_in_process_objects(runtime_common ${judder_runtimes})
add_library(runtime_common STATIC $<TARGET_OBJECTS:judder_runtime_common>)

set(agent_folder ${PROJECT_BINARY_DIR}/lib/judder)
add_library(agent MODULE $<TARGET_OBJECTS:judder_writer> $<TARGET_OBJECTS:judder_agent>)
target_link_libraries(agent PRIVATE runtime_common)
set_target_properties(agent PROPERTIES OUTPUT_NAME judder-agent LIBRARY_OUTPUT_DIRECTORY ${agent_folder}/native)
target_link_options(agent PRIVATE LINKER:-z,now,-z,nodelete,-z,defs,-Bsymbolic-functions,-soname,libjudder-agent.so)
# This gathers the small variables in a page or two, which saves each new process some page faults.
target_link_options(agent PRIVATE LINKER:--sort-section=alignment)
# On aarch64 the C library has one version of each function that is wrapped, and so that processor has no map of its own.
string(REGEX REPLACE "x86_64|i386" x86 family ${judder_processor})
set(version_maps ${family} newer)
list(REMOVE_ITEM version_maps aarch64)
foreach(name IN LISTS version_maps)
    set(versions ${PROJECT_SOURCE_DIR}/src/inprocess/agent/wrappers/versions_${name}.map)
    set_property(TARGET agent APPEND PROPERTY LINK_DEPENDS ${versions})
    target_link_options(agent PRIVATE LINKER:--version-script=${versions})
endforeach()
configure_file(src/inprocess/agent/graphics/layer.json ${agent_folder}/vulkan/implicit_layer.d/judder.json COPYONLY)

function(judder_agent_link spelling kind)
    file(MAKE_DIRECTORY ${agent_folder}/${spelling})
    file(RELATIVE_PATH target ${agent_folder}/${spelling} ${agent_folder}/${kind}/libjudder-agent.so)
    file(CREATE_LINK ${target} ${agent_folder}/${spelling}/libjudder-agent.so SYMBOLIC)
endfunction()

if(judder_processor STREQUAL x86_64)
    include(cmake/Companion.cmake)
    judder_agent_link(lib/x86_64-linux-gnu native)
    judder_agent_link(lib64 native)
    judder_agent_link(lib/i386-linux-gnu ${i386_kind})
    judder_agent_link(lib32 ${i386_kind})
    if(EXISTS /usr/lib64/libc.so.6 AND NOT IS_SYMLINK /usr/lib64)
        judder_agent_link(lib ${i386_kind}) # Fedora, openSUSE
    else()
        judder_agent_link(lib native) # Arch
    endif()
else()
    set(spellings_aarch64 lib/aarch64-linux-gnu lib64)
    set(spellings_arm lib/arm-linux-gnueabihf lib/arm-linux-gnueabi)
    set(spellings_i386 lib/i386-linux-gnu lib32)
    foreach(spelling lib ${spellings_${judder_processor}})
        judder_agent_link(${spelling} native)
    endforeach()
endif()

install(DIRECTORY ${agent_folder} DESTINATION lib
    DIRECTORY_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
