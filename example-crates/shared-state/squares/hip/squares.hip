#include <tally.h>

__global__ void tally_squares(unsigned limit) {
    unsigned square = threadIdx.x * threadIdx.x;
    if (square < limit) tally(square);
}
