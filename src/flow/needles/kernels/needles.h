// The needle map's two kernels.
#pragma once

#include "flow/needles/kernels/needle_maths.h"

BEGIN_SHARED_CODE

// A group owns as many cells of one row as it has work-items for, and a work-item owns one column
// of pixels in them.
KERNEL average_cells(GLOBAL NeedleParams* params, const GLOBAL float* buffered_field,
                     GLOBAL float* result) {
  await_earlier_launches();
  LOCAL_STORAGE float u[kMaxGroupSize];
  LOCAL_STORAGE float v[kMaxGroupSize];
  LOCAL_STORAGE float weight[kMaxGroupSize];
  LOCAL_STORAGE int fastest_bits;
  const GLOBAL float* field =
      in_place_or(params->address_low, params->address_high, buffered_field);
  const int side = params->cell_size;
  const int columns = params->columns;
  const int strip_cells = kMaxGroupSize / side;
  const int row_strips = divide_up(columns, strip_cells);
  const int strips = row_strips * params->rows;
  const uint row_floats = params->row_floats;
  if (item_id() == 0) fastest_bits = 0;
  group_barrier();
  for (int strip = group_id(); strip < strips; strip += group_count()) {
    const int row = strip / row_strips;
    const int first = (strip - row * row_strips) * strip_cells;
    const int cells = min_int(strip_cells, columns - first);
    FOR_EACH_ROLE(role) {
      const int item = role_id(role);
      if (item >= cells * side) continue;
      const FlowMean mean = mean_of_column(
          field + (size_t)(row * side) * row_floats + 2 * (first * side + item), row_floats, side);
      u[item] = mean.u;
      v[item] = mean.v;
      weight[item] = mean.weight;
    }
    group_barrier();
    FOR_EACH_ROLE(role) {
      const int item = role_id(role);
      if (item >= cells) continue;
      const int left = item * side;
      const float speed = write_cell_mean(u + left, v + left, weight + left, side,
                                          row * columns + first + item, result);
      atomic_max_int(&fastest_bits, (int)float_to_bits(speed));
    }
    group_barrier();
  }
  if (item_id() == 0 && fastest_bits != 0) atomic_max_int(&params->fastest_bits, fastest_bits);
}

// A work-item owns one vertex at a time.
KERNEL lay_out_needles(const GLOBAL NeedleParams* shared_params, GLOBAL float* result) {
  await_earlier_launches();
  const NeedleParams params = *shared_params;
  if (global_id() == 0) result[0] = full_length_flow(params);
  const int vertices = kNeedleVertices * params.columns * params.rows;
  for (int vertex = global_id(); vertex < vertices; vertex += global_size()) {
    const int cell = vertex / kNeedleVertices;
    write_needle_vertex(params, needle_of_cell(params, cell, result), cell,
                        vertex % kNeedleVertices, result);
  }
}

END_SHARED_CODE
