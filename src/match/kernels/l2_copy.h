// The first pass of an L2 search makes the quantised copies that are screened.
#pragma once

#include "match/kernels/l2_tensor_cores.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kItemsPerRow, kMatchTile / kSearchStep);
INT_CONSTANT(kMaxL2Length, 1024);
// The spread is a median of this many estimates, which ignores one outlying row.
INT_CONSTANT(kSpreadEstimates, 3);

// The sampled rows' spread is scaled to this many bits. FP16 then has seven more bits of range
// above it, and some twenty below.
INT_CONSTANT(kCopySpreadBits, 8);
// Copies are clamped to this magnitude, which FP16 can hold.
CONSTANT float kMaxCopiedValue = 32768.0f;
// The quantisation step near 0. It holds even if FP16 subnormals are flushed.
CONSTANT float kCopyStep = 0x1p-13f;

DEVICE float median_of(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

// Fills `centre` and returns the scale. Every group finds the same ones, from a few rows spread
// over the train set.
__attribute__((always_inline)) DEVICE float find_centre_and_scale(const GLOBAL float* train,
                                                                  int count, int length,
                                                                  LOCAL float* centre,
                                                                  LOCAL int* spreads) {
  if (item_id() < kSpreadEstimates) spreads[item_id()] = 0;
  group_barrier();
  for (int index = item_id(); index < length; index += kMatchTile) {
    float sampled[2 * kSpreadEstimates];
    UNROLL for (int slot = 0; slot < 2 * kSpreadEstimates; ++slot) {
      sampled[slot] = train[(2 * slot + 1) * count / (4 * kSpreadEstimates) * length + index];
    }
    const float median = median_of(sampled[0], sampled[2], sampled[4]);
    centre[index] = fabsf(median) < INFINITY ? median : 0.0f;
    UNROLL for (int estimate = 0; estimate < kSpreadEstimates; ++estimate) {
      atomic_max_int(&spreads[estimate],
                     (int)float_to_bits(fabsf(sampled[2 * estimate + 1] - centre[index])));
    }
  }
  group_barrier();
  return scale_for(median_of(bits_to_float((uint)spreads[0]), bits_to_float((uint)spreads[1]),
                             bits_to_float((uint)spreads[2])),
                   kCopySpreadBits);
}

// A run's two halves lie half a line apart, so that neighbours read neighbouring words.
DEVICE int place_in_line(int row) {
  return row % kRunRows / 4 * (kPanelRows / 2) + row % kPanelRows / kRunRows * 4 + row % 4;
}

// Stores a chunk of a copy, and leaves the values as they were stored, after rounding, in `values`.
DEVICE void store_copy(int chunks, int spans, int row, int chunk, float* values,
                       GLOBAL float* copies) {
#ifdef HAS_HALF_TENSOR_CORES
  if (spans > 0) return store_halves(spans, row, chunk, values, copies);
#endif
  (void)spans;
  GLOBAL float* first = copies + place_in_line(row) +
                        (row / kPanelRows * panel_lines(chunks) + chunk * kChunkWords) * kPanelRows;
  UNROLL for (int word = 0; word < kChunkWords; ++word) first[word * kPanelRows] = values[word];
}

// A group owns kSearchStep rows at a time, and a work-item every kItemsPerRow-th chunk of one.
KERNEL copy_l2(const GLOBAL MatchParams* params, int chunks, const GLOBAL uint* queries,
               const GLOBAL int* query_counts, const GLOBAL signed char* query_signs,
               const GLOBAL uint* train, const GLOBAL int* train_counts,
               const GLOBAL signed char* train_signs, GLOBAL float* copies,
               GLOBAL float* half_norms, GLOBAL float* signs, GLOBAL float* shared_scale) {
  await_earlier_launches();
  LOCAL_STORAGE float centre[kMaxL2Length];
  LOCAL_STORAGE int spreads[kSpreadEstimates];
  LOCAL_STORAGE float partial_norms[kMatchTile];
  const int query_count = rows_in(params->queries, query_counts);
  const int train_count = rows_in(params->train, train_counts);
  const int length = chunks * kChunkWords;
  const GLOBAL DescriptorChunk* query_rows = l2_rows(params->queries, queries, chunks);
  const GLOBAL DescriptorChunk* train_rows = l2_rows(params->train, train, chunks);
  const float scale =
      find_centre_and_scale((const GLOBAL float*)train_rows, train_count, length, centre, spreads);
  if (global_id() == 0) *shared_scale = scale;

  const int spans = tensor_spans(params);
  const int copied_chunks = spans > 0 ? spans * kSpanChunks : panel_lines(chunks) / kChunkWords;
  // Later rounds find the copies made.
  const int rows = params->round > 0 ? 0 : copied_rows(query_count) + copied_rows(train_count);
  for (int first = group_id() * kSearchStep; first < rows; first += group_count() * kSearchStep) {
    const int copy = first + item_id() % kSearchStep;
    const bool is_query = first < copied_rows(query_count);
    const int within = is_query ? copy : copy - copied_rows(query_count);
    const bool is_real = within < (is_query ? query_count : train_count);
    const int row = within + (is_query ? params->queries.first_row : params->train.first_row);
    float partial_norm = 0.0f;
    for (int chunk = item_id() / kSearchStep; chunk < copied_chunks; chunk += kItemsPerRow) {
      DescriptorChunk quantised = {{0}};
      if (is_real && chunk < chunks) {
        quantised = (is_query ? query_rows : train_rows)[within * chunks + chunk];
        UNROLL for (int word = 0; word < kChunkWords; ++word) {
          quantised.values[word] = screened_value(
              quantised.values[word], centre[chunk * kChunkWords + word], scale, kMaxCopiedValue);
        }
      }
      store_copy(chunks, spans, copy, chunk, quantised.values, copies);
      UNROLL for (int word = 0; word < kChunkWords; ++word) partial_norm +=
          square(quantised.values[word]);
    }
    group_barrier();
    partial_norms[item_id()] = partial_norm;
    group_barrier();
    if (copy == first + item_id()) {
      float sum = 0.0f;
      for (int item = item_id(); item < kMatchTile; item += kSearchStep) sum += partial_norms[item];
      half_norms[copy] = is_real ? 0.5f * sum : kFarAway;
      const int sign =
          is_real && is_signed(params) ? (is_query ? query_signs : train_signs)[row] : 0;
      signs[copy] = (float)max_int(min_int(sign, 1), -1);
    }
  }
}

END_SHARED_CODE
