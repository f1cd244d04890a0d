// Usage: comgr_kernels BUNDLE ISA
// Prints the kernels that comgr finds, by the calls that the HIP runtime makes to load a bundle.
#include <stdio.h>
#include <stdlib.h>

#if __has_include(<amd_comgr/amd_comgr.h>)
#include <amd_comgr/amd_comgr.h>
#else
#include <amd_comgr.h>
#endif

#define MUST(call)                              \
  if ((call) != AMD_COMGR_STATUS_SUCCESS) {     \
    fprintf(stderr, "failed: %s\n", #call);     \
    exit(1);                                    \
  }

static amd_comgr_data_t data_of(amd_comgr_data_kind_t kind, const char *bytes, size_t size) {
  amd_comgr_data_t data;
  MUST(amd_comgr_create_data(kind, &data));
  MUST(amd_comgr_set_data(data, size, bytes));
  return data;
}

int main(int count, char **arguments) {
  static char bundle[1 << 24];
  FILE *file = count == 3 ? fopen(arguments[1], "rb") : NULL;
  if (!file) return 2;
  size_t size = fread(bundle, 1, sizeof bundle, file);

  amd_comgr_code_object_info_t found = {.isa = arguments[2]};
  MUST(amd_comgr_lookup_code_object(data_of(AMD_COMGR_DATA_KIND_FATBIN, bundle, size), &found, 1));
  if (found.size == 0) return 0;

  amd_comgr_data_t code = data_of(AMD_COMGR_DATA_KIND_EXECUTABLE, bundle + found.offset, found.size);
  amd_comgr_metadata_node_t root, kernels, kernel, name;
  size_t kernel_count;
  MUST(amd_comgr_get_data_metadata(code, &root));
  MUST(amd_comgr_metadata_lookup(root, "amdhsa.kernels", &kernels));
  MUST(amd_comgr_get_metadata_list_size(kernels, &kernel_count));
  for (size_t index = 0; index < kernel_count; index++) {
    size_t length;
    MUST(amd_comgr_index_list_metadata(kernels, index, &kernel));
    MUST(amd_comgr_metadata_lookup(kernel, ".name", &name));
    MUST(amd_comgr_get_metadata_string(name, &length, NULL));
    char text[length];
    MUST(amd_comgr_get_metadata_string(name, &length, text));
    puts(text);
  }
}
