#include <random.h>

__device__ unsigned random_at(unsigned position) {
    unsigned bits = position;
    for (int round = 0; round < 3; round++) bits = (bits ^ bits >> 15) * 0x9e3779b1;
    return bits ^ bits >> 16;
}
