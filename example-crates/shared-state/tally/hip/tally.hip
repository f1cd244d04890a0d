#include <tally.h>

// The program holds one copy of this, whichever crate's kernel reaches it.
__device__ unsigned last_digits[10];

__device__ void tally(unsigned number) { atomicAdd(&last_digits[number % 10], 1); }
