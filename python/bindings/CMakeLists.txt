find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  nshtrainer_missing("Python 3.10 or newer, with its headers" python3-dev)
endif()
find_library(TORCH_PYTHON_LIBRARY torch_python HINTS ${TORCH_LIBRARY_DIR} REQUIRED)

# pybind11 comes from torch's own include folder, so that the two agree on its ABI.
Python_add_library(nshtrainer_python MODULE WITH_SOABI)
nshtrainer_folders(areas .)
nshtrainer_sources(nshtrainer_python ${areas})
# Binding code is bulky and runs seldom.
target_compile_options(nshtrainer_python PRIVATE -O1)
target_include_directories(nshtrainer_python PRIVATE .)
target_link_libraries(nshtrainer_python PRIVATE nshtrainer::nshtrainer ${TORCH_PYTHON_LIBRARY})
set_target_properties(nshtrainer_python PROPERTIES OUTPUT_NAME _native)

# The package checks this before it loads the extension.
set(build_info ${CMAKE_CURRENT_BINARY_DIR}/_build_info.py)
set(cmake_dir ${package_dir})
if(NOT SKBUILD)
  # A development build runs from the source tree.
  set(package ${PROJECT_SOURCE_DIR}/python/nshtrainer)
  set(build_info ${package}/_build_info.py)
  file(RELATIVE_PATH cmake_dir ${package} ${package_files})
  set_target_properties(nshtrainer_python PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
endif()
file(CONFIGURE OUTPUT ${build_info} CONTENT [[
VERSION = "${PROJECT_VERSION}"
TORCH_VERSION = "${TORCH_VERSION}"
CMAKE_DIR = "${cmake_dir}"
]])

if(SKBUILD)
  # Torch is imported first, so its libraries are already loaded.
  set_target_properties(nshtrainer_python PROPERTIES INSTALL_RPATH $ORIGIN/lib)
  install(TARGETS nshtrainer_python DESTINATION .)
  install(FILES ${build_info} DESTINATION .)
endif()
