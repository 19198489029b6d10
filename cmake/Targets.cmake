# Gives `target` this project's compile options, which never reach a host project.
function(nshtrainer_options target)
  set_target_properties(${target} PROPERTIES
    NSHTRAINER_OWN_TARGET ON
    CXX_STANDARD 20
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  if(NSHTRAINER_DEVELOP)
    target_compile_options(${target} PRIVATE
      -Wall -Wextra -Werror -Wno-missing-field-initializers
      # Lets ccache share objects between checkouts.
      -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
      # g++ 12 reports these wrongly in std::variant and std::string.
      $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized -Wno-restrict>)
  endif()
endfunction()

# Sets `result` to the folders directly inside `parent`.
function(nshtrainer_folders result parent)
  file(GLOB entries CONFIGURE_DEPENDS LIST_DIRECTORIES true ${parent}/*)
  list(FILTER entries EXCLUDE REGEX "\\.[^/]*$")
  set(${result} ${entries} PARENT_SCOPE)
endfunction()

# Adds the sources under each folder to `target`. A folder compiles as one unit, because parsing
# torch's headers takes longer than compiling a typical file.
function(nshtrainer_sources target)
  nshtrainer_options(${target})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  foreach(folder IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    get_filename_component(group ${folder} NAME)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
    target_sources(${target} PRIVATE ${sources})
  endforeach()
endfunction()
