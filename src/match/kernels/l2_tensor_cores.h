// CUDA only: screens rows of up to 128 FP16 values on tensor cores. A team owns kSearchStep rows,
// which stay in its registers. The other set passes through local memory, in the order of the MMA
// fragments.
#pragma once

#include "match/kernels/l2_layout.h"

#ifdef HAS_HALF_TENSOR_CORES

// A step's rows are four slots of eight. Four lanes, a quad, hold one row of each slot, and each of
// those lanes gets the products with one run of the other set.
INT_CONSTANT(kSlots, 4);
INT_CONSTANT(kQuadLanes, 4);

DEVICE int row_in_step(int slot, int quad) { return quad / 2 * kRunRows + 2 * slot + quad % 2; }

DEVICE void store_halves(int spans, int row, int chunk, float* values, float* copies) {
  uint pairs[kChunkWords / 2];
  UNROLL for (int pair = 0; pair < kChunkWords / 2; ++pair) {
    asm("{.reg .f16 low, high; cvt.rn.f16x2.f32 %0, %2, %1; mov.b32 {low, high}, %0;"
        "cvt.f32.f16 %1, low; cvt.f32.f16 %2, high;}"
        : "=&r"(pairs[pair]), "+f"(values[2 * pair]), "+f"(values[2 * pair + 1]));
  }
  const int slot = row / kSearchStep * kSlots + row % kRunRows / 2;
  const int quad = row % kSearchStep / kRunRows * 2 + row % 2;
  ((uint4*)copies)[(slot * spans + chunk / kSpanChunks) * kTeamSize + quad * kQuadLanes +
                   chunk % kSpanChunks] = {pairs[0], pairs[1], pairs[2], pairs[3]};
}

// `sums` holds the products of the quad's rows `upper`, then `lower`, each with two rows of the
// other set.
DEVICE void add_products(float4& sums, uint2 upper, uint2 lower, uint2 other) {
  asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+f"(sums.x), "+f"(sums.y), "+f"(sums.z), "+f"(sums.w)
      : "r"(upper.x), "r"(lower.x), "r"(upper.y), "r"(lower.y), "r"(other.x), "r"(other.y));
}

// The shuffle changes nothing, but stops the compiler from negating anew in every step.
DEVICE uint negated(uint two_halves) {
  return __shfl_sync(~0U, two_halves ^ 0x80008000U, item_id() % kTeamSize);
}

// A few steps of the other set. Stages are double-buffered: one loads while the other is
// multiplied.
template <int kSpans>
struct Stage {
  static constexpr int kRows = 8 * kSearchStep / kSpans;
  uint4 halves[kRows * kSpans * kSpanChunks];
  DescriptorChunk half_norms[kRows / kRunRows];
  DescriptorChunk signs[kRows / kRunRows];
};

DEVICE void start_copy(void* to, const void* from, int bytes) {
  for (int at = 16 * item_id(); at < bytes; at += 16 * kMatchTile) {
    asm volatile(
        "cp.async.cg.shared.global [%0], [%1], 16;" ::"r"((uint)__cvta_generic_to_shared(to) + at),
        "l"((const char*)from + at)
        : "memory");
  }
}

template <int kSpans, bool kIsSigned>
DEVICE void screen_on_tensor_cores(ScreenTask task, const float* copies, const float* half_norms,
                                   const float* signs, Stage<kSpans>* stages) {
  constexpr int kStageRows = Stage<kSpans>::kRows;
  constexpr int kRowChunks = kSpans * kSpanChunks;
  const int lane = item_id() % kTeamSize;
  const int place = lane % kQuadLanes;
  const int team_row = item_id() - lane;
  const auto span_of = [&](const void* rows, int first_row, int slot, int span) {
    return ((const uint4*)rows + first_row * kRowChunks + lane)[(slot * kSpans + span) * kTeamSize];
  };
  const auto fetch = [&](int first, Stage<kSpans>& stage) {
    const int rows = min(divide_up(task.end - first, kSearchStep) * kSearchStep, kStageRows);
    start_copy(stage.halves, (const uint4*)copies + first * kRowChunks, rows * kRowChunks * 16);
    start_copy(stage.half_norms, half_norms + first, rows * 4);
    if (kIsSigned) start_copy(stage.signs, signs + first, rows * 4);
  };
  group_barrier();
  fetch(task.begin, stages[0]);

  uint4 own[kSlots][kSpans];  // Negated.
  float own_half_norms[kSlots];
  float own_signs[kSlots];
  RunKeys kept[kSlots];
  UNROLL for (int slot = 0; slot < kSlots; ++slot) {
    UNROLL for (int span = 0; span < kSpans; ++span) {
      const uint4 halves = span_of(copies, task.first_own + team_row, slot, span);
      own[slot][span] = {negated(halves.x), negated(halves.y), negated(halves.z),
                         negated(halves.w)};
    }
    const int row = task.first_own + team_row + row_in_step(slot, lane / kQuadLanes);
    own_half_norms[slot] = half_norms[row];
    own_signs[slot] = -kFarAway * signs[row];
    kept[slot] = no_run_keys();
  }

  for (int done = 0; done < task.end - task.begin; done += kSearchStep) {
    const int turn = done / kStageRows;
    const int first = done % kStageRows;
    if (first == 0) {
      asm volatile("cp.async.wait_all;" ::: "memory");
      group_barrier();
      fetch(task.begin + done + kStageRows, stages[1 - turn % 2]);
    }
    const Stage<kSpans>& stage = stages[turn % 2];
    const DescriptorChunk starts = stage.half_norms[first / kRunRows + place];
    const DescriptorChunk run_signs = stage.signs[first / kRunRows + place];
    const auto start = [&](int slot, int row) {
      return kIsSigned ? signed_start(starts.values[row], own_signs[slot], run_signs.values[row])
                       : starts.values[row];
    };
    float least[kSlots];
    UNROLL for (int other_slot = 0; other_slot < kSlots; ++other_slot) {
      UNROLL for (int slot = 0; slot < kSlots; slot += 2) {
        const int row = 2 * other_slot;
        float4 sums = {start(slot, row), start(slot, row + 1), start(slot + 1, row),
                       start(slot + 1, row + 1)};
        UNROLL for (int span = 0; span < kSpans; ++span) {
          const uint4 upper = own[slot][span];
          const uint4 lower = own[slot + 1][span];
          const uint4 other = span_of(stage.halves, first, other_slot, span);
          add_products(sums, {upper.x, upper.y}, {lower.x, lower.y}, {other.x, other.y});
          add_products(sums, {upper.z, upper.w}, {lower.z, lower.w}, {other.z, other.w});
        }
        const float upper = fminf(sums.x, sums.y);
        const float lower = fminf(sums.z, sums.w);
        least[slot] = other_slot == 0 ? upper : fminf(least[slot], upper);
        least[slot + 1] = other_slot == 0 ? lower : fminf(least[slot + 1], lower);
      }
    }
    UNROLL for (int slot = 0; slot < kSlots; ++slot) {
      offer_run_key(&kept[slot],
                    run_key(least[slot] + own_half_norms[slot], done / kRunRows + place));
    }
  }

  UNROLL for (int slot = 0; slot < kSlots; ++slot) {
    UNROLL for (int distance = 1; distance < kQuadLanes; distance *= 2) {
      const RunKeys before = kept[slot];
      UNROLL for (int rank = 0; rank < kKeptKeys; ++rank) {
        offer_run_key(&kept[slot], __shfl_xor_sync(~0U, before.keys[rank], distance));
      }
    }
    const int row = team_row + row_in_step(slot, lane / kQuadLanes);
    if (slot == place && row < task.own_rows) task.keys[row] = kept[slot];
  }
}

#endif
