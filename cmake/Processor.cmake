# Sets judder_processor to x86_64, i386, aarch64, arm or other. It asks the compiler, since the kernel may be of another
# kind than its programs, as on a Raspberry Pi with a 32-bit system.

include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
set(judder_processor other)
foreach(processor x86_64 aarch64 arm i386)
    check_symbol_exists(__${processor}__ "" JUDDER_IS_${processor})
    if(JUDDER_IS_${processor})
        set(judder_processor ${processor})
        break()
    endif()
endforeach()

# Raspberry Pi OS compiles for plain ARMv6, which has no 64-bit atomics. Every Pi has the extension that adds them.
if(judder_processor STREQUAL arm)
    check_symbol_exists(__GCC_HAVE_SYNC_COMPARE_AND_SWAP_8 "" JUDDER_HAS_WIDE_ATOMICS)
    if(NOT JUDDER_HAS_WIDE_ATOMICS)
        add_compile_options(-march=armv6k+fp)
    endif()
endif()

# Its unwinding tables name routines of libgcc, which are never called but would make the agent need that library.
if(judder_processor STREQUAL arm)
    add_link_options(-static-libgcc)
endif()
