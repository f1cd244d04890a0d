// The kernels that Rust launches, and the same launches from C++.
#include "add.hip" // NOLINT(bugprone-suspicious-include)

__global__ void empty() {}

__global__ void scale(const float *in, float *out, float factor, size_t n) {
    const size_t i = size_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[i] * factor;
}

extern "C" void empty_in_cpp(void *stream, unsigned times) {
    for (unsigned i = 0; i < times; i++) empty<<<1, 32, 0, static_cast<hipStream_t>(stream)>>>();
}

extern "C" void add_in_cpp(void *stream, unsigned times, const float *x, const float *y, float *sum) {
    for (unsigned i = 0; i < times; i++) {
        add<<<1, 32, 0, static_cast<hipStream_t>(stream)>>>(x, y, sum);
    }
}

extern "C" hipError_t chunk_in_cpp(void *raw_stream, float *host, float *x, float *y, size_t n) {
    auto *stream = static_cast<hipStream_t>(raw_stream);
    const hipError_t status = hipMemcpyAsync(x, host, n * sizeof *x, hipMemcpyHostToDevice, stream);
    if (status != hipSuccess) return status;
    scale<<<(n + 255) / 256, 256, 0, stream>>>(x, y, 2, n);
    return hipMemcpyAsync(host, y, n * sizeof *y, hipMemcpyDeviceToHost, stream);
}
