# The libraries that the program needs. scripts/packages.txt lists Debian's packages for them.
find_package(PkgConfig REQUIRED)
find_package(Boost 1.74 REQUIRED COMPONENTS iostreams program_options)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED)
find_package(tomlplusplus REQUIRED)

# The serial build is preferred: the threaded one starts threads as soon as it is loaded.
find_library(LPMAC_OPENBLAS openblas PATH_SUFFIXES openblas-serial REQUIRED)
find_path(LPMAC_OPENBLAS_INCLUDE cblas.h PATH_SUFFIXES openblas-serial openblas REQUIRED)
add_library(openblas INTERFACE IMPORTED)
target_link_libraries(openblas INTERFACE ${LPMAC_OPENBLAS})
target_include_directories(openblas INTERFACE ${LPMAC_OPENBLAS_INCLUDE})
