# Defines nshtrainer::torch. find_package(Torch) is not used because it demands a CUDA toolkit
# whenever torch is a CUDA build.
#
# Set TORCH_ROOT to an unpacked LibTorch, or Python_EXECUTABLE to a Python that has torch.
if(TARGET nshtrainer::torch)
  return()
endif()

if(TORCH_ROOT)
  # conda keeps the headers of PREFIX/lib/pythonX.Y/site-packages/torch in PREFIX/include.
  set(torch_include_hints ${TORCH_ROOT}/include ${TORCH_ROOT}/../../../../include)
  set(torch_library_hints ${TORCH_ROOT}/lib)
else()
  find_package(Python 3.10 QUIET COMPONENTS Interpreter)
  if(Python_FOUND)
    # conda keeps torch's headers and libraries under the prefix, pip inside the package.
    execute_process(
      COMMAND ${Python_EXECUTABLE} -c
        "import importlib.util as u, sys; print(u.find_spec('torch').submodule_search_locations[0], sys.prefix, sep=';', end='')"
      OUTPUT_VARIABLE torch_roots ERROR_QUIET)
    list(TRANSFORM torch_roots APPEND /include OUTPUT_VARIABLE torch_include_hints)
    list(TRANSFORM torch_roots APPEND /lib OUTPUT_VARIABLE torch_library_hints)
  endif()
endif()

find_path(TORCH_INCLUDE_DIR ATen/ATen.h HINTS ${torch_include_hints})
find_library(TORCH_CPU_LIBRARY torch_cpu HINTS ${torch_library_hints})
if(NOT TORCH_INCLUDE_DIR OR NOT TORCH_CPU_LIBRARY)
  message(FATAL_ERROR
    "nshtrainer needs torch 2.11 or newer. Run `pip install torch` and pass "
    "-DPython_EXECUTABLE=<that python>, or pass -DTORCH_ROOT=<an unpacked LibTorch>.")
endif()
get_filename_component(TORCH_LIBRARY_DIR ${TORCH_CPU_LIBRARY} DIRECTORY)
find_library(TORCH_LIBRARY torch HINTS ${TORCH_LIBRARY_DIR} REQUIRED)
find_library(TORCH_C10_LIBRARY c10 HINTS ${TORCH_LIBRARY_DIR} REQUIRED)

file(STRINGS ${TORCH_INCLUDE_DIR}/torch/headeronly/version.h torch_version_lines
  REGEX "#define TORCH_VERSION_(MAJOR|MINOR|PATCH) ")
string(REGEX MATCHALL "[0-9]+" torch_version_parts "${torch_version_lines}")
list(JOIN torch_version_parts . TORCH_VERSION)
if(TORCH_VERSION VERSION_LESS 2.11)
  message(FATAL_ERROR "nshtrainer needs torch 2.11 or newer, but found ${TORCH_VERSION}.")
endif()

add_library(nshtrainer::torch INTERFACE IMPORTED GLOBAL)

# Torch ships a fmt of its own, which would hide the one that a host program's spdlog was built
# with. So a host sees the rest through links, and that fmt only if it has no other.
set(torch_headers ${TORCH_INCLUDE_DIR})
if(NOT TORCH_INCLUDE_DIR IN_LIST CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES)
  set(torch_links ${CMAKE_BINARY_DIR}/torch-headers)
  file(REMOVE_RECURSE ${torch_links})
  file(MAKE_DIRECTORY ${torch_links})
  foreach(folder ATen c10 caffe2 pybind11 torch)
    file(CREATE_LINK ${TORCH_INCLUDE_DIR}/${folder} ${torch_links}/${folder} SYMBOLIC)
  endforeach()
  set(torch_for_us $<BOOL:$<TARGET_PROPERTY:NSHTRAINER_OWN_TARGET>>)
  set(torch_headers $<IF:${torch_for_us},${TORCH_INCLUDE_DIR},${torch_links}>)
  target_compile_options(nshtrainer::torch INTERFACE
    $<$<AND:$<NOT:${torch_for_us}>,$<COMPILE_LANGUAGE:CXX>>:-idirafter${TORCH_INCLUDE_DIR}>)
endif()
target_include_directories(nshtrainer::torch INTERFACE
  ${torch_headers} ${torch_headers}/torch/csrc/api/include)

# Nothing names a symbol of libtorch, but loading it is what registers the GPU back ends.
target_link_libraries(nshtrainer::torch INTERFACE
  -Wl,--push-state,--no-as-needed ${TORCH_LIBRARY} -Wl,--pop-state
  ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})
