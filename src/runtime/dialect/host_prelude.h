// The kernel dialect in C++'s terms, and its reference. The host reads kernel files to check a
// launch against the kernel's own signature and to share maths with the CPU back end. It never
// runs a kernel, so what only a GPU can do is declared here and defined nowhere.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#define BEGIN_SHARED_CODE namespace saccade::detail {
#define END_SHARED_CODE }
#define KERNEL inline void
#define DEVICE inline
#define CONSTANT inline constexpr
// Unlike a CONSTANT, it can size an array in C too.
#define INT_CONSTANT(name, value) inline constexpr int name = (value)
#define GLOBAL         // Qualifies a pointer into a buffer.
#define LOCAL          // Qualifies a pointer into the group's memory.
#define LOCAL_STORAGE  // Declares the group's memory, at a kernel's outermost scope.
#define UNROLL
#define ALIGNED_16 __attribute__((aligned(16)))  // Makes a struct one wide load.
#define ASSERT_SIZE(type, bytes) static_assert(sizeof(type) == (bytes), #type)

namespace saccade::detail {

using uchar = std::uint8_t;
using ushort = std::uint16_t;
using uint = std::uint32_t;

// The C library's versions are not inlined. These ignore a NaN as those do, but only in the first
// argument.
inline float fminf(float value, float bound) { return value < bound ? value : bound; }
inline float fmaxf(float value, float bound) { return value > bound ? value : bound; }
inline float rsqrtf(float value) { return 1.0F / std::sqrt(value); }
inline int count_bits(uint bits) { return __builtin_popcount(bits); }
inline uint float_to_bits(float value) { return std::bit_cast<uint>(value); }
inline float bits_to_float(uint bits) { return std::bit_cast<float>(bits); }

// Every kernel's first statement. A launch may start while the one before it runs, and waits here.
void await_earlier_launches();
// The same, but the next launch starts only when this one ends. One of few, long groups needs that,
// or they crowd onto the multiprocessors that are free first.
void await_earlier_launches_and_hold_the_next();

int item_id();  // The index within the group.
int group_id();
int group_size();
int group_count();
void group_barrier();  // Orders the group's accesses to local memory.

// Each works on global or local memory and returns the value that it found there.
int atomic_add_int(int* place, int value);
int atomic_min_int(int* place, int value);
int atomic_max_int(int* place, int value);
int atomic_or_int(int* place, int value);
int atomic_exchange_int(int* place, int value);

// Returns the caller's rows, given the two halves of Gpu::address_in_place(), or the uploaded
// `copy` if that address is 0.
const float* in_place_or(uint low, uint high, const float* copy);

// A team is 32 consecutive work-items. The whole group must reach these calls, and `scratch` is
// local memory with one int for each of its work-items.
float team_sum(float value, int* scratch);
int team_scan(int value, int* scratch);  // The inclusive prefix sum.

}  // namespace saccade::detail
