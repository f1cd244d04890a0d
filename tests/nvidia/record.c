/* Listens to what a program tells the CUDA runtime as it starts, and then ends the program. That
 * needs neither a GPU nor a driver. The linker's `--wrap` sends each call here first. */

#include <stdint.h>
#include <stdio.h>
#include <string.h>

/* glibc has none of the `_s` functions that this check asks for. */
/* NOLINTBEGIN(clang-analyzer-security.insecureAPI.*) */
struct code {
  int magic;
  int version;
  const unsigned char *fat_binary;
};

void **__real___cudaRegisterFatBinary(const struct code *code);

/* Saves the image in a file that is named after its handle. */
void **__wrap___cudaRegisterFatBinary(const struct code *code) {
  enum { SIZE_AT = 8, HEADER_SIZE = 16, LONGEST_NAME = 64 };
  void **handle = __real___cudaRegisterFatBinary(code);
  uint64_t size = 0;
  memcpy(&size, code->fat_binary + SIZE_AT, sizeof size);
  char name[LONGEST_NAME];
  (void)snprintf(name, sizeof name, "%p.fatbin", (void *)handle);
  FILE *file = fopen(name, "wb");
  if (file != NULL) {
    (void)fwrite(code->fat_binary, 1, HEADER_SIZE + size, file);
    (void)fclose(file);
  }
  return handle;
}

#define RECORD(function)                                                                         \
  void __wrap_##function(void **handle, const void *host, const void *device, const char *name) { \
    (void)host;                                                                                  \
    (void)device;                                                                                \
    printf("%p.fatbin %s\n", (void *)handle, name);                                              \
  }

RECORD(__cudaRegisterFunction)
RECORD(__cudaRegisterVar)
RECORD(__cudaRegisterManagedVar)

int __wrap_main(void) { return 0; }
/* NOLINTEND(clang-analyzer-security.insecureAPI.*) */
