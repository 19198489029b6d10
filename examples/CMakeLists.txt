foreach(example fashion_mnist char_transformer custom_components resume_and_predict)
  add_executable(${example} ${example}.cpp)
  nshtrainer_options(${example})
  # Torch and the library do all the work, so optimizing these would only slow the build.
  target_compile_options(${example} PRIVATE -O0)
  target_link_libraries(${example} PRIVATE nshtrainer::nshtrainer ZLIB::ZLIB)
endforeach()
