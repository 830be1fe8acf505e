// The kernel dialect in OpenCL C 1.2's terms.
#pragma once

#define BEGIN_SHARED_CODE
#define END_SHARED_CODE
#define KERNEL __kernel void
#define DEVICE static inline
#define CONSTANT __constant
#define INT_CONSTANT(name, value) enum { name = (value) }
#define GLOBAL __global
#define LOCAL __local
#define LOCAL_STORAGE __local
#define UNROLL _Pragma("unroll")
#define ALIGNED_16 __attribute__((aligned(16)))
#define ASSERT_SIZE(type, bytes) typedef char type##_has_its_size[sizeof(type) == (bytes) ? 1 : -1]

#define atan2f atan2
#define ceilf ceil
#define exp2f exp2
#define expf exp
#define fabsf fabs
#define floorf floor
#define fmaf fma
#define fmaxf fmax
#define fminf fmin
#define logf log
#define rintf rint
#define rsqrtf rsqrt
#ifdef POCL_DEVICE_ADDRESS_BITS
// With its own sqrt, PoCL 6 on LLVM 18 aborts on the matcher's filter.
#define sqrtf __builtin_sqrtf
#else
#define sqrtf sqrt
#endif

DEVICE void await_earlier_launches(void) {}
DEVICE void await_earlier_launches_and_hold_the_next(void) {}

DEVICE int item_id(void) { return (int)get_local_id(0); }
DEVICE int group_id(void) { return (int)get_group_id(0); }
DEVICE int group_size(void) { return (int)get_local_size(0); }
DEVICE int group_count(void) { return (int)get_num_groups(0); }
DEVICE void group_barrier(void) { barrier(CLK_LOCAL_MEM_FENCE); }

#define atomic_add_int atomic_add
#define atomic_min_int atomic_min
#define atomic_max_int atomic_max
#define atomic_or_int atomic_or
#define atomic_exchange_int atomic_xchg
DEVICE int count_bits(uint bits) { return (int)popcount(bits); }
DEVICE uint float_to_bits(float value) { return as_uint(value); }
DEVICE float bits_to_float(uint bits) { return as_float(bits); }

DEVICE const GLOBAL float* in_place_or(uint low, uint high, const GLOBAL float* copy) {
  return copy;
}

// OpenCL 1.2 has no sub-groups, so a team's values meet in local memory. Returns where they are.
DEVICE const LOCAL int* team_share(int value, LOCAL int* scratch) {
  group_barrier();
  scratch[item_id()] = value;
  group_barrier();
  return scratch + item_id() / 32 * 32;
}

DEVICE float team_sum(float value, LOCAL int* scratch) {
  const LOCAL int* team = team_share(as_int(value), scratch);
  float sum = 0.0f;
  for (int lane = 0; lane < 32; ++lane) sum += as_float(team[lane]);
  return sum;
}

DEVICE int team_scan(int value, LOCAL int* scratch) {
  const LOCAL int* team = team_share(value, scratch);
  int sum = 0;
  for (int lane = 0; lane <= item_id() % 32; ++lane) sum += team[lane];
  return sum;
}
