# Defines nshtrainer::dependencies: the libraries behind src/support and src/config.
set(NSHTRAINER_MIRROR https://github.com CACHE STRING "Where missing libraries are downloaded from")

# Stops with the command that installs what is missing.
function(nshtrainer_missing what debian_package)
  message(FATAL_ERROR "nshtrainer needs ${what}. On Debian or Ubuntu, run:\n"
    "  apt install ${debian_package}\n")
endfunction()

# Unpacks a release of a library that is not installed, and sets `result` to its folder.
function(nshtrainer_download result debian_package repository tag)
  set(folder ${PROJECT_BINARY_DIR}/_deps/${repository}/${tag})
  if(NOT EXISTS ${folder}/unpacked)
    message(STATUS "${repository} is not installed; downloading ${tag}")
    file(DOWNLOAD ${NSHTRAINER_MIRROR}/${repository}/archive/refs/tags/${tag}.tar.gz ${folder}.tar.gz
      TLS_VERIFY ON INACTIVITY_TIMEOUT 30 STATUS status)
    if(NOT status MATCHES "^0;")
      nshtrainer_missing("${repository}, and could not download it" ${debian_package})
    endif()
    file(ARCHIVE_EXTRACT INPUT ${folder}.tar.gz DESTINATION ${folder})
    file(GLOB top ${folder}/*)
    file(RENAME ${top} ${folder}/unpacked)
  endif()
  set(${result} ${folder}/unpacked PARENT_SCOPE)
endfunction()

# Puts an installed library's headers, or else a pinned release's, on `target`'s include path.
function(nshtrainer_headers target header debian_package repository tag)
  find_path(nshtrainer_include_dir ${header} NO_CACHE)
  if(NOT nshtrainer_include_dir)
    nshtrainer_download(source ${debian_package} ${repository} ${tag})
    set(nshtrainer_include_dir ${source}/include)
  endif()
  target_include_directories(${target} SYSTEM INTERFACE ${nshtrainer_include_dir})
endfunction()

find_package(Threads REQUIRED)
find_package(OpenSSL QUIET COMPONENTS Crypto)
if(NOT OpenSSL_FOUND)
  nshtrainer_missing(OpenSSL libssl-dev)
endif()
find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  nshtrainer_missing(zlib zlib1g-dev)
endif()
# Thread limits must reach the OpenMP runtime that torch uses, which its wheel bundles.
find_library(TORCH_OPENMP_LIBRARY NAMES libgomp.so.1 HINTS ${TORCH_LIBRARY_DIR} REQUIRED)

# A conda that is merely on the PATH would bring its fmt along, in front of the system's.
if(NOT TARGET yaml-cpp AND NOT TARGET yaml-cpp::yaml-cpp)
  find_package(yaml-cpp QUIET NO_SYSTEM_ENVIRONMENT_PATH)
  if(NOT yaml-cpp_FOUND)
    nshtrainer_download(yaml_source libyaml-cpp-dev jbeder/yaml-cpp 0.8.0)
    set(BUILD_SHARED_LIBS OFF)
    set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
    add_subdirectory(${yaml_source} _deps/yaml-cpp EXCLUDE_FROM_ALL)
    set_target_properties(yaml-cpp PROPERTIES POSITION_INDEPENDENT_CODE ON)
  endif()
endif()

add_library(nshtrainer::dependencies INTERFACE IMPORTED)
target_link_libraries(nshtrainer::dependencies INTERFACE Threads::Threads OpenSSL::Crypto ZLIB::ZLIB
  # yaml-cpp's target gained its namespace in 0.8.
  $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)

# Compiled in from their headers and hidden, so that a host program may have other versions.
target_compile_definitions(nshtrainer::dependencies INTERFACE FMT_HEADER_ONLY SPDLOG_FMT_EXTERNAL)
nshtrainer_headers(nshtrainer::dependencies fmt/format.h libfmt-dev fmtlib/fmt 10.2.1)
nshtrainer_headers(nshtrainer::dependencies spdlog/spdlog.h libspdlog-dev gabime/spdlog v1.14.1)
nshtrainer_headers(nshtrainer::dependencies nlohmann/json.hpp nlohmann-json3-dev nlohmann/json v3.11.3)
