# A user's project. It takes nshtrainer from NSHTRAINER_SOURCE if that is set, else an installed one.
cmake_minimum_required(VERSION 3.22)
project(outside LANGUAGES CXX)

find_package(spdlog REQUIRED)
if(NSHTRAINER_SOURCE)
  add_subdirectory(${NSHTRAINER_SOURCE} nshtrainer)
else()
  find_package(nshtrainer 0.1 REQUIRED)
endif()

add_executable(train train.cpp)
target_link_libraries(train PRIVATE nshtrainer::nshtrainer spdlog::spdlog)

# Each header under HEADERS, alone in a file.
if(HEADERS)
  file(GLOB_RECURSE headers RELATIVE ${HEADERS} ${HEADERS}/*.hpp)
  add_library(headers OBJECT)
  target_link_libraries(headers PRIVATE nshtrainer::nshtrainer)
  foreach(header IN LISTS headers)
    file(CONFIGURE OUTPUT alone/${header}.cpp CONTENT "#include <${header}>\n")
    target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/alone/${header}.cpp)
  endforeach()
endif()
