// Local arrays, packed structures and switches, whose forms vary most between compilers.
#include "check.h"

#include <cmath>

struct Record {
    unsigned char bytes[7];
    short halves[6];
    float reals[3];
    double wide;
};

__host__ __device__ NOINLINE Record make_record(int seed) {
    Record record = {};
    for (int i = 0; i < 7; i++) record.bytes[i] = seed * 37 + i;
    for (int i = 0; i < 6; i++) record.halves[i] = (seed - 9) * (i + 1) * 11;
    for (int i = 0; i < 3; i++) record.reals[i] = std::sqrt(float(seed * seed)) + i * 0.25f;
    record.wide = seed * 0.125;
    return record;
}

__host__ __device__ int digest(int seed, int uniform) {
    Record record = make_record(seed);
    for (int i = 0; i < 6; i++) record.halves[i] = record.halves[i] * 3 + record.bytes[i];
    int table[16], total = 0;
    for (int i = 0; i < 16; i++) table[i] = seed * i + uniform;
    table[uniform % 16] = 1;
    table[seed % 16] += 2;
    for (int i = 0; i < uniform; i++) {
        switch ((seed + i) % 5) {
            case 0: total += table[(seed + i) % 16]; break;
            case 1: total ^= record.bytes[i % 7]; break;
            case 2: total -= record.halves[i % 6]; break;
            case 3: total += record.reals[i % 3] * 4; break;
            default: total += table[i % 16] + record.wide * 8;
        }
    }
    return total;
}

__global__ void digest_all(int *out, int uniform) {
    out[threadIdx.x] = digest(threadIdx.x, uniform);
}

int main() {
    int *out = device_array<int>(80);
    digest_all<<<1, 80>>>(out, 21);
    for (int i = 0; i < 80; i++) CHECK(fetch(out + i) == digest(i, 21));
    puts("ok");
}
