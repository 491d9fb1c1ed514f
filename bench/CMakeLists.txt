# run.py builds the programs that it times, since it must bear a missing peer.

add_executable(bench_stretch stretch.c)
target_link_libraries(bench_stretch PRIVATE judder_formats_recording)

add_executable(bench_count count.c)
target_link_libraries(bench_count PRIVATE judder::judder judder_options Threads::Threads)
target_compile_options(bench_count PRIVATE -O2)
