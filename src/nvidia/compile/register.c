/* Registers an image with the CUDA runtime, and then the kernels and variables of its sources.
 *
 * nvcc's own code for this is made anew by each device link, and waits until every object of that
 * link has called it. An image of ours holds copies from sources that it does not serve, and some
 * that it serves may be missing from the program. So the first call does the work for all. */

#include <stddef.h>

typedef void (*registrar)(void **handle);

/* host/wrapper.rs writes one for each image. */
struct image {
  void **handle;
  struct {
    int magic;
    int version;
    const void *fat_binary;
    const void *unused;
  } code;
  size_t count;
  /* Null for a source whose host object is not in the program. */
  registrar registrars[];
};

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
void **__cudaRegisterFatBinary(void *code);
void __cudaRegisterFatBinaryEnd(void **handle);
void __cudaUnregisterFatBinary(void *handle);
int __cxa_atexit(void (*function)(void *), void *argument, void *library);
extern __attribute__((visibility("hidden"))) void *__dso_handle;
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* Every library has a copy of these functions. */
#define ONE_OF_MANY __attribute__((weak, visibility("hidden")))

ONE_OF_MANY void hip_build_register_cuda_image(registrar caller, struct image *image) {
  (void)caller;
  if (image->handle != NULL) {
    return;
  }
  image->handle = __cudaRegisterFatBinary(&image->code);
  (void)__cxa_atexit(__cudaUnregisterFatBinary, (void *)image->handle, (void *)&__dso_handle);
  for (size_t i = 0; i < image->count; i++) {
    if (image->registrars[i] != NULL) {
      image->registrars[i](image->handle);
    }
  }
  __cudaRegisterFatBinaryEnd(image->handle);
}

ONE_OF_MANY void hip_build_register_nothing(void) {}
