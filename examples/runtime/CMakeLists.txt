# cmake -S . -B build && cmake --build build && build/runtime
# For AMD, add -DCMAKE_CXX_COMPILER=hipcc.
cmake_minimum_required(VERSION 3.24)
project(runtime CXX)
find_package(gpusync REQUIRED)

add_executable(runtime main.cu)
target_link_libraries(runtime PRIVATE gpusync::gpusync)
set_target_properties(runtime PROPERTIES CXX_STANDARD 17 CUDA_STANDARD 17)

if(CMAKE_CXX_COMPILER MATCHES "hipcc$")
  set_source_files_properties(main.cu PROPERTIES LANGUAGE CXX COMPILE_OPTIONS "-xhip")
  target_compile_options(runtime PRIVATE -O2)
else()
  set(CMAKE_CUDA_ARCHITECTURES native CACHE STRING "The GPUs to build for")
  enable_language(CUDA)
  set_target_properties(runtime PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
endif()
