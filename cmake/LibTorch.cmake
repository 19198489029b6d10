# Defines nshtrainer::torch. find_package(Torch) is not used because it demands a CUDA toolkit
# whenever torch is a CUDA build.
#
# Set TORCH_ROOT to an unpacked LibTorch, or Python_EXECUTABLE to a Python that has torch.
if(TARGET nshtrainer::torch)
  return()
endif()

if(TORCH_ROOT)
  set(torch_include_hints ${TORCH_ROOT}/include)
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
target_include_directories(nshtrainer::torch INTERFACE
  ${TORCH_INCLUDE_DIR} ${TORCH_INCLUDE_DIR}/torch/csrc/api/include)
# Nothing names a symbol of libtorch, but loading it is what registers the GPU back ends.
target_link_libraries(nshtrainer::torch INTERFACE
  -Wl,--push-state,--no-as-needed ${TORCH_LIBRARY} -Wl,--pop-state
  ${TORCH_CPU_LIBRARY} ${TORCH_C10_LIBRARY})
