#pragma once
#include "check.h"

using Operation = int (*)(int);

// Without -fgpu-rdc, each source's image has a copy of this variable and of the kernel below.
template <class T> __device__ T total;

template <class T> __global__ void read_total(T *out) { *out = total<T>; }

void add_in_other_image(int amount);
Operation function_of_other_image();
