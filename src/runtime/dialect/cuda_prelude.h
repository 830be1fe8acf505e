// The kernel dialect in CUDA's terms.
#pragma once

#define BEGIN_SHARED_CODE
#define END_SHARED_CODE
#define KERNEL extern "C" __global__ __launch_bounds__(256) void
#define DEVICE __device__ __forceinline__
#define CONSTANT constexpr
#define INT_CONSTANT(name, value) constexpr int name = (value)
#define GLOBAL
#define LOCAL
#define LOCAL_STORAGE __shared__
#define UNROLL _Pragma("unroll")
#define ALIGNED_16 __attribute__((aligned(16)))
#define ASSERT_SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type)

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;

DEVICE void await_earlier_launches() {
// Later GPUs can do the same, once it has been checked that no load is moved above the wait.
#if __CUDA_ARCH__ == 900
  asm volatile("griddepcontrol.wait;\ngriddepcontrol.launch_dependents;" ::: "memory");
#endif
}

DEVICE void await_earlier_launches_and_hold_the_next() {
#if __CUDA_ARCH__ == 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

DEVICE int item_id() { return threadIdx.x; }
DEVICE int group_id() { return blockIdx.x; }
DEVICE int group_size() { return blockDim.x; }
DEVICE int group_count() { return gridDim.x; }
DEVICE void group_barrier() { __syncthreads(); }

DEVICE int atomic_add_int(int* place, int value) { return atomicAdd(place, value); }
DEVICE int atomic_min_int(int* place, int value) { return atomicMin(place, value); }
DEVICE int atomic_max_int(int* place, int value) { return atomicMax(place, value); }
DEVICE int atomic_or_int(int* place, int value) { return atomicOr(place, value); }
DEVICE int atomic_exchange_int(int* place, int value) { return atomicExch(place, value); }
DEVICE int count_bits(uint bits) { return __popc(bits); }
DEVICE uint float_to_bits(float value) { return __float_as_uint(value); }
DEVICE float bits_to_float(uint bits) { return __uint_as_float(bits); }

DEVICE const float* in_place_or(uint low, uint high, const float* copy) {
  return (low | high) != 0 ? (const float*)((size_t)high << 32 | low) : copy;
}

DEVICE float team_sum(float value, int* /*scratch*/) {
  UNROLL for (int distance = 16; distance > 0; distance /= 2) {
    value += __shfl_xor_sync(~0U, value, distance);
  }
  return value;
}

DEVICE int team_scan(int value, int* /*scratch*/) {
  UNROLL for (int distance = 1; distance < 32; distance *= 2) {
    const int below = __shfl_up_sync(~0U, value, distance);
    if (item_id() % 32 >= distance) value += below;
  }
  return value;
}
