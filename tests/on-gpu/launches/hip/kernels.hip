#include <hip/hip_runtime.h>

struct Line {
    int gain;
    short bias;
};

struct View {
    const int *data;
};

struct Twice {
    __device__ static int of(int value) { return 2 * value; }
};

__constant__ int weights[3];
__device__ float table[1 << 17];
__managed__ int total = 5;

__global__ void weigh(int *out) {
    *out = weights[2] + static_cast<int>(table[70000]);
    total += 1;
}

extern "C" __global__ void apply(const int *in, int *out, Line line) {
    out[threadIdx.x] = in[threadIdx.x] * line.gain + line.bias;
}

__global__ void optional(const int *in, int *out, int *flags) {
    *flags = (in != nullptr ? 1 : 0) + (out != nullptr ? 2 : 0);
}

__global__ void gather(const int *const *rows, View view, int *out) {
    out[threadIdx.x] = *rows[threadIdx.x] + *view.data;
}

__global__ void turn(float4 *corners) {
    const float4 old = corners[threadIdx.x];
    corners[threadIdx.x] = make_float4(old.w, old.x, old.y, old.z);
}

__global__ void mark(unsigned *cells, unsigned width, unsigned height) {
    const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) cells[y * width + x] = 100 * blockIdx.y + blockIdx.x;
}

__global__ void through_shared(int *out, unsigned last) {
    __shared__ volatile int own[256];
    extern __shared__ int given[];
    own[last % 256] = 3;
    given[last] = 4;
    __syncthreads();
    *out = own[last % 256] * given[last];
}

template <class T, int N> struct Row {
    T cells[N];
};

template <class T, int N> __global__ void sum(Row<T, N> row, T *out) {
    for (int i = 0; i < N; i++) *out += row.cells[i];
}

template __global__ void sum(Row<float, 4>, float *);
template __global__ void sum(Row<int, 2>, int *);

template <class Function, bool Negates> __global__ void map(int *value) {
    *value = Negates ? -Function::of(*value) : Function::of(*value);
}

template __global__ void map<Twice, true>(int *);
template __global__ void map<Twice, false>(int *);
