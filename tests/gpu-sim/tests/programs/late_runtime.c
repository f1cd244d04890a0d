// Opens the runtime with dlopen, runs the kernel `first` of a module, and prints its variable.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

// Calls a function of the runtime that takes these types, and exits unless it succeeds.
#define HIP(name, types, ...)                                       \
    do {                                                            \
        int(*function) types = dlsym(runtime, #name);               \
        if (!function || function(__VA_ARGS__) != 0) fail(#name);   \
    } while (0)

static void fail(const char *step) {
    fprintf(stderr, "%s failed\n", step);
    exit(1);
}

int main(void) {
    void *runtime = dlopen("libamdhip64.so", RTLD_NOW | RTLD_LOCAL);
    if (!runtime) fail("dlopen");

    void *module, *kernel, *address;
    char factor = 10;
    int addend = 3, total = 0;
    void *arguments[] = {&factor, &addend};
    size_t size;
    HIP(hipModuleLoad, (void **, const char *), &module, "module");
    HIP(hipModuleGetFunction, (void **, void *, const char *), &kernel, module, "first");
    HIP(hipModuleLaunchKernel, (void *, int, int, int, int, int, int, int, void *, void **, void **),
        kernel, 1, 1, 1, 1, 1, 1, 0, NULL, arguments, NULL);
    HIP(hipModuleGetGlobal, (void **, size_t *, void *, const char *), &address, &size, module, "total");
    HIP(hipMemcpyDtoH, (void *, void *, size_t), &total, address, sizeof total);
    printf("%d\n", total);
}
