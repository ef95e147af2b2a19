# A project of its own, built against an installed lpmac. docs/systemc.md has the commands.
cmake_minimum_required(VERSION 3.25)
project(platform LANGUAGES CXX)

find_package(lpmac REQUIRED)

add_executable(platform platform.cpp)
target_link_libraries(platform PRIVATE lpmac::sim)
