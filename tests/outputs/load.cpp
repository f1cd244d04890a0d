// Usage: load MODULE KERNEL...   Prints the int that each kernel stores through its argument.
#include <stdio.h>
#include <stdlib.h>

extern "C" {
int hipModuleLoadData(void**, const void*);
int hipModuleGetFunction(void**, void*, const char*);
int hipModuleLaunchKernel(void*, int, int, int, int, int, int, int, void*, void**, void**);
int hipMallocManaged(int**, size_t, unsigned);
int hipDeviceSynchronize();
}

#define MUST(call) \
  if (int status = (call)) return fprintf(stderr, "%s gave %d\n", #call, status), 1

int main(int count, char** arguments) {
  static char bytes[1 << 20];
  FILE* file = fopen(arguments[1], "rb");
  MUST(!file || !fread(bytes, 1, sizeof bytes, file));
  void *module, *kernel;
  int* result;
  MUST(hipModuleLoadData(&module, bytes));
  MUST(hipMallocManaged(&result, sizeof *result, 1));
  for (int i = 2; i < count; i++) {
    void* parameters[] = {&result};
    MUST(hipModuleGetFunction(&kernel, module, arguments[i]));
    MUST(hipModuleLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, nullptr, parameters, nullptr));
    MUST(hipDeviceSynchronize());
    printf("%s = %d\n", arguments[i], *result);
  }
}
