// What the three passes of a GPU's L2 search share: the copies' layout, the keys and the split.
#pragma once

#include "match/kernels/l2_bound.h"
#include "match/kernels/split.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
#define HAS_HALF_TENSOR_CORES
#endif

// This is for loops that a CPU's OpenCL would take many seconds to compile if fully unrolled.
#if defined(__CUDACC__) || !defined(__cplusplus)
#define UNROLL_FOUR _Pragma("unroll 4")
#else
#define UNROLL_FOUR
#endif

BEGIN_SHARED_CODE

INT_CONSTANT(kSpanChunks, 4);  // Tensor cores take rows in spans of 32 FP16 values.
// The spans in a row of up to 64 values.
INT_CONSTANT(kShortSpans, 2);
// The spans in a row of up to 128 values.
INT_CONSTANT(kLongSpans, 4);
// Float copies lie in transposed panels of this many rows, with one line for each dimension.
INT_CONSTANT(kPanelRows, 128);
INT_CONSTANT(kPanelDepth, 16);  // The lines that a group holds at once.

// The rows in a run. A key stands for a run: it is the least of their screened distances, squared
// and halved, with its lowest bits replaced by the run's index in its slice. Its other bits stay a
// lower bound.
INT_CONSTANT(kRunRows, 8);
// The most runs in a slice, which a key's lowest ten bits can index.
INT_CONSTANT(kMaxSliceRuns, 1024);
// The number of least keys that a row keeps for each slice.
INT_CONSTANT(kKeptKeys, 4);

INT_CONSTANT(kTensorScreenGroups, 264);  // Two for each multiprocessor of an H100.
INT_CONSTANT(kPanelScreenGroups, 792);   // Three waves of those.

// The screened distance to padding, or to a row of the other sign.
CONSTANT float kFarAway = 1e30f;

typedef struct ALIGNED_16 {
  float values[4];
} FourFloats;

// A slice's least keys, in ascending order.
typedef struct ALIGNED_16 {
  int keys[kKeptKeys];
} RunKeys;

DEVICE RunKeys no_run_keys(void) {
  const RunKeys none = {{kNoKey, kNoKey, kNoKey, kNoKey}};
  return none;
}

DEVICE int run_key(float half_squared_distance, int run) {
  return (int)(float_to_bits(fmaxf(half_squared_distance, 0.0f)) & ~(uint)(kMaxSliceRuns - 1)) |
         run;
}

DEVICE void offer_run_key(RunKeys* least, int key) {
  UNROLL for (int place = 0; place < kKeptKeys; ++place) {
    const int kept = least->keys[place];
    least->keys[place] = min_int(kept, key);
    key = max_int(kept, key);
  }
}

// The accumulator's initial value, from which the dot product is subtracted. `own_sign` comes
// multiplied by -kFarAway, so opposite signs give kFarAway.
DEVICE float signed_start(float half_norm, float own_sign, float other_sign) {
  return fmaxf(half_norm, own_sign * other_sign);
}

// The spans in an FP16 row, or 0 if the copies are panels of floats.
DEVICE int tensor_spans(const GLOBAL MatchParams* params) {
#ifdef HAS_HALF_TENSOR_CORES
  return params->spans;
#else
  (void)params;
  return 0;
#endif
}

DEVICE int panel_lines(int chunks) {
  return divide_up(chunks * kChunkWords, kPanelDepth) * kPanelDepth;
}

DEVICE const GLOBAL DescriptorChunk* l2_rows(MatchSet set, const GLOBAL uint* uploaded,
                                             int chunks) {
  const GLOBAL float* values =
      in_place_or(set.address_low, set.address_high, (const GLOBAL float*)uploaded);
  return (const GLOBAL DescriptorChunk*)values + set.first_row * chunks;
}

// The queries' copies come first, then the train set's.
DEVICE int copied_rows(int count) { return divide_up(count, kMaxGroupSize) * kMaxGroupSize; }

DEVICE int rows_in_round(int count, int rounds) {
  return divide_up(count, rounds * kPanelRows) * kPanelRows;
}

// One direction of one round. Each tile of its own set meets each slice of the other in a group.
typedef struct {
  int count;
  int own_copies, other_copies;  // The first row of each set's copies.
  int begin, end;                // This round's rows of the other set.
  int tile_rows;
  int slices, slice_rows;
  int first_keys;
} ScreenSplit;

typedef struct {
  ScreenSplit forward, reverse;
} ScreenSplits;

DEVICE ScreenSplit split_screen(const GLOBAL MatchParams* params, int count, int other_count,
                                bool on_tensor_cores) {
  ScreenSplit split = {count, 0, 0, 0, 0, on_tensor_cores ? kMatchTile : kPanelRows, 0, 0, 0};
  const int round_rows = rows_in_round(other_count, params->rounds);
  split.begin = min_int(params->round * round_rows, other_count);
  split.end = min_int(split.begin + round_rows, other_count);
  const int groups = on_tensor_cores ? kTensorScreenGroups : kPanelScreenGroups;
  const int most_slices = max_int(groups / max_int(divide_up(count, split.tile_rows), 1), 1);
  const int step = on_tensor_cores ? kSearchStep : kPanelRows;
  split.slice_rows = min_int(max_int(divide_up(round_rows, most_slices * step) * step, kPanelRows),
                             kMaxSliceRuns * kRunRows);
  split.slices = divide_up(split.end - split.begin, split.slice_rows);
  return split;
}

DEVICE ScreenSplits split_screens(const GLOBAL MatchParams* params, const GLOBAL int* query_counts,
                                  const GLOBAL int* train_counts) {
  const int queries = rows_in(params->queries, query_counts);
  const int train = rows_in(params->train, train_counts);
  const bool on_tensor_cores = tensor_spans(params) > 0;
  ScreenSplits splits = {
      split_screen(params, queries, train, on_tensor_cores),
      split_screen(params, params->filter.mutual ? train : 0, queries, on_tensor_cores)};
  splits.forward.other_copies = splits.reverse.own_copies = copied_rows(queries);
  splits.reverse.first_keys = splits.forward.slices * queries;
  return splits;
}

// What a group screens at a time. Rows are counted among the copies.
typedef struct {
  int first_own;
  int own_rows;  // The rows from `first_own` on, which may be more than a tile.
  int begin, end;
  GLOBAL RunKeys* keys;
} ScreenTask;

END_SHARED_CODE
