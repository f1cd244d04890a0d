// Evaluates the same expressions on the device and the host, over seeded and extreme operands.
#include "check.h"

#include <cmath>
#include <cstring>

using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;

constexpr int CASES = 96, RESULTS = 160;

template <class T> __host__ __device__ u64 bits(T value) {
    u64 result = 0;
    __builtin_memcpy(&result, &value, sizeof value);
    return result;
}

template <class U, class S> __host__ __device__ void integers(U a, U b, u64 *&out) {
    S x = a, y = b;
    int shift = b % (8 * sizeof(U));
    U divisor = b >> shift | 1;
    S signed_divisor = (y >> shift & ~3) | 2;
    *out++ = U(a + b);
    *out++ = U(a - b);
    *out++ = U(1u * a * b + 7);
    *out++ = a / divisor;
    *out++ = a % divisor;
    *out++ = x / signed_divisor;
    *out++ = x % signed_divisor;
    *out++ = a / 7 + x % 10;
    *out++ = U(1u * a << shift);
    *out++ = a >> shift;
    *out++ = x >> shift;
    *out++ = U((a & b) | (~a ^ 0x55));
    *out++ = a < b ? a : b;
    *out++ = x > y ? x : y; // NOLINT(bugprone-signed-char-misuse): this tests sign extension
    *out++ = x < -5 ? -5 : x > 99 ? 99 : x;
    *out++ = (a >> 3 & 31) + (x <= y) + 2 * (a != b);
    *out++ = __builtin_popcountll(a) + 100 * __builtin_clzll(a | 1ull);
    *out++ = __builtin_ctzll(divisor * 4ull);
}

template <class F> __host__ __device__ void floats(F x, F y, u64 *&out) {
    *out++ = bits(x + y);
    *out++ = bits(x - y);
    *out++ = bits(-x * y);
    *out++ = bits(x / y);
    *out++ = bits(std::fma(x, y, F(0.5)));
    *out++ = bits(std::fmin(x, y) + std::fmax(std::fabs(x), F(4)));
    *out++ = bits(std::floor(x) + std::ceil(y) + std::trunc(x * 3) + std::rint(y * 3));
    *out++ = bits(F(std::sqrt(double(std::fabs(x)))));
    *out++ = bits(float(x)) + bits(double(y));
    *out++ = (x < y) + 2 * (x >= 1) + 4 * (x == y);
    *out++ = int(x) + i64(y * 4096) + u32(std::fabs(y));
}

__host__ __device__ void evaluate(u64 a, u64 b, u64 *out) {
    integers<u64, i64>(a, b, out);
    integers<u32, int>(a, b, out);
    integers<unsigned short, short>(a, b, out);
    integers<unsigned char, signed char>(a, b, out);
    floats<float>(int(a) / 1024.0f, float(u32(b) | 1) / 4096, out);
    floats<double>(i64(a) / 1e12, double(b | 1) / 1e13, out);
    *out++ = bits(float(i64(a))) + bits(float(b)) + bits(float(a & 255));
    *out++ = __builtin_bswap32(a) + __builtin_rotateleft32(a, b) + __builtin_bitreverse32(b);
}

__global__ void per_lane(const u64 *operands, u64 *out) {
    int i = threadIdx.x;
    evaluate(operands[2 * i], operands[2 * i + 1], out + i * RESULTS);
}

// Uniform operands make the compiler use the scalar unit.
__global__ void uniform(u64 a, u64 b, u64 *out) { evaluate(a, b, out); }

void compare(const u64 *operands, const u64 *device) {
    u64 expected[RESULTS] = {};
    evaluate(operands[0], operands[1], expected);
    for (int i = 0; i < RESULTS; i++) {
        if (fetch(device + i) != expected[i]) {
            fprintf(stderr, "result %d of (%llx, %llx) is %llx, not %llx\n", i, operands[0],
                    operands[1], fetch(device + i), expected[i]);
            exit(1);
        }
    }
}

int main() {
    u64 operands[2 * CASES] = {0, 0, ~0ull, ~0ull, 1ull << 63, 1, 1u << 31, ~0u, 5, 5}, seed = 1;
    for (int i = 10; i < 2 * CASES; i++) {
        seed = seed * 6364136223846793005 + 1442695040888963407;
        operands[i] = (seed ^ seed >> 29) >> (i % 3 ? 0 : i % 61);
    }
    u64 *in = device_array<u64>(2 * CASES), *out = device_array<u64>(CASES * RESULTS);
    HIP(hipMemcpy(in, operands, sizeof operands, hipMemcpyHostToDevice));
    per_lane<<<1, CASES>>>(in, out);
    for (int i = 0; i < CASES; i++) compare(operands + 2 * i, out + i * RESULTS);
    for (int i = 0; i < 16; i++) {
        uniform<<<1, 1>>>(operands[2 * i], operands[2 * i + 1], out);
        compare(operands + 2 * i, out);
    }
    puts("ok");
}
