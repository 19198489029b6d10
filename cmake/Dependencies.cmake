include(FetchContent)

# Finds an installed package, or else downloads the pinned release and links it statically.
macro(nshtrainer_dependency name debian_package repository tag)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    message(STATUS "${name} is not installed (apt install ${debian_package}); downloading ${tag}")
    FetchContent_Declare(${name} URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(BUILD_SHARED_LIBS OFF)
set(SPDLOG_FMT_EXTERNAL ON)

find_package(Threads REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
# Thread limits must reach the OpenMP runtime that torch uses, which its wheel bundles.
find_library(TORCH_OPENMP_LIBRARY NAMES libgomp.so.1 HINTS ${TORCH_LIBRARY_DIR} REQUIRED)
nshtrainer_dependency(nlohmann_json nlohmann-json3-dev nlohmann/json v3.11.3)
nshtrainer_dependency(fmt libfmt-dev fmtlib/fmt 10.2.1)
nshtrainer_dependency(spdlog libspdlog-dev gabime/spdlog v1.14.1)
nshtrainer_dependency(yaml-cpp libyaml-cpp-dev jbeder/yaml-cpp 0.8.0)

# yaml-cpp's target gained its namespace in 0.8.
add_library(nshtrainer_yaml INTERFACE IMPORTED)
target_link_libraries(nshtrainer_yaml INTERFACE
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
