find_package(GTest REQUIRED)

file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md ${PROJECT_SOURCE_DIR}/README.md)
add_custom_command(OUTPUT samples.cpp
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/samples.py samples.cpp
  DEPENDS samples.py ${pages})

add_executable(test_manual samples.cpp)
nshtrainer_options(test_manual)
# Samples are fragments, which leave variables unused and would not pass clang-tidy.
set_target_properties(test_manual PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(test_manual PRIVATE -O0 -Wno-unused-variable -Wno-unused-but-set-variable)
target_include_directories(test_manual PRIVATE . ../cpp)
target_link_libraries(test_manual PRIVATE nshtrainer::nshtrainer GTest::gmock_main)
add_test(NAME manual COMMAND test_manual --gtest_brief=1)
set_tests_properties(manual PROPERTIES TIMEOUT 600)
