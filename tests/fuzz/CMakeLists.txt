# A project of its own, because libFuzzer needs clang. `scripts/dev fuzz` builds and runs it.
cmake_minimum_required(VERSION 3.22)
project(nshtrainer_fuzz LANGUAGES CXX)

get_filename_component(root ../.. ABSOLUTE)
include(${root}/cmake/LibTorch.cmake)
include(${root}/cmake/Dependencies.cmake)

set(CMAKE_CXX_STANDARD 20)
set(sanitizers -fsanitize=fuzzer,address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(${sanitizers} -O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS)
# What a target never calls is dropped, so it needs none of the sources behind that.
add_compile_options(-ffunction-sections)
add_link_options(${sanitizers} LINKER:--gc-sections,-z,start-stop-gc)
include_directories(${root}/include ${root}/src ${root}/tests/cpp)

file(GLOB base_sources CONFIGURE_DEPENDS ${root}/src/support/*.cpp ${root}/src/config/*.cpp)
add_library(base STATIC ${base_sources})
set_target_properties(base PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(base PRIVATE nshtrainer::dependencies)

# Builds NAME.cpp with the given files of src/.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${root}/src/)
  add_executable(${name} ${name}.cpp ${ARGN})
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_link_libraries(${name} PRIVATE base)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/corpus/${name})
endfunction()

add_fuzzer(duration)
add_fuzzer(file_name checkpoint/file_name.cpp)
add_fuzzer(hosts provenance/cluster.cpp)
add_fuzzer(overrides)
add_fuzzer(checkpoint core/state.cpp checkpoint/archive.cpp checkpoint/escaped_text.cpp
  checkpoint/graph.cpp checkpoint/pickler.cpp checkpoint/torch_file.cpp checkpoint/tree.cpp
  checkpoint/unpickler.cpp)
target_link_libraries(checkpoint PRIVATE nshtrainer::torch)

# A real checkpoint and its pickle are the first inputs.
set(sample ${root}/tests/python/data/format_1.ckpt)
file(COPY ${sample} DESTINATION corpus/checkpoint)
file(ARCHIVE_EXTRACT INPUT ${sample} DESTINATION corpus/checkpoint PATTERNS */data.pkl)
