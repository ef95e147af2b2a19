# find_package(lpmac) gives the target lpmac::sim. The libraries are static, so their own
# dependencies are needed too.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/targets.cmake)
