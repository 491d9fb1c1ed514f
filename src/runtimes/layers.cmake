# The recorder's part of each runtime. cmake/Agent.cmake builds the in-process parts.
judder_layer(runtimes)
foreach(runtime IN LISTS judder_runtimes)
    judder_check_includes(${runtime}/recorder wire runtimes ${runtime})
    file(GLOB sources CONFIGURE_DEPENDS src/${runtime}/*.c src/${runtime}/recorder/*.c)
    target_sources(judder_runtimes PRIVATE ${sources})
endforeach()
