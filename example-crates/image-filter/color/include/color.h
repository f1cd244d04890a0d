#pragma once
#include <hip/hip_runtime.h>

struct Rgb {
    unsigned char red, green, blue;
};

// Brightness as the eye sees it, from 0 to 255.
__device__ int luminance(Rgb pixel);
