// Integers, bytes, `float` and `double`.
#include <cuComplex.h>
#include <math_constants.h>

#include <cuda/std/array>
#include <cuda/std/limits>
#include <cuda/std/tuple>
#include <cuda/std/type_traits>

#include "cases.h"

GROUP(integers) {
    unsigned a = in.u[0], b = in.u[1], c = in.u[2];
    int i = a, j = b, k = c;
    unsigned long long l = in.l[0], m = in.l[1];
    EXACT(__brev(a)); EXACT(__brevll(l)); EXACT(__clz(i)); EXACT(__clzll(l));
    EXACT(__ffs(i)); EXACT(__ffsll(l)); EXACT(__popc(a)); EXACT(__popcll(l));
    EXACT(__byte_perm(a, b, c));
    EXACT(__funnelshift_l(a, b, c)); EXACT(__funnelshift_lc(a, b, c));
    EXACT(__funnelshift_r(a, b, c)); EXACT(__funnelshift_rc(a, b, c));
    EXACT(__hadd(i, j)); EXACT(__rhadd(i, j)); EXACT(__uhadd(a, b)); EXACT(__urhadd(a, b));
    EXACT(__mul24(i, j)); EXACT(__umul24(a, b)); EXACT(__mulhi(i, j)); EXACT(__umulhi(a, b));
    EXACT(__mul64hi(l, m)); EXACT(__umul64hi(l, m)); EXACT(__sad(i, j, c)); EXACT(__usad(a, b, c));
    EXACT(min(i, j)); EXACT(min(a, b)); EXACT(min(i, b)); EXACT(max(a, j)); EXACT(max(l, m));
    EXACT(min(static_cast<long long>(l), m)); EXACT(max(static_cast<short>(i), j) / 2);
    EXACT(__dp4a(i, j, k)); EXACT(__dp4a(a, b, c));
    EXACT(__dp4a(make_char4(a, b, c, 1), make_char4(b, c, a, -2), k));
    EXACT(__dp4a(make_uchar4(a, b, c, 1), make_uchar4(b, c, a, 200), c));
    EXACT(__dp2a_lo(i, j, k)); EXACT(__dp2a_lo(a, b, c));
    EXACT(__dp2a_hi(i, j, k)); EXACT(__dp2a_hi(a, b, c));

#define SIMD(name, ...) EXACT(name##2(__VA_ARGS__)), EXACT(name##4(__VA_ARGS__))
#define EITHER_SIGN(name) SIMD(name##s, a, b), SIMD(name##u, a, b)
    SIMD(__vabs, a); SIMD(__vabsss, a); SIMD(__vneg, a); SIMD(__vnegss, a);
    SIMD(__vadd, a, b); SIMD(__vaddss, a, b); SIMD(__vaddus, a, b); SIMD(__vhaddu, a, b);
    SIMD(__vsub, a, b); SIMD(__vsubss, a, b); SIMD(__vsubus, a, b);
    SIMD(__vcmpeq, a, b); SIMD(__vcmpne, a, b); SIMD(__vseteq, a, b); SIMD(__vsetne, a, b);
    EITHER_SIGN(__vabsdiff); EITHER_SIGN(__vavg); EITHER_SIGN(__vsad);
    EITHER_SIGN(__vmax); EITHER_SIGN(__vmin);
    EITHER_SIGN(__vcmpge); EITHER_SIGN(__vcmpgt); EITHER_SIGN(__vcmple); EITHER_SIGN(__vcmplt);
    EITHER_SIGN(__vsetge); EITHER_SIGN(__vsetgt); EITHER_SIGN(__vsetle); EITHER_SIGN(__vsetlt);
}

GROUP(floats) {
    float a = in.f[0], b = in.f[1], c = in.f[2];
    double x = in.d[0], y = in.d[1], z = in.d[2];
#define ROUNDED(name, x) \
    EXACT(name##_rn(x)), EXACT(name##_rz(x)), EXACT(name##_rd(x)), EXACT(name##_ru(x))
#define TO_AND_FROM(name, integer) \
    ROUNDED(__float2##name, a), ROUNDED(__double2##name, x), ROUNDED(__##name##2float, integer)
    TO_AND_FROM(int, in.u[0]); TO_AND_FROM(uint, in.u[0]);
    TO_AND_FROM(ll, in.l[0]); TO_AND_FROM(ull, in.l[0]);
    ROUNDED(__ll2double, in.l[0]); ROUNDED(__ull2double, in.l[0]); ROUNDED(__double2float, x);
    EXACT(__int2double_rn(in.u[0])); EXACT(__uint2double_rn(in.u[0]));
    EXACT(__float_as_int(__int_as_float(in.u[0]))); EXACT(__uint_as_float(in.u[0]));
    EXACT(__longlong_as_double(in.l[0])); EXACT(__hiloint2double(in.u[0], in.u[1]));
    EXACT(__double2hiint(__longlong_as_double(in.l[0])));
    EXACT(__double2loint(__longlong_as_double(in.l[0])));

    EXACT(__fadd_rn(__fmul_rn(a, b), c)); EXACT(__fsub_rn(a * b, c)); EXACT(__fmul_rn(a, b) + c);
    EXACT(__dadd_rn(__dmul_rn(x, y), z)); EXACT(__dsub_rn(x * y, z));
    EXACT(__fmaf_rn(a, b, c)); EXACT(__fma_rn(x, y, z));
    EXACT(__fdiv_rn(a, b)); EXACT(__frcp_rn(a)); EXACT(__ddiv_rn(x, y)); EXACT(__drcp_rn(x));
    EXACT(__fsqrt_rn(a)); EXACT(__frsqrt_rn(a)); EXACT(__dsqrt_rn(x)); EXACT(__saturatef(a));
    EXACT(min(a, b)); EXACT(max(a, b)); EXACT(min(a, y)); EXACT(max(x, b));
    EXACT(fminf(a, b)); EXACT(fmax(x, y)); EXACT(sqrtf(a)); EXACT(roundf(a)); EXACT(rint(x));
    EXACT(round(a)); EXACT(round(x));
    EXACT(fmodf(a, b)); EXACT(copysignf(a, b == b ? b : 1)); EXACT(ldexpf(a, t % 64 - 32));
    EXACT(isnan(a) + 2 * isinf(x) + 4 * isfinite(b));
    EXACT(a < CUDART_INF_F ? CUDART_PI_F : a > 0 ? CUDART_MAX_NORMAL_F : CUDART_NAN_F);
    EXACT(x < CUDART_INF ? CUDART_PI : x > 0 ? CUDART_INF : CUDART_NAN);
}

// Each bound is about the sum of the two vendors' documented errors.
GROUP(maths) {
    float a = in.f[0], b = in.f[1];
    double x = in.d[0];
    NEAR(4, expf(a)); NEAR(4, exp2f(a)); NEAR(4, logf(a)); NEAR(4, log1pf(a)); NEAR(8, powf(a, b));
    NEAR(4, sinf(a)); NEAR(4, cosf(a)); NEAR(4, tanhf(a)); NEAR(4, atan2f(a, b));
    NEAR(4, erff(a)); NEAR(8, normcdff(a)); NEAR(4, rsqrtf(a)); NEAR(4, hypotf(a, b));
    NEAR(2, exp(x)); NEAR(2, log(x)); NEAR(2, tanh(x)); NEAR(4, erf(x)); NEAR(2, rsqrt(x));
    NEAR(4, __fdividef(a, b));

    // Near one, these promise only a small absolute error.
    float far = a > 0.5f && a < 2 ? 4 * a : a;
    NEAR(8, __logf(far)); NEAR(8, __log2f(far)); NEAR(8, __log10f(far));

    // These promise their accuracy only near zero.
    float small = fabsf(a) < 1.2f && fabsf(a) > 0.09f ? a : 0.3f;
    NEAR(8, __expf(small)); NEAR(8, __exp10f(small)); NEAR(16, __powf(small, 1.5f));
    NEAR(64, __sinf(small)); NEAR(64, __cosf(small)); NEAR(64, __tanf(small));

    int row = t / 32 + 1;
    cuFloatComplex p = make_cuFloatComplex(t % 32, 3), q = make_cuComplex(2, row);
    cuDoubleComplex r = cuComplexFloatToDouble(p), s = make_cuDoubleComplex(row, -0.5);
    EXACT(cuCrealf(cuCmulf(cuCaddf(p, q), cuConjf(q)))); EXACT(cuCimagf(cuCfmaf(p, q, cuCsubf(p, q))));
    EXACT(cuCreal(cuCmul(cuCadd(r, s), cuConj(s)))); EXACT(cuCimag(cuCfma(r, s, cuCsub(r, s))));
    NEAR(8, cuCdivf(p, q).x); NEAR(8, cuCdiv(r, s).y); NEAR(4, cuCabs(r));
    NEAR(4, cuCabsf(cuComplexDoubleToFloat(s)));
}

// As `helper_math.h` has them. HIP's vector types would make these ambiguous.
static __device__ float3 operator+(float3 a, float3 b) { return {a.x + b.x, a.y + b.y, a.z + b.z}; }
static __device__ void operator+=(float3& a, float3 b) { a = a + b; }

GROUP(language) {
    float3 sum = make_float3(1, 2, t);
    sum += sum;
    EXACT(sum.z); EXACT(float4{in.f[0]}.w);  // NOLINT(clang-diagnostic-missing-field-initializers)
    EXACT(alignof(char4) + 100 * alignof(short3) + 10000 * alignof(double4));
    EXACT(alignof(float2) + 100 * alignof(long2) + 10000 * sizeof(int3) + 1000000 * alignof(__half2));
    dim3 size = blockDim;
    uint3 place = blockIdx;
    EXACT(size.x + size.z + place.x * gridDim.x + min(threadIdx.x, 7));
    EXACT(__ldg(&in.u[0]) + __ldca(&in.u[1]) + __ldcs(&in.u[2]));
    unsigned words[2];
    memset(words, t, sizeof words);
    memcpy(words, &in.half[0], 2);
    EXACT(words[0]);

    cuda::std::array<int, 2> pair = {t, 4};
    EXACT(cuda::std::get<1>(cuda::std::make_tuple(1.5, pair[0] + pair.back())));
    EXACT(cuda::std::numeric_limits<float>::lowest());
    EXACT(cuda::std::is_same<decltype(threadIdx.x + 0), unsigned>::value);
}

extern "C" int run_numbers() {
    run("integers", integers);
    run("floats", floats);
    run("maths", maths);
    run("language", language);
    return 0;
}
