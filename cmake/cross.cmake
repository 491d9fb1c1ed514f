# A toolchain file for Debian's cross compilers:
#
#     cmake -B build-arm64 --toolchain cmake/cross.cmake -DJUDDER_CROSS=aarch64-linux-gnu \
#         -DJUDDER_CROSS_ROOT=$(scripts/sysroot arm64)
#
# The root holds the libraries of the judder command. With -DJUDDER_TOOL=OFF there need be none.

set(CMAKE_TRY_COMPILE_PLATFORM_VARIABLES JUDDER_CROSS JUDDER_CROSS_ROOT)
string(REGEX MATCH "^[^-]+" CMAKE_SYSTEM_PROCESSOR "${JUDDER_CROSS}")
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_C_COMPILER ${JUDDER_CROSS}-gcc)

if(JUDDER_CROSS_ROOT)
    set(root ${JUDDER_CROSS_ROOT})
    set(CMAKE_FIND_ROOT_PATH ${root})
    set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
    set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
    set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
    set(CMAKE_LIBRARY_ARCHITECTURE ${JUDDER_CROSS})
    # The compiler keeps its own C library, which Debian builds from the same source as the root's.
    set(CMAKE_C_FLAGS_INIT "--sysroot=${root}")
    set(CMAKE_EXE_LINKER_FLAGS_INIT "-Wl,-rpath-link,${root}/usr/lib/${JUDDER_CROSS}:${root}/lib/${JUDDER_CROSS}")
    set(ENV{PKG_CONFIG_LIBDIR} ${root}/usr/lib/${JUDDER_CROSS}/pkgconfig:${root}/usr/share/pkgconfig)
    set(ENV{PKG_CONFIG_SYSROOT_DIR} ${root})
else()
    set(root /usr/${JUDDER_CROSS})
endif()

# With an emulator, ctest runs the unit tests, and the manual pages can be made. It sends only some calls into
# the root, so the C library is loaded by its real path.
find_program(JUDDER_EMULATOR qemu-${CMAKE_SYSTEM_PROCESSOR})
if(JUDDER_EMULATOR)
    set(CMAKE_CROSSCOMPILING_EMULATOR ${JUDDER_EMULATOR} -L ${root} -E LD_LIBRARY_PATH=${root}/lib/${JUDDER_CROSS})
endif()
