find_package(ZLIB REQUIRED)

add_executable(stutter stutter.c)
target_link_libraries(stutter PRIVATE judder::judder judder_options Threads::Threads ZLIB::ZLIB)

add_executable(scroller scroller.c)
target_link_libraries(scroller PRIVATE judder::judder judder_options)

add_executable(fibers fibers.c)
target_link_libraries(fibers PRIVATE judder::judder judder_options)

add_executable(search search.c)
target_link_libraries(search PRIVATE judder::judder judder_options)

add_executable(protocol_client protocol_client.c)
target_link_libraries(protocol_client PRIVATE judder::judder judder_options Threads::Threads)

pkg_check_modules(GLIB QUIET IMPORTED_TARGET glib-2.0)
if(GLIB_FOUND)
    add_executable(glib_log glib_log.c)
    target_link_libraries(glib_log PRIVATE judder::judder judder_options PkgConfig::GLIB)
endif()

pkg_search_module(LUA QUIET IMPORTED_TARGET lua5.4 lua-5.4)
if(LUA_FOUND)
    add_executable(lua_host lua/host.c lua/frames.c)
    target_link_libraries(lua_host PRIVATE judder::judder judder_options PkgConfig::LUA)
endif()
