// Cooperative groups: a block, and its tiles of up to a warp.
#pragma once

#include "cuda_runtime.h"

namespace cooperative_groups {
// HIP's classes have the same names, and other crates may use them.
inline namespace hip_build_cuda {

#define HIP_BUILD_STATIC static __device__ HIP_BUILD_INLINE

struct thread_block {
    HIP_BUILD_STATIC void sync() { __syncthreads(); }
    HIP_BUILD_STATIC unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    HIP_BUILD_STATIC unsigned size() { return num_threads(); }
    HIP_BUILD_STATIC dim3 group_index() { return blockIdx; }
    HIP_BUILD_STATIC dim3 thread_index() { return threadIdx; }
    HIP_BUILD_STATIC dim3 dim_threads() { return blockDim; }
    HIP_BUILD_STATIC dim3 group_dim() { return blockDim; }

    HIP_BUILD_STATIC unsigned thread_rank() {
        return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
    }
};

// `Parent` is there only because sources name it.
template <unsigned SIZE, class Parent = void> class thread_block_tile {
    static_assert(SIZE > 0 && SIZE <= 32 && (SIZE & (SIZE - 1)) == 0,
                  "on AMD GPUs a tile has 1, 2, 4, 8, 16 or 32 threads: use the block for more");
    unsigned rank_in_parent, tiles_in_parent;

    HIP_BUILD_STATIC unsigned first_lane() { return ::hip_build::lane_at(0, SIZE) % 32; }
    HIP_BUILD_STATIC unsigned lanes() { return ~0u >> (32 - SIZE) << first_lane(); }

  public:
    __device__ HIP_BUILD_INLINE thread_block_tile(unsigned rank_in_parent, unsigned tiles_in_parent)
        : rank_in_parent(rank_in_parent), tiles_in_parent(tiles_in_parent) {}

    template <class Other>
    __device__ HIP_BUILD_INLINE thread_block_tile(const thread_block_tile<SIZE, Other>& other)
        : thread_block_tile(other.meta_group_rank(), other.meta_group_size()) {}

    __device__ HIP_BUILD_INLINE unsigned meta_group_rank() const { return rank_in_parent; }
    __device__ HIP_BUILD_INLINE unsigned meta_group_size() const { return tiles_in_parent; }
    HIP_BUILD_STATIC constexpr unsigned num_threads() { return SIZE; }
    HIP_BUILD_STATIC constexpr unsigned size() { return SIZE; }
    HIP_BUILD_STATIC unsigned thread_rank() { return ::hip_build::lane_in_wave() % SIZE; }
    HIP_BUILD_STATIC void sync() { __syncwarp(); }
    HIP_BUILD_STATIC int any(int vote) { return __any_sync(lanes(), vote); }
    HIP_BUILD_STATIC int all(int vote) { return __all_sync(lanes(), vote); }
    HIP_BUILD_STATIC unsigned ballot(int vote) {
        return __ballot_sync(lanes(), vote) >> first_lane();
    }

    template <class T> HIP_BUILD_STATIC unsigned match_any(T value) {
        return __match_any_sync(lanes(), value) >> first_lane();
    }

#define HIP_BUILD_TILE_SHUFFLE(name, source)                                   \
    template <class T> HIP_BUILD_STATIC T name(T value, unsigned lane) {       \
        return ::hip_build::read_lane(value, ::hip_build::source(lane, SIZE)); \
    }
    HIP_BUILD_TILE_SHUFFLE(shfl, lane_at)
    HIP_BUILD_TILE_SHUFFLE(shfl_up, lane_below)
    HIP_BUILD_TILE_SHUFFLE(shfl_down, lane_above)
    HIP_BUILD_TILE_SHUFFLE(shfl_xor, lane_across)
#undef HIP_BUILD_TILE_SHUFFLE
};

#undef HIP_BUILD_STATIC

HIP_BUILD_DEVICE thread_block this_thread_block() { return {}; }

template <unsigned SIZE, class Parent>
__device__ HIP_BUILD_INLINE thread_block_tile<SIZE, Parent> tiled_partition(const Parent& parent) {
    return {parent.thread_rank() / SIZE, (parent.size() + SIZE - 1) / SIZE};
}

template <class Group> __device__ HIP_BUILD_INLINE void sync(const Group& group) { group.sync(); }

}  // namespace hip_build_cuda
}  // namespace cooperative_groups
