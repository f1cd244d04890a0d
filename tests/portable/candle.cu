// Runs some of candle's kernels from their modules, and prints the results as `cuda/runner.cu`
// does.
#include <cuda.h>
#include <cuda_bf16.h>
#include <stdio.h>
#include <stdlib.h>

namespace {

void check(int status) {
    if (status == 0) return;
    fprintf(stderr, "the GPU's runtime gave the error %d\n", status);
    exit(1);
}

// The modules lie in the current folder, under the names of their sources.
template <class... Arguments>
void launch(const char* file, const char* name, dim3 grid, dim3 block, Arguments... arguments) {
    void* addresses[] = {&arguments...};
#ifdef __HIP_PLATFORM_AMD__
    hipModule_t module;
    hipFunction_t kernel;
    check(hipModuleLoad(&module, file));
    check(hipModuleGetFunction(&kernel, module, name));
    check(hipModuleLaunchKernel(kernel, grid.x, grid.y, 1, block.x, block.y, 1, 0, nullptr,
                                addresses, nullptr));
#else
    cudaLibrary_t module;
    cudaKernel_t kernel;
    check(cudaLibraryLoadFromFile(&module, file, nullptr, nullptr, 0, nullptr, nullptr, 0));
    check(cudaLibraryGetKernel(&kernel, module, name));
    check(cudaLaunchKernel(kernel, grid, block, addresses));
#endif
    check(cudaDeviceSynchronize());
}

template <class T> T* allocate(int count) {
    T* values = nullptr;
    check(cudaMallocHost(&values, count * sizeof(T)));
    return values;
}

template <class Bits>
void print(const char* name, char type, int ulps, const void* values, int count, int step) {
    printf("candle: %s\t%c\t%d\t", name, type, ulps);
    for (int i = 0; i < count; i += step) printf("%x ", static_cast<const Bits*>(values)[i]);
    printf("\n");
}

}  // namespace

extern "C" int run_candle() {
    const int rows = 3, columns = 256, count = rows * columns;
    float *x = allocate<float>(count), *y = allocate<float>(count);
    __half *x_half = allocate<__half>(count), *y_half = allocate<__half>(count);
    __nv_bfloat16 *x_brain = allocate<__nv_bfloat16>(count),
                  *y_brain = allocate<__nv_bfloat16>(count);
    for (int i = 0; i < count; i++) {
        x[i] = (i * 7919 % 1009 - 400) / 123.0f;
        x_half[i] = x[i];
    }

    const size_t* contiguous = nullptr;
    launch("cast", "cast_f32_bf16", 3, 256, size_t(count), size_t(1), contiguous, x, x_brain);
    print<unsigned short>("cast_f32_bf16", 'b', 0, x_brain, count, 7);
    launch("cast", "cast_f32_f8_e4m3", 3, 256, size_t(count), size_t(1), contiguous, x, y);
    print<unsigned char>("cast_f32_f8_e4m3", 'i', 0, y, count, 7);

    launch("reduce", "softmax_f32", rows, dim3(1, 32), x, y, columns);
    print<unsigned>("softmax_f32", 'f', 8, y, count, 7);
    launch("reduce", "softmax_f16", rows, dim3(1, 32), x_half, y_half, columns);
    print<unsigned short>("softmax_f16", 'h', 1, y_half, count, 7);
    // The kernel adds up 32 warps, whether or not the block has that many.
    launch("reduce", "rmsnorm_f32", rows, 1024, x, y, x, columns, 1024, 1e-5f);
    print<unsigned>("rmsnorm_f32", 'f', 8, y, count, 7);
    launch("reduce", "rmsnorm_bf16", rows, 32, x_brain, y_brain, x_brain, columns, 32, 1e-5f);
    print<unsigned short>("rmsnorm_bf16", 'b', 1, y_brain, count, 7);

    // A block of 32 values is a scale, a sum and 32 bytes in Q8_1, and a scale and 16 bytes in
    // Q4_0.
    const int blocks = count / 32, q8_bytes = 36, q4_bytes = 18, matrix_rows = 8;
    auto* vector = allocate<unsigned char>(blocks * q8_bytes);
    auto* matrix = allocate<unsigned char>(matrix_rows * blocks * q4_bytes);
    for (int i = 0; i < matrix_rows * blocks * q4_bytes; i++)
        matrix[i] = i % q4_bytes == 1 ? 0x3a : i * i / 5;
    launch("quantized", "quantize_q8_1", 3, 256, x, vector, count, count);
    print<unsigned>("quantize_q8_1", 'i', 0, vector, blocks * q8_bytes / 4, 2);
    launch("quantized", "mul_mat_vec_q4_0_q8_1_cuda1", matrix_rows, dim3(32, 4), matrix, vector, y,
           count, matrix_rows, count, matrix_rows);
    print<unsigned>("mul_mat_vec_q4_0_q8_1", 'f', 16, y, matrix_rows, 1);
    return 0;
}
