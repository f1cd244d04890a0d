#pragma once
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>

#define NOINLINE __attribute__((noinline))

#define CHECK(condition)                                                        \
    do {                                                                        \
        if (!(condition)) {                                                     \
            fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition);     \
            exit(1);                                                            \
        }                                                                       \
    } while (0)

#define HIP(call) CHECK((call) == hipSuccess)

template <class T> T *device_array(size_t count) {
    T *array;
    HIP(hipMalloc(&array, count * sizeof(T)));
    HIP(hipMemset(array, 0, count * sizeof(T)));
    return array;
}

template <class T> T fetch(const T *address) {
    T value;
    HIP(hipMemcpy(&value, address, sizeof(T), hipMemcpyDeviceToHost));
    return value;
}
