// Loads a module from a file, runs the named kernels, and prints its variable or the error.
#include "check.h"

int main(int count, char **arguments) {
    static char binary[1 << 20];
    FILE *file = fopen(arguments[1], "rb");
    CHECK(file && fread(binary, 1, sizeof binary, file) > 0);
    hipModule_t module;
    if (hipError_t error = hipModuleLoadData(&module, binary)) {
        puts(hipGetErrorName(error));
        return 0;
    }

    hipFunction_t kernel;
    CHECK(hipModuleGetFunction(&kernel, module, "absent") == hipErrorNotFound);
    for (int i = 2; i < count; i++) {
        struct {
            char factor = 10;
            int addend = 3;
        } values;
        size_t size = sizeof values;
        void *separate[] = {&values.factor, &values.addend};
        void *packed[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &values, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                          &size, HIP_LAUNCH_PARAM_END};
        HIP(hipModuleGetFunction(&kernel, module, arguments[i]));
        HIP(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, separate, nullptr));
        HIP(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, packed));
    }

    hipDeviceptr_t total;
    size_t size;
    HIP(hipModuleGetGlobal(&total, &size, module, "total"));
    CHECK(size == sizeof(int));
    printf("%d\n", fetch((int *)total));
    HIP(hipModuleUnload(module));
}
