// A floating-point type of 16 bits and its pair, with all their functions. `cuda_fp16.h` and
// `cuda_bf16.h` each include this, after they have defined the macros that are removed below.
//
// `HIP_BUILD_NAME(__float2, _rn)` is `__float2half_rn` or `__float2bfloat16_rn`.

#include "types.inc"

#include "conversions.inc"

#include "arithmetic.inc"

#undef HIP_BUILD_FORMAT
#undef HIP_BUILD_ONE
#undef HIP_BUILD_TWO
#undef HIP_BUILD_ONE_RAW
#undef HIP_BUILD_TWO_RAW
#undef HIP_BUILD_NAME
#undef HIP_BUILD_CONVERTS
#undef HIP_BUILD_OPERATORS_OF_ONE
#undef HIP_BUILD_OPERATORS_OF_TWO
