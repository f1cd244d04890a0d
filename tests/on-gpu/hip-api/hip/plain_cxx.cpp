#include <hip/hip_runtime.h>

#include "check.h"

extern "C" int check_from_cxx() {
    int failures = 0;
    float4* pinned = nullptr;
    CALL(hipHostMalloc(&pinned, sizeof *pinned));
    *pinned = make_float4(1, 2, 3, 4);
    float last = 0;
    CALL(hipMemcpy(&last, &pinned->w, sizeof last, hipMemcpyDefault));
    CHECK(last == 4);
    CALL(hipHostFree(pinned));
    return failures;
}
