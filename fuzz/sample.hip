// What clang makes of this source is where the fuzzer starts from.
#include "../tests/support/include/test.h"

struct Shape {
  __device__ virtual int area() const = 0;
};

struct Square : Shape {
  int side = 3;
  __device__ int area() const override { return side * side; }
};

__constant__ int limits[2] = {1, 2};
__device__ int total asm("app.total");
static __device__ __attribute__((used)) const char tag[] = "a \"tag\" with @ and !0";
__device__ __attribute__((section("hooks"))) int hook = 4;

__device__ int elsewhere(const Shape&, const char*);
WEAK __device__ int tuning() { return limits[1]; }
extern "C" __device__ int first_name(int x) { return x + hook; }
extern "C" __device__ int second_name(int);
#ifdef __HIP_DEVICE_COMPILE__
extern "C" __device__ int second_name(int) __attribute__((alias("first_name")));
#endif

template <class T>
NOINLINE __device__ T counted(T x) {
  static T calls;
  return x + ++calls;
}

__global__ void measure(int* out, int (*convert)(int)) {
  __shared__ int tile[4];
  asm volatile("s_nop 0");
  tile[*out] = elsewhere(Square(), "square") + counted(tuning());
  total += convert(tile[1]) + [&] { return second_name(*out); }();
}

// Without relocatable device code, nothing may stay undefined.
#ifdef ALONE
__device__ int elsewhere(const Shape& shape, const char* name) { return shape.area() + *name; }
#endif

namespace grid {
enum class Side : short { Left = -1, Right };
struct Cell {
  Side side;
  union {
    float weights[2][3];
    Cell* next;
  };
};
}  // namespace grid

extern "C" int side_of(grid::Cell cell, const Shape*) { return static_cast<int>(cell.side); }
