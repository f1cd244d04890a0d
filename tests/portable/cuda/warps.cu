// Warps, tiles, barriers and atomics. A block is three warps, so that on a GPU with 64 lanes the
// second half of its last wave is missing.
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

#include "cases.h"

namespace cg = cooperative_groups;

constexpr unsigned ALL = ~0u;

static __device__ int warp_sum(int value) {
    for (int bit = warpSize / 2; bit > 0; bit /= 2) value += __shfl_xor_sync(ALL, value, bit);
    return value;
}

GROUP(warps) {
    int lane = t % warpSize, number = in.u[0] + t, all_equal = 0;
    EXACT(warpSize); EXACT(warp_sum(t)); EXACT(__activemask());
    EXACT(__ballot_sync(ALL, lane < 3 || t == 40));
    EXACT(__any_sync(ALL, t == 40)); EXACT(__all_sync(ALL, t != 40)); EXACT(__uni_sync(ALL, t > 40));

#define SHUFFLES(...)                                                                     \
    EXACT(__shfl_sync(ALL, __VA_ARGS__)), EXACT(__shfl_up_sync(ALL, __VA_ARGS__)),        \
        EXACT(__shfl_down_sync(ALL, __VA_ARGS__)), EXACT(__shfl_xor_sync(ALL, __VA_ARGS__))
    SHUFFLES(t, 0); SHUFFLES(t, 4); SHUFFLES(t, 31); SHUFFLES(t, 35); SHUFFLES(t, lane - 40);
    SHUFFLES(t, 3, 8); SHUFFLES(t, 9, 8); SHUFFLES(t, 1, 1); SHUFFLES(t, t * 7 % 32, 16);
    SHUFFLES(t * 0.5f, 5); SHUFFLES(t * 0.1, 6); SHUFFLES(in.l[0] + t, 7); SHUFFLES(short(-t), 2);
    SHUFFLES(__half(t), 1); SHUFFLES(__floats2bfloat162_rn(t, -t), 2);

    EXACT(__match_any_sync(ALL, t % 5)); EXACT(__match_any_sync(ALL, (1ll << 40) * (t % 3)));
    EXACT(__match_all_sync(ALL, t / 48, &all_equal)); EXACT(all_equal);
#define REDUCTIONS(mask)                                                                           \
    EXACT(__reduce_add_sync(mask, number)), EXACT(__reduce_min_sync(mask, number)),                \
        EXACT(__reduce_max_sync(mask, number)), EXACT(__reduce_add_sync(mask, 0u + number)),       \
        EXACT(__reduce_min_sync(mask, 0u + number)), EXACT(__reduce_max_sync(mask, 0u + number)),  \
        EXACT(__reduce_and_sync(mask, 0u + t)), EXACT(__reduce_or_sync(mask, 0u + t)),             \
        EXACT(__reduce_xor_sync(mask, 0u + number))
    REDUCTIONS(ALL);
    unsigned thirds = 0x49249249u << lane % 3;
    REDUCTIONS(thirds);
    EXACT(__ballot_sync(thirds, t % 4)); EXACT(__all_sync(thirds, lane % 3 != 1));

    // Neighbouring warps take different branches, and loop for different times.
    int apart = t;
    if (t / 32 % 2 == 0) {
        apart = __shfl_sync(ALL, t, 0) + __ballot_sync(ALL, lane % 2);
    } else {
        for (int i = 0; i <= t / 32; i++) apart = warp_sum(apart) % 1000 + __any_sync(ALL, t == 33);
    }
    EXACT(apart);
    unsigned few = __ballot_sync(ALL, lane < 5 + t / 32);
    EXACT(few >> lane & 1 ? __shfl_sync(few, t, 2) + __reduce_add_sync(few, t) : -1);

    __shared__ int slots[96];
    slots[t % 96] = t;
    __syncwarp();
    EXACT(slots[t % 96 ^ 21]);
    EXACT(__syncthreads_count(t % 3)); EXACT(__syncthreads_and(t != 100)); EXACT(__syncthreads_or(t == 100));
}

// The last warp has 16 threads.
GROUP(short_warp) {
    EXACT(__activemask()); EXACT(__ballot_sync(ALL, t % 2)); EXACT(__all_sync(ALL, t < 48));
    EXACT(__shfl_up_sync(ALL, t, 3)); EXACT(__syncthreads_count(1));
}

template <class Tile> static __device__ __forceinline__ void tile_cases(Tile tile, int t, Recorder& record) {
    tile.sync();
    EXACT(tile.thread_rank() + 100 * tile.size() + 10000 * tile.num_threads());
    EXACT(tile.meta_group_rank() + 100 * tile.meta_group_size());
    EXACT(tile.shfl(t, 3)); EXACT(tile.shfl_up(t * 0.5, 2)); EXACT(tile.shfl_down(t, 1));
    EXACT(tile.shfl_xor(make_int2(t, -t), 1).y);
    EXACT(tile.any(t % 40 == 0)); EXACT(tile.all(t % 40 != 0)); EXACT(tile.ballot(t % 3));
    EXACT(tile.match_any(t % 3));
    EXACT(cg::reduce(tile, 1.0f / (t + 1), cg::plus<float>()));
    EXACT(cg::reduce(tile, t * 7 % 13, cg::less<int>()) + 100 * cg::reduce(tile, t, cg::greater<int>()));
    EXACT(cg::reduce(tile, t, cg::bit_and<int>()) + 1000 * cg::reduce(tile, t, cg::bit_or<int>()));
    EXACT(cg::reduce(tile, t * t, cg::bit_xor<int>()));
}

GROUP(tiles) {
    cg::thread_block block = cg::this_thread_block();
    cg::sync(block);
    EXACT(block.thread_rank() + 1000 * block.size() + 1000000 * block.num_threads());
    EXACT(block.group_index().x + 10 * block.thread_index().y + 1000 * block.dim_threads().x);
    cg::thread_block_tile<32> warp = cg::tiled_partition<32>(block);
    tile_cases(warp, t, record);
    tile_cases(cg::tiled_partition<16>(block), t, record);
    tile_cases(cg::tiled_partition<4>(warp), t, record);
}

// Each thread has a cell of its own, and then all share one.
__device__ unsigned long long cells[INPUTS];

template <class T, class Operation>
static __device__ __forceinline__ void atomic(const char* name, int t, Recorder& record, T start, Operation operation) {
    T* cell = reinterpret_cast<T*>(&cells[t]) + (sizeof(T) == 2) * (t % 2);
    __stcs(cell, start);
    __threadfence();
    record(name, 0, operation(cell));
    record("what it leaves", 0, __ldcs(cell));
}

GROUP(atomics) {
    unsigned a = in.u[0], b = in.u[1];
    int i = a, j = b;
    unsigned long long l = in.l[0], m = in.l[1];
#define ATOMIC(name, start, ...) \
    atomic(#name " " #start, t, record, start, [=](decltype(start)* cell) { return name(cell, __VA_ARGS__); })
#define OF_INTEGERS(name) ATOMIC(name, i, j), ATOMIC(name, a, b), ATOMIC(name, l, m)
    OF_INTEGERS(atomicAdd); OF_INTEGERS(atomicExch); OF_INTEGERS(atomicMin); OF_INTEGERS(atomicMax);
    OF_INTEGERS(atomicAnd); OF_INTEGERS(atomicOr); OF_INTEGERS(atomicXor);
    ATOMIC(atomicSub, i, j); ATOMIC(atomicSub, a, b); ATOMIC(atomicInc, a, b); ATOMIC(atomicDec, a, b);
    long long signed_l = l;
    unsigned short s = a;
    ATOMIC(atomicMin, signed_l, m); ATOMIC(atomicMax, signed_l, m);
    ATOMIC(atomicCAS, i, j, 5); ATOMIC(atomicCAS, a, b, 5); ATOMIC(atomicCAS, l, l + t % 2, m);
    ATOMIC(atomicCAS, s, b, 5); ATOMIC(atomicAdd_block, a, b); ATOMIC(atomicMax_system, i, j);

    float f = in.f[0], g = in.f[1];
    double x = in.d[0], y = in.d[1];
    __half h = __ushort_as_half(in.half[0]), k = __ushort_as_half(in.half[1]);
    __nv_bfloat16 p = __ushort_as_bfloat16(in.brain[0]), q = __ushort_as_bfloat16(in.brain[1]);
    __half2 hk(h, k);
    __nv_bfloat162 pq(p, q);
    ATOMIC(atomicAdd, f, g); ATOMIC(atomicAdd_block, f, g); ATOMIC(atomicExch, f, g); ATOMIC(atomicAdd, x, y);
    ATOMIC(atomicAdd, h, k); ATOMIC(atomicAdd, hk, hk); ATOMIC(atomicAdd, p, q); ATOMIC(atomicAdd, pq, pq);

    __shared__ float sum, own[256];
    __shared__ unsigned wrapped;
    __shared__ __half halves[2];
    own[threadIdx.x] = f;
    if (threadIdx.x == 0) sum = wrapped = 0, halves[0] = halves[1] = 0;
    __syncthreads();
    atomicAdd(&own[threadIdx.x], g);
    atomicAdd(&sum, t);
    atomicInc(&wrapped, 99);
    atomicAdd(&halves[t % 2], __half(1 + t % 2));
    __threadfence_block();
    __nanosleep(1);
    __syncthreads();
    EXACT(own[threadIdx.x]); EXACT(sum); EXACT(wrapped); EXACT(halves[t % 2]);
}

extern "C" int run_warps() {
    run("warps", warps, 2, 96);
    run("short warp", short_warp, 1, 48);
    run("tiles", tiles, 2, dim3(8, 12));
    run("atomics", atomics);
    return 0;
}
