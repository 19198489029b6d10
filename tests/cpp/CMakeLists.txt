find_package(GTest REQUIRED)

# One program per folder, so that a change to one area builds and runs only that area's tests.
nshtrainer_folders(areas .)
foreach(area IN LISTS areas)
  get_filename_component(name ${area} NAME)
  add_executable(test_${name})
  nshtrainer_sources(test_${name} ${area})
  target_compile_options(test_${name} PRIVATE -O0)
  target_include_directories(test_${name} PRIVATE .)
  target_link_libraries(test_${name} PRIVATE nshtrainer::nshtrainer GTest::gmock_main)
  add_test(NAME ${name} COMMAND test_${name} --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
