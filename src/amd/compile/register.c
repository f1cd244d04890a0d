// Registers one host object's kernels and variables, where clang's new offload driver leaves
// that to its own linker. A copy is joined to each such object.

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

struct entry {
    uint64_t reserved;
    uint16_t version;
    uint16_t language;
    uint32_t flags;
    void *address;
    char *name;
    uint64_t size;
    uint64_t data;
    void *pointer;
};

struct fat_binary {
    uint32_t magic;
    uint32_t version;
    const void *bundle;
    const void *unused;
};

enum { HIP_MAGIC = 0x48495046, OPENMP = 1, BEFORE_USERS = 101 };
enum { GLOBAL = 0, MANAGED = 1, SURFACE = 2, TEXTURE = 3, KIND_MASK = 7 };
enum { EXTERN = 1 << 3, CONSTANT = 1 << 4, NORMALIZED = 1 << 5 };

#define HIDDEN __attribute__((visibility("hidden")))

// hip-build renames these four for each object.
extern HIDDEN const struct entry hip_build_entries_begin[], hip_build_entries_end[];
extern HIDDEN const char __hip_fatbin[];
extern HIDDEN void **__hip_gpubin_handle;

void **__hipRegisterFatBinary(const void *);
void __hipUnregisterFatBinary(void **);
void __hipRegisterFunction(void **, const void *, char *, const char *, unsigned, void *, void *,
                           void *, void *, int *);
void __hipRegisterVar(void **, void *, char *, char *, int, size_t, int, int);
void __hipRegisterManagedVar(void **, void *, void *, const char *, size_t, unsigned);
// Weak, so that a runtime without textures still links.
__attribute__((weak)) void __hipRegisterSurface(void **, void *, char *, char *, int, int);
__attribute__((weak)) void __hipRegisterTexture(void **, void *, char *, char *, int, int, int);

__attribute__((section(".hipFatBinSegment"))) static const struct fat_binary wrapper = {
    HIP_MAGIC, 1, __hip_fatbin, NULL};

static void register_entry(void **image, const struct entry *entry) {
    void *address = entry->address;
    char *name = entry->name;
    const int is_extern = (entry->flags & EXTERN) != 0;
    const uint32_t kind = entry->flags & KIND_MASK;
    if (entry->size == 0) {
        __hipRegisterFunction(image, address, name, name, -1U, NULL, NULL, NULL, NULL, NULL);
    } else if (kind == GLOBAL) {
        const int is_constant = (entry->flags & CONSTANT) != 0;
        __hipRegisterVar(image, address, name, name, is_extern, entry->size, is_constant, 0);
    } else if (kind == MANAGED && !is_extern) {
        // An object that only declares the variable has an entry too, but may have another image.
        __hipRegisterManagedVar(image, entry->pointer, address, name, entry->size,
                                (unsigned)entry->data);
    } else if (kind == SURFACE) {
        __hipRegisterSurface(image, address, name, name, (int)entry->data, is_extern);
    } else if (kind == TEXTURE) {
        const int normalized = (entry->flags & NORMALIZED) != 0;
        __hipRegisterTexture(image, address, name, name, (int)entry->data, normalized, is_extern);
    }
}

static void unregister_image(void) {
    if (__hip_gpubin_handle) {
        __hipUnregisterFatBinary(__hip_gpubin_handle);
        __hip_gpubin_handle = NULL;
    }
}

// All the objects that one image serves share its handle, so it is loaded once.
__attribute__((constructor(BEFORE_USERS))) static void register_image(void) {
    if (!__hip_gpubin_handle) {
        __hip_gpubin_handle = __hipRegisterFatBinary(&wrapper);
        (void)atexit(unregister_image);
    }
    for (const struct entry *entry = hip_build_entries_begin; entry < hip_build_entries_end;
         ++entry) {
        if (entry->language != OPENMP) {
            register_entry(__hip_gpubin_handle, entry);
        }
    }
}
