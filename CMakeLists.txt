cmake_minimum_required(VERSION 3.25)
project(lpmac VERSION 0.1.0 LANGUAGES CXX)

option(LPMAC_TESTS "Build the tests and benchmarks" OFF)
option(LPMAC_FUZZ "Build the libFuzzer targets" OFF)
option(LPMAC_PYTHON "Build the Python package" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

# A contracted multiply-add rounds once where the source rounds twice, which changes bits.
add_compile_options(-ffp-contract=off -fno-semantic-interposition -Wall -Wextra)

include(cmake/dependencies.cmake)
include(cmake/layer.cmake)
include(cmake/embed.cmake)
include(cmake/version.cmake)

add_subdirectory(model)
include(cmake/install.cmake)

if(LPMAC_TESTS)
  enable_testing()
  add_subdirectory(tb)
endif()
if(LPMAC_FUZZ)
  add_subdirectory(tb/fuzz)
endif()
