cmake_minimum_required(VERSION 3.24)
project(polynomial LANGUAGES CXX)

set(sources evaluate.cpp horner.cpp)
add_library(polynomial STATIC ${sources})
set_target_properties(polynomial PROPERTIES POSITION_INDEPENDENT_CODE ON)
install(TARGETS polynomial DESTINATION lib)

if(GPU_TARGETS)
  # CMake's HIP language does not accept Debian 12's toolchain, so this compiles HIP as C++.
  list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE arch_flags)
  target_compile_options(polynomial PRIVATE -xhip -fgpu-rdc -O3 ${arch_flags} ${HIP_FLAGS})
else()
  enable_language(CUDA)
  set_source_files_properties(${sources} PROPERTIES LANGUAGE CUDA)
  set_target_properties(polynomial PROPERTIES CUDA_SEPARABLE_COMPILATION ON
                        CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")
endif()
