# Compiles the one file that makes process groups against Gloo and, where it can, NCCL.
option(NSHTRAINER_NCCL "Use NCCL for CUDA tensors, if its headers and CUDA's are found" ON)

# Torch ships none of Gloo's headers; gloo_names.hpp says why a few declarations are enough.
set(group_includes ${PROJECT_BINARY_DIR}/gloo_names)
set(group_definitions USE_C10D_GLOO)
foreach(header algorithm common/error context rendezvous/store transport/device)
  file(CONFIGURE OUTPUT ${group_includes}/gloo/${header}.h
    CONTENT "#include \"distributed/gloo_names.hpp\"\n")
endforeach()

if(NSHTRAINER_NCCL)
  find_library(TORCH_CUDA_LIBRARY torch_cuda PATHS ${TORCH_LIBRARY_DIR} NO_DEFAULT_PATH)
  # NCCL's structures grow with its version, so only the copy that came with torch is safe.
  set(wheels ${TORCH_LIBRARY_DIR}/../../nvidia)
  find_path(NCCL_INCLUDE_DIR nccl.h
    PATHS ${wheels}/nccl/include ${TORCH_INCLUDE_DIR} NO_DEFAULT_PATH)
  file(GLOB cuda_hints ${wheels}/*/include ${TORCH_LIBRARY_DIR}/../targets/*/include)
  set(nccl_includes ${NCCL_INCLUDE_DIR})
  foreach(header cuda_runtime_api.h crt/host_config.h nv/target cublas_v2.h cusparse.h cusolverDn.h)
    string(MAKE_C_IDENTIFIER CUDA_FOLDER_OF_${header} folder)
    find_path(${folder} ${header}
      HINTS ${cuda_hints} $ENV{CUDA_HOME}/include PATHS /usr/local/cuda/include)
    list(APPEND nccl_includes ${${folder}})
  endforeach()
endif()

# Torch 2.16 has replaced the class that we use with one of another interface.
if(NSHTRAINER_NCCL AND TORCH_CUDA_LIBRARY AND NOT nccl_includes MATCHES NOTFOUND
    AND EXISTS ${TORCH_INCLUDE_DIR}/torch/csrc/distributed/c10d/ProcessGroupNCCL.hpp)
  message(STATUS "C++ programs will use NCCL for CUDA tensors")
  list(REMOVE_DUPLICATES nccl_includes)
  list(TRANSFORM nccl_includes PREPEND -isystem OUTPUT_VARIABLE group_options)
  list(APPEND group_definitions USE_C10D_NCCL)
  target_link_libraries(nshtrainer PRIVATE ${TORCH_CUDA_LIBRARY})
else()
  message(STATUS "Building without NCCL: C++ programs will use Gloo for CUDA tensors")
endif()

set_source_files_properties(src/distributed/process_group.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${group_includes}
  COMPILE_DEFINITIONS "${group_definitions}"
  COMPILE_OPTIONS "${group_options}")
# A world leaves an exit handler behind, so the library must never be unloaded.
target_link_options(nshtrainer PRIVATE LINKER:-z,nodelete)
