#include <tally.h>

__global__ void tally_squares(unsigned limit) {
    unsigned square = threadIdx.x * threadIdx.x;
    if (square < limit) tally(square);
}

extern "C" hipError_t squares_tally(unsigned short limit) {
    tally_squares<<<1, 256>>>(limit);
    return hipGetLastError();
}
