# Installs the program, and the SystemC model with the layers under it as the CMake package `lpmac`.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS lpmac)

foreach(layer IN ITEMS support formats arith tensor quant gemm design sim)
  set_target_properties(lpmac_${layer} PROPERTIES EXPORT_NAME ${layer})
  target_compile_features(lpmac_${layer} INTERFACE cxx_std_20)
  install(TARGETS lpmac_${layer} EXPORT lpmac INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(DIRECTORY model/${layer} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lpmac
          FILES_MATCHING PATTERN "*.hpp" PATTERN fast EXCLUDE PATTERN "*-inl.hpp" EXCLUDE)
endforeach()

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lpmac)
install(EXPORT lpmac NAMESPACE lpmac:: FILE targets.cmake DESTINATION ${package_folder})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/lpmac-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES cmake/lpmac-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/lpmac-config-version.cmake DESTINATION ${package_folder})
