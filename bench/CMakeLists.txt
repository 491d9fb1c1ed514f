add_executable(bench_zone zone.c)
target_link_libraries(bench_zone PRIVATE judder::judder judder_options)
target_compile_options(bench_zone PRIVATE -O2)
