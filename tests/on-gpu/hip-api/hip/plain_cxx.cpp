#include <hip/hip_runtime.h>

#include "check.h"

extern "C" int check_from_cxx() {
    int failures = 0;
    float4* pinned = nullptr;
    CALL(hipHostMalloc(&pinned, sizeof *pinned));
    *pinned = make_float4(1, 2, 3, 4) * 2.0f;
    CHECK(*pinned == make_float4(2, 4, 6, 8));
    CALL(hipHostFree(pinned));
    return failures;
}
