add_executable(bench_zone zone.c)
target_link_libraries(bench_zone PRIVATE judder::judder judder_options)
target_compile_options(bench_zone PRIVATE -O2)

add_executable(bench_count count.c)
target_link_libraries(bench_count PRIVATE judder::judder judder_options Threads::Threads)
target_compile_options(bench_count PRIVATE -O2)
