// The first pass of an L2 search makes the copies that are screened. A group owns kSearchStep rows,
// and a work-item every kRowSharers-th chunk of one.
#pragma once

#include "match/kernels/l2_tensor_cores.h"

BEGIN_SHARED_CODE

INT_CONSTANT(kRowSharers, kMatchTile / kSearchStep);
INT_CONSTANT(kMaxL2Length, 1024);
INT_CONSTANT(kVoters, 3);  // A median of three passes over one odd row.

// A half has seven more bits of range above the sampled rows, and some twenty below.
INT_CONSTANT(kCopySpreadBits, 8);
CONSTANT float kMostCopiedValue = 32768.0f;
CONSTANT float kCopyStep = 0x1p-13f;  // Even if halves that are not normal were flushed.

DEVICE float median_of(float a, float b, float c) {
  return fmaxf(fminf(a, b), fminf(fmaxf(a, b), c));
}

// Every group finds the same centre and scale, from a few rows spread over the train set.
__attribute__((always_inline)) DEVICE float find_frame(const GLOBAL float* train, int count,
                                                       int length, LOCAL float* centre,
                                                       LOCAL int* spreads) {
  if (item_id() < kVoters) spreads[item_id()] = 0;
  group_barrier();
  for (int index = item_id(); index < length; index += kMatchTile) {
    float sampled[2 * kVoters];
    UNROLL for (int slot = 0; slot < 2 * kVoters; ++slot) {
      sampled[slot] = train[(2 * slot + 1) * count / (4 * kVoters) * length + index];
    }
    const float median = median_of(sampled[0], sampled[2], sampled[4]);
    centre[index] = fabsf(median) < INFINITY ? median : 0.0f;
    UNROLL for (int voter = 0; voter < kVoters; ++voter) {
      atomic_max_int(&spreads[voter],
                     (int)float_to_bits(fabsf(sampled[2 * voter + 1] - centre[index])));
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

// Leaves in `values` what it stored.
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

KERNEL copy_l2(const GLOBAL MatchParams* request, int chunks, const GLOBAL uint* queries,
               const GLOBAL int* query_counts, const GLOBAL signed char* query_signs,
               const GLOBAL uint* train, const GLOBAL int* train_counts,
               const GLOBAL signed char* train_signs, GLOBAL float* copies,
               GLOBAL float* half_norms, GLOBAL float* signs, GLOBAL float* shared_scale) {
  await_earlier_launches();
  LOCAL_STORAGE float centre[kMaxL2Length];
  LOCAL_STORAGE int spreads[kVoters];
  LOCAL_STORAGE float shares[kMatchTile];
  const int query_count = rows_in(request->queries, query_counts);
  const int train_count = rows_in(request->train, train_counts);
  const int length = chunks * kChunkWords;
  const GLOBAL DescriptorChunk* query_rows = l2_rows(request->queries, queries, chunks);
  const GLOBAL DescriptorChunk* train_rows = l2_rows(request->train, train, chunks);
  const float scale =
      find_frame((const GLOBAL float*)train_rows, train_count, length, centre, spreads);
  if (global_id() == 0) *shared_scale = scale;

  const int spans = tensor_spans(request);
  const int copied_chunks = spans > 0 ? spans * kSpanChunks : panel_lines(chunks) / kChunkWords;
  // Later rounds find the copies made.
  const int rows = request->round > 0 ? 0 : copied_rows(query_count) + copied_rows(train_count);
  for (int first = group_id() * kSearchStep; first < rows; first += group_count() * kSearchStep) {
    const int copy = first + item_id() % kSearchStep;
    const bool is_query = first < copied_rows(query_count);
    const int within = is_query ? copy : copy - copied_rows(query_count);
    const bool is_real = within < (is_query ? query_count : train_count);
    const int row = within + (is_query ? request->queries.first_row : request->train.first_row);
    float share = 0.0f;
    for (int chunk = item_id() / kSearchStep; chunk < copied_chunks; chunk += kRowSharers) {
      DescriptorChunk made = {{0}};
      if (is_real && chunk < chunks) {
        made = (is_query ? query_rows : train_rows)[within * chunks + chunk];
        UNROLL for (int word = 0; word < kChunkWords; ++word) {
          made.values[word] = screened_value(made.values[word], centre[chunk * kChunkWords + word],
                                             scale, kMostCopiedValue);
        }
      }
      store_copy(chunks, spans, copy, chunk, made.values, copies);
      UNROLL for (int word = 0; word < kChunkWords; ++word) share += square(made.values[word]);
    }
    group_barrier();
    shares[item_id()] = share;
    group_barrier();
    if (copy == first + item_id()) {
      float sum = 0.0f;
      for (int item = item_id(); item < kMatchTile; item += kSearchStep) sum += shares[item];
      half_norms[copy] = is_real ? 0.5f * sum : kFarAway;
      const int sign =
          is_real && is_signed(request) ? (is_query ? query_signs : train_signs)[row] : 0;
      signs[copy] = (float)max_int(min_int(sign, 1), -1);
    }
  }
}

END_SHARED_CODE
