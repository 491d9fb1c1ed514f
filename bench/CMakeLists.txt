# run.py builds the programs that it times, since it must bear a missing peer.

add_executable(bench_stretch stretch.c)
target_link_libraries(bench_stretch PRIVATE judder_formats_recording)

add_executable(bench_count count.c)
target_link_libraries(bench_count PRIVATE judder::judder judder_options Threads::Threads)
target_compile_options(bench_count PRIVATE -O2)

# For `make accuracy`, built as games are shipped.
add_executable(bench_scenes accuracy/scenes.c accuracy/truth.c)
target_link_libraries(bench_scenes PRIVATE judder::judder judder_options Threads::Threads)
target_compile_options(bench_scenes PRIVATE -O2 -g -fomit-frame-pointer)

# For fixes/prove.py.
add_executable(bench_fixes fixes/scenes.c)
target_link_libraries(bench_fixes PRIVATE judder::judder judder_options Threads::Threads)
target_compile_options(bench_fixes PRIVATE -O2 -g)
