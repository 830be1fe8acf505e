// Small kernels that show what the dialect's operations do. A work-item owns one element.
#pragma once

#include "runtime/dialect/group.h"

BEGIN_SHARED_CODE

typedef struct {
  int offset;
  int count;
} AddOrder;
ASSERT_SIZE(AddOrder, 8);

KERNEL scale_and_add(const GLOBAL AddOrder* order, const GLOBAL uchar* input, int factor,
                     GLOBAL int* output) {
  await_earlier_launches();
  for (int index = global_id(); index < order->count; index += global_size()) {
    output[index] = input[index] * factor + order->offset;
  }
}

typedef struct {
  int item, group, items, groups;
  float team_total;
  int team_prefix;
  int bits_set;
  int group_prefix, group_total;
  float lane_total;
  float row_total;
} Collectives;
ASSERT_SIZE(Collectives, 44);

INT_CONSTANT(kProbedRows, 29);

KERNEL probe_collectives(const GLOBAL int* input, GLOBAL Collectives* output) {
  await_earlier_launches();
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  LOCAL_STORAGE float sums_scratch[kProbedRows * (kGroupSize + 1)];
  const int value = input[global_id()];
  Collectives seen;
  seen.item = item_id();
  seen.group = group_id();
  seen.items = group_size();
  seen.groups = group_count();
  seen.team_total = team_sum((float)value, scratch);
  seen.team_prefix = team_scan(value, scratch);
  seen.bits_set = count_bits((uint)value);
  seen.group_prefix = group_exclusive_scan(value, scratch, &seen.group_total);
  seen.lane_total = group_sum_by_lane((float)value, sums_scratch);
  float rows[kProbedRows];
  for (int row = 0; row < kProbedRows; ++row) rows[row] = (float)(value * (row + 1));
  seen.row_total = group_sums(rows, kProbedRows, sums_scratch);
  output[global_id()] = seen;
}

typedef struct {
  int sum, least, most, swapped, swapped_out, bits;
} Atomics;
ASSERT_SIZE(Atomics, 24);

KERNEL probe_atomics(const GLOBAL int* input, GLOBAL Atomics* shared) {
  await_earlier_launches();
  const int value = input[global_id()];
  atomic_add_int(&shared->sum, value);
  atomic_min_int(&shared->least, value);
  atomic_max_int(&shared->most, value);
  atomic_or_int(&shared->bits, 1 << group_id());
  atomic_add_int(&shared->swapped_out, atomic_exchange_int(&shared->swapped, value));
}

typedef struct {
  float absolute, below, larger, smaller, nearest, inverse_root, root, fused, next;
  float logarithm;
} Maths;
ASSERT_SIZE(Maths, 40);

KERNEL probe_maths(float value, GLOBAL Maths* output) {
  await_earlier_launches();
  if (global_id() != 0) return;
  output->logarithm = logf(-value);
  output->absolute = fabsf(value);
  output->below = floorf(value);
  output->larger = fmaxf(value, 1.0f);
  output->smaller = fminf(value, 1.0f);
  output->nearest = rintf(value);
  output->inverse_root = rsqrtf(square(value));
  output->root = sqrtf(square(value));
  output->next = bits_to_float(float_to_bits(value) + 1);
  output->fused = fmaf(output->next, value, -6.25f);
}

END_SHARED_CODE
