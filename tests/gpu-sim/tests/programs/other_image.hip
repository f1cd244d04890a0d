#include "images.h"

static __device__ int negate(int x) { return -x; }
__global__ void add(int amount, int *out) { *out = total<int> += amount; }
__global__ void export_function(Operation *out) { *out = negate; }

void add_in_other_image(int amount) {
    int *out = device_array<int>(1);
    add<<<1, 1>>>(amount, out);
    printf("other image: %d\n", fetch(out));
    read_total<<<1, 1>>>(out);
    printf("shared kernel: %d\n", fetch(out));
}

Operation function_of_other_image() {
    Operation *out = device_array<Operation>(1);
    export_function<<<1, 1>>>(out);
    return fetch(out);
}
