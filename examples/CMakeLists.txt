find_package(ZLIB REQUIRED)

add_executable(stutter stutter.c)
target_link_libraries(stutter PRIVATE judder::judder judder_options Threads::Threads ZLIB::ZLIB)

add_executable(scroller scroller.c)
target_link_libraries(scroller PRIVATE judder::judder judder_options)

add_executable(fibers fibers.c)
target_link_libraries(fibers PRIVATE judder::judder judder_options)

add_executable(search search.c)
target_link_libraries(search PRIVATE judder::judder judder_options)
