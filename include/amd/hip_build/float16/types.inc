// The types. They convert implicitly just where CUDA's do, so that calls pick the same overloads.

// The tag keeps these apart from the members of HIP's `__half`, which other crates may use.
#define HIP_BUILD_MEMBER __attribute__((abi_tag("cuda"), always_inline)) __host__ __device__

struct HIP_BUILD_ONE_RAW {
    unsigned short x;
};

struct alignas(4) HIP_BUILD_TWO_RAW {
    unsigned short x, y;
};

struct HIP_BUILD_ONE {
    HIP_BUILD_ONE() = default;
    HIP_BUILD_MEMBER constexpr HIP_BUILD_ONE(const HIP_BUILD_ONE_RAW& raw) : __x(raw.x) {}
    HIP_BUILD_MEMBER operator HIP_BUILD_ONE_RAW() const { return {__x}; }
    HIP_BUILD_MEMBER operator HIP_BUILD_ONE_RAW() const volatile { return {__x}; }

#ifdef HIP_BUILD_CONVERTS
    HIP_BUILD_MEMBER HIP_BUILD_ONE(float x) : __x(HIP_BUILD_FORMAT::narrow(x, hip_build::rn)) {}
    HIP_BUILD_MEMBER HIP_BUILD_ONE(double x)
        : HIP_BUILD_ONE(hip_build::to_float<float>(x, hip_build::to_odd)) {}
    HIP_BUILD_MEMBER operator float() const { return HIP_BUILD_FORMAT::widen(__x); }
    HIP_BUILD_MEMBER constexpr operator bool() const { return (__x & 0x7fff) != 0; }

#define HIP_BUILD_TO(T)                                                               \
    HIP_BUILD_MEMBER operator T() const {                                             \
        return hip_build::to_integer<T>(HIP_BUILD_FORMAT::widen(__x), hip_build::rz); \
    }
#define HIP_BUILD_FROM_AND_TO(T)                                             \
    HIP_BUILD_MEMBER HIP_BUILD_ONE(T x)                                      \
        : HIP_BUILD_ONE(hip_build::to_float<float>(x, hip_build::to_odd)) {} \
    HIP_BUILD_TO(T)
    HIP_BUILD_TO(char)
    HIP_BUILD_TO(signed char)
    HIP_BUILD_TO(unsigned char)
    HIP_BUILD_FROM_AND_TO(short)
    HIP_BUILD_FROM_AND_TO(unsigned short)
    HIP_BUILD_FROM_AND_TO(int)
    HIP_BUILD_FROM_AND_TO(unsigned)
    HIP_BUILD_FROM_AND_TO(long)
    HIP_BUILD_FROM_AND_TO(unsigned long)
    HIP_BUILD_FROM_AND_TO(long long)
    HIP_BUILD_FROM_AND_TO(unsigned long long)
#undef HIP_BUILD_FROM_AND_TO
#undef HIP_BUILD_TO
#endif

  protected:
    unsigned short __x;
};

struct alignas(4) HIP_BUILD_TWO {
    HIP_BUILD_ONE x, y;

    HIP_BUILD_TWO() = default;
    HIP_BUILD_MEMBER constexpr HIP_BUILD_TWO(const HIP_BUILD_ONE& x, const HIP_BUILD_ONE& y)
        : x(x), y(y) {}
    HIP_BUILD_MEMBER HIP_BUILD_TWO(const HIP_BUILD_TWO_RAW& raw)
        : x(HIP_BUILD_ONE_RAW{raw.x}), y(HIP_BUILD_ONE_RAW{raw.y}) {}
    HIP_BUILD_MEMBER operator HIP_BUILD_TWO_RAW() const {
        return hip_build::same_bytes<HIP_BUILD_TWO_RAW>(*this);
    }
};

#undef HIP_BUILD_MEMBER
