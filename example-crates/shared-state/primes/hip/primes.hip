#include <tally.h>

__global__ void tally_primes(unsigned limit) {
    unsigned number = blockIdx.x * blockDim.x + threadIdx.x;
    if (number < 2 || number >= limit) return;
    for (unsigned divisor = 2; divisor * divisor <= number; divisor++) {
        if (number % divisor == 0) return;
    }
    tally(number);
}
