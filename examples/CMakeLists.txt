add_executable(fashion_mnist fashion_mnist.cpp)
nshtrainer_options(fashion_mnist)
target_link_libraries(fashion_mnist PRIVATE nshtrainer::nshtrainer ZLIB::ZLIB)
