#include <hip/hip_runtime_api.h>

#include "check.h"

int check_from_c(void) {
    int failures = 0, sent = 42, received = 0, lanes = 0;
    void* on_device = NULL;
    hipMemcpyKind down = hipMemcpyDeviceToHost;
    hipDeviceAttribute_t attribute = hipDeviceAttributeWarpSize;
    hipDeviceProp_t properties;
    CALL(hipMalloc(&on_device, sizeof sent));
    CALL(hipMemcpyHtoD(on_device, &sent, sizeof sent));
    CALL(hipMemcpy(&received, on_device, sizeof sent, down));
    CALL(hipFree(on_device));
    CHECK(received == 42);
    CALL(hipGetDeviceProperties(&properties, 0));
    CALL(hipDeviceGetAttribute(&lanes, attribute, 0));
    CHECK(lanes >= 32 && lanes == properties.warpSize);
    return failures;
}
