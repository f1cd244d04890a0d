#include "../include/step.h"

__device__ float step(float value) { return value * 0.999F + 0.5F; }
