# Whole programs that the Python tests start, stop and kill.
add_executable(regression regression.cpp)
nshtrainer_options(regression)
target_compile_options(regression PRIVATE -O0)
target_link_libraries(regression PRIVATE nshtrainer::nshtrainer)

add_executable(world world.cpp)
nshtrainer_options(world)
target_compile_options(world PRIVATE -O0)
target_link_libraries(world PRIVATE nshtrainer::nshtrainer)
