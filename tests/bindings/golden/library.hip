// One of everything that bindings are made for, or leave out.
#include <hip/hip_runtime.h>

#include <hip/hip_complex.h>
#include <hip/hip_fp16.h>

/// A straight line.
struct Line {
    int gain; ///< Its slope.
    short bias;
};

struct Pixel {
    unsigned char red, green, blue, alpha;
};

enum class Mode : unsigned char {
    /// Starts again.
    Wrap,
    Clamp = 4
};

union Word {
    float real;
    unsigned char bytes[4];
};

struct Node {
    Node *next;
    bool is_leaf;
    alignas(16) Word words[2][3];
};

struct __attribute__((packed)) Header {
    char type;
    int length;
};

typedef struct {
    double x, y;
} Point;

struct Flags {
    unsigned low : 3, high : 5;
};

struct Shape {
    __device__ virtual float area() const { return 0; }
};

struct Handle;

template <class T, int N> struct Grid {
    T cells[N];
};

__constant__ int table[2];
__device__ Line last_line;
__managed__ size_t total;
extern const __constant__ float limit;
const __constant__ float limit = 1;

namespace dsp {
struct Window : Line {
    Mode mode;
};

__global__ void scale(const int *in, int *out, Window window, unsigned n) {
    if (threadIdx.x < n) out[threadIdx.x] = in[threadIdx.x] * window.gain + table[0];
}
} // namespace dsp

extern "C" __global__ __launch_bounds__(64) void walk(Node *, Header, Point, Flags, Handle *) {}

__global__ void mix(float2, uchar3 *, __half, hipDoubleComplex *, const Pixel *, bool) {}

/** Adds up a Grid<T, N>.
 *
 *     sum<<<1, 1>>>(grid, out);
 */
template <class T, int N> __global__ void sum(Grid<T, N> grid, T *out) { *out = grid.cells[0]; }
template __global__ void sum(Grid<float, 4>, float *);

__global__ void clear(float *values) { *values = 0; }
__global__ void clear(void *bytes, size_t type) { static_cast<char *>(bytes)[type] = 0; }

__global__ void measure(const Shape *shape, float *area) { *area = shape->area(); }
__global__ void copy_shape(Shape) {} // NOLINT(performance-unnecessary-value-param)
static __global__ void hidden() {}

extern "C" int start(const char *name, void (*done)(int), Line line) {
    hidden<<<1, 1>>>();
    done(line.gain);
    return name[0];
}

extern "C" void set_flags(Flags) {}
