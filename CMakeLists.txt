cmake_minimum_required(VERSION 3.18)
project(judder VERSION 0.1.0 DESCRIPTION "Tells why a frame was late" LANGUAGES C)

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

option(JUDDER_TESTS "Build the tests" OFF)
option(JUDDER_WERROR "Treat warnings as errors" OFF)
set(JUDDER_SANITIZE "" CACHE STRING "Sanitizers for the tool and its unit tests, as -fsanitize= takes them")

include(cmake/Options.cmake)
include(cmake/Library.cmake)
include(cmake/Agent.cmake)
include(cmake/Tool.cmake)
add_subdirectory(examples)
add_subdirectory(bench)

if(JUDDER_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
