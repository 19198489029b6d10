cmake_minimum_required(VERSION 3.22)
project(nshtrainer VERSION 0.1.0 LANGUAGES CXX)

option(NSHTRAINER_PYTHON "Build the Python extension" OFF)
option(NSHTRAINER_DEVELOP "Build the tests, examples and benchmarks, with warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Targets.cmake)
include(cmake/LibTorch.cmake)
include(cmake/Dependencies.cmake)

# Torch ships fmt headers that clash with spdlog's, so the layers that use spdlog never see them.
add_library(nshtrainer_base OBJECT)
nshtrainer_sources(nshtrainer_base src/support src/config)
target_include_directories(nshtrainer_base PRIVATE include src)
target_link_libraries(nshtrainer_base PRIVATE nshtrainer::dependencies)

# The kernels are plain loops, which compilers vectorise only with these options.
add_library(nshtrainer_kernels OBJECT)
nshtrainer_sources(nshtrainer_kernels src/kernels)
target_include_directories(nshtrainer_kernels PRIVATE include src)
target_link_libraries(nshtrainer_kernels PRIVATE nshtrainer::torch)
target_compile_options(nshtrainer_kernels PRIVATE -fopenmp -fno-trapping-math -ffp-contract=fast)

add_library(nshtrainer SHARED $<TARGET_OBJECTS:nshtrainer_base> $<TARGET_OBJECTS:nshtrainer_kernels>)
add_library(nshtrainer::nshtrainer ALIAS nshtrainer)
nshtrainer_folders(torch_layers src)
list(FILTER torch_layers EXCLUDE REGEX "/(support|config|kernels)$")
nshtrainer_sources(nshtrainer ${torch_layers})
target_compile_features(nshtrainer PUBLIC cxx_std_20)
target_include_directories(nshtrainer
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>
  PRIVATE src)
target_link_libraries(nshtrainer
  PUBLIC nshtrainer::torch
  PRIVATE nshtrainer::dependencies ${TORCH_OPENMP_LIBRARY} ${CMAKE_DL_LIBS})
target_compile_options(nshtrainer PRIVATE -fopenmp)
target_link_options(nshtrainer PRIVATE LINKER:--exclude-libs,ALL)

include(cmake/Distributed.cmake)
include(cmake/Install.cmake)

if(NSHTRAINER_PYTHON)
  add_subdirectory(python/bindings)
endif()

if(NSHTRAINER_DEVELOP)
  enable_testing()
  add_subdirectory(tests/cpp)
  add_subdirectory(tests/programs)
  add_subdirectory(examples)
  add_subdirectory(benchmarks)
  if(NSHTRAINER_PYTHON)
    add_subdirectory(tests/manual)
  endif()
endif()
