// Comes before every source, as `cuda_runtime.h` does under nvcc. The angle brackets in a source
// might find a project's own header of that name, and this never does.
#pragma clang system_header

#include "../cuda_runtime.h"
