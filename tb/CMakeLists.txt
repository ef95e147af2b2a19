find_package(GTest REQUIRED)
pkg_check_modules(mpfr REQUIRED IMPORTED_TARGET mpfr gmp)

# Tests wait for the code under test and not for their own, so a quick compile matters more.
set(CMAKE_CXX_FLAGS_RELEASE "-O0")

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(lpmac_tb STATIC ${support_sources})
target_include_directories(lpmac_tb PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lpmac_tb PUBLIC lpmac_report GTest::gtest GTest::gmock)
target_compile_definitions(lpmac_tb PRIVATE LPMAC_PROGRAM="$<TARGET_FILE:lpmac>"
                                            LPMAC_SOURCE="${PROJECT_SOURCE_DIR}")

# lpmac_suite(FOLDER [libraries...]): the tests in tb/FOLDER, as the program build/tb/FOLDER_tests.
function(lpmac_suite folder)
  string(REPLACE "/" "_" name "${folder}_tests")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE lpmac_tb ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD_BATCH_SIZE 16)
  add_dependencies(${name} lpmac)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

lpmac_suite(unit PkgConfig::mpfr)

lpmac_suite(conformance)

lpmac_suite(system)

lpmac_suite(cosim)
add_test(NAME regression COMMAND ${PROJECT_SOURCE_DIR}/scripts/regression.py --lpmac
                                 $<TARGET_FILE:lpmac> --junit ${CMAKE_CURRENT_BINARY_DIR}/regression.xml)
add_test(NAME mutations_apply COMMAND ${PROJECT_SOURCE_DIR}/scripts/mutate.py --dry-run)
set_tests_properties(cosim_tests regression PROPERTIES
                     ENVIRONMENT XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)

# The example platform is built as a user would build it: against an installed copy.
set(installed ${CMAKE_CURRENT_BINARY_DIR}/installed)
add_test(NAME install COMMAND ${CMAKE_COMMAND} --install ${PROJECT_BINARY_DIR} --prefix ${installed})
add_test(NAME example_platform
         COMMAND ${CMAKE_CTEST_COMMAND} --build-and-test ${PROJECT_SOURCE_DIR}/examples/platform
                 ${CMAKE_CURRENT_BINARY_DIR}/platform --build-generator ${CMAKE_GENERATOR}
                 --build-options -DCMAKE_PREFIX_PATH=${installed} --test-command platform)
set_tests_properties(install PROPERTIES FIXTURES_SETUP installed)
set_tests_properties(example_platform PROPERTIES FIXTURES_REQUIRED installed)
# Never built here; it puts the example among the sources that the linters see.
add_library(example_platform OBJECT EXCLUDE_FROM_ALL ../examples/platform/platform.cpp)
target_link_libraries(example_platform PRIVATE lpmac_sim)
