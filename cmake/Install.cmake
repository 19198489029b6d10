# Makes find_package(nshtrainer) work for an installed copy, a wheel and this build folder.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/nshtrainer)
if(SKBUILD)
  # The torch of the build is gone by then; pip puts the user's beside this package.
  set(default_torch_root "\${CMAKE_CURRENT_LIST_DIR}/../../../../torch")
  set_target_properties(nshtrainer PROPERTIES INSTALL_RPATH $ORIGIN/../../torch/lib)
else()
  get_filename_component(default_torch_root ${TORCH_INCLUDE_DIR} DIRECTORY)
  set_target_properties(nshtrainer PROPERTIES INSTALL_RPATH ${TORCH_LIBRARY_DIR})
endif()

set(package_files ${PROJECT_BINARY_DIR}/package)
configure_file(cmake/nshtrainerConfig.cmake.in ${package_files}/nshtrainerConfig.cmake @ONLY)
configure_file(cmake/LibTorch.cmake ${package_files}/LibTorch.cmake COPYONLY)
write_basic_package_version_file(${package_files}/nshtrainerConfigVersion.cmake
  COMPATIBILITY SameMinorVersion)
export(TARGETS nshtrainer NAMESPACE nshtrainer:: FILE ${package_files}/nshtrainerTargets.cmake)

install(TARGETS nshtrainer EXPORT nshtrainerTargets)
install(DIRECTORY include/nshtrainer TYPE INCLUDE)
install(EXPORT nshtrainerTargets NAMESPACE nshtrainer:: DESTINATION ${package_dir})
install(FILES
  ${package_files}/nshtrainerConfig.cmake ${package_files}/nshtrainerConfigVersion.cmake
  ${package_files}/LibTorch.cmake
  DESTINATION ${package_dir})
