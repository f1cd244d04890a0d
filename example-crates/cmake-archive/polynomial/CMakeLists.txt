cmake_minimum_required(VERSION 3.16)

# CMake's HIP language does not accept Debian 12's toolchain, so this compiles HIP as C++.
project(polynomial LANGUAGES CXX)

add_library(polynomial STATIC evaluate.cpp horner.cpp)
set_target_properties(polynomial PROPERTIES POSITION_INDEPENDENT_CODE ON)
list(TRANSFORM GPU_TARGETS PREPEND --offload-arch= OUTPUT_VARIABLE arch_flags)
target_compile_options(polynomial PRIVATE -xhip -fgpu-rdc -O3 ${arch_flags} ${HIP_FLAGS})
install(TARGETS polynomial DESTINATION lib)
