// The language of the kernels: the C subset that CUDA and OpenCL C 1.2 share. A prelude for each
// compiler names the differences. docs/kernels.md has the rules.
#pragma once

#if defined(__OPENCL_VERSION__) || defined(__OPENCL_C_VERSION__)
#include "runtime/dialect/opencl_prelude.h"
#elif defined(__CUDACC__)
#include "runtime/dialect/cuda_prelude.h"
#else
#include "runtime/dialect/host_prelude.h"
#endif

BEGIN_SHARED_CODE

// The work-items in a team, which on CUDA is a warp.
INT_CONSTANT(kTeamSize, 32);
// The most work-items that a launch asks for. Layouts that the host shares count in these.
INT_CONSTANT(kMaxGroupSize, 256);
// An OpenCL program is built for half or a quarter of that, if a kernel cannot have more.
INT_CONSTANT(kMinGroupSize, 64);
#ifdef BUILT_GROUP_SIZE
INT_CONSTANT(kGroupSize, BUILT_GROUP_SIZE);
#else
INT_CONSTANT(kGroupSize, kMaxGroupSize);
#endif
// Where a kernel's layout has a role for each of kMaxGroupSize work-items, each plays this many.
INT_CONSTANT(kRoles, kMaxGroupSize / kGroupSize);
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a name that is being declared.
#define FOR_EACH_ROLE(role) UNROLL for (int role = 0; role < kRoles; ++role)

DEVICE int role_id(int role) { return role * kGroupSize + item_id(); }
DEVICE int global_id(void) { return group_id() * group_size() + item_id(); }
DEVICE int global_size(void) { return group_count() * group_size(); }
DEVICE int min_int(int a, int b) { return a < b ? a : b; }
DEVICE int max_int(int a, int b) { return a > b ? a : b; }
DEVICE int divide_up(int count, int step) { return (count + step - 1) / step; }
DEVICE float square(float value) { return value * value; }

END_SHARED_CODE
