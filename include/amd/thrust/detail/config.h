// Every header of Thrust begins with this one. rocThrust must not take the compiler for nvcc.
#pragma once

#define HIP_BUILD_ALSO <thrust/detail/config.h>
#include <hip_build/rocprim.h>

THRUST_NAMESPACE_BEGIN
namespace hip {}
namespace cuda = hip;
THRUST_NAMESPACE_END
