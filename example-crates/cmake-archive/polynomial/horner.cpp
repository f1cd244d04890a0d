#include "gpu.h"

__device__ int horner(const int *coefficients, int terms, int x) {
    int value = 0;
    for (int i = 0; i < terms; i++) value = value * x + coefficients[i];
    return value;
}
