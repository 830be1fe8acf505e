// The kernels that seed the search with matches. Part 0 of an array is the older frame's.
#pragma once

#include "flow/dense/kernels/interpolation.h"
#include "flow/dense/kernels/pyramid.h"

BEGIN_SHARED_CODE

// In this and the next two, a work-item owns a pixel of one frame.
KERNEL split_gradients(const GLOBAL FlowParams* params, FlowLevelParams level_params,
                       const GLOBAL float* pyramids, GLOBAL Orientations* blurred) {
  await_earlier_launches();
  const LevelPair pair = pair_of(params, level_params, pyramids);
  const int area = pair.width * pair.height;
  if (global_id() >= 2 * area) return;
  blurred[global_id()] =
      orientations_along_row(global_id() < area ? pair.a : pair.b, level_params.level, pair.gain,
                             global_id() % pair.width, global_id() % area / pair.width);
}

KERNEL blur_orientations(FlowLevel level, const GLOBAL Orientations* blurred,
                         GLOBAL Orientations* roots) {
  await_earlier_launches();
  const int area = level.width * level.height;
  if (global_id() >= 2 * area) return;
  roots[global_id()] =
      orientation_roots(blurred + global_id() / area * area, level, global_id() % level.width,
                        global_id() % area / level.width);
}

KERNEL describe_pixels(FlowLevel level, const GLOBAL Orientations* roots,
                       GLOBAL FlowDescriptor* descriptors) {
  await_earlier_launches();
  const int area = level.width * level.height;
  if (global_id() >= 2 * area) return;
  descriptors[global_id()] =
      describe_pixel(roots + global_id() / area * area, level, global_id() % level.width,
                     global_id() % area / level.width);
}

// A work-item owns a node of one frame.
KERNEL improve_matches(MatchPassParams pass, const GLOBAL FlowDescriptor* descriptors,
                       const GLOBAL NodeMotion* motions, GLOBAL NodeMotion* improved) {
  await_earlier_launches();
  const int area = pass.grid.level.width * pass.grid.level.height;
  const int nodes = pass.grid.columns * pass.grid.rows;
  const int part = global_id() / nodes;
  if (part > 1) return;
  improved[global_id()] =
      improve_match(pass, descriptors + part * area, descriptors + (1 - part) * area,
                    motions + part * pass.before.columns * pass.before.rows,
                    global_id() % pass.grid.columns, global_id() % nodes / pass.grid.columns);
}

// In this and the next, a work-item owns a node of the frame that the flow starts from.
KERNEL weigh_matches(const GLOBAL FlowParams* params, FlowLevelParams level_params, MatchGrid grid,
                     const GLOBAL float* pyramids, const GLOBAL Orientations* roots,
                     const GLOBAL NodeMotion* motions, const GLOBAL FlowDescriptor* descriptors,
                     const GLOBAL PixelMotion* searched, GLOBAL NodeWeights* weights) {
  await_earlier_launches();
  const LevelPair pair = pair_of(params, level_params, pyramids);
  const int nodes = grid.columns * grid.rows;
  const int part = level_params.backward;
  const int area = pair.width * pair.height;
  if (global_id() >= nodes) return;
  weights[global_id()] = weigh_node(
      grid, pair.a, pair.gain, params->darkest, roots + part * area, motions + part * nodes,
      motions + (1 - part) * nodes, descriptors + part * area, descriptors + (1 - part) * area,
      searched, global_id() % grid.columns, global_id() / grid.columns);
}

KERNEL start_moments(MatchGrid grid, int has_fit, const GLOBAL NodeWeights* weights,
                     GLOBAL float* moments) {
  await_earlier_launches();
  const int nodes = grid.columns * grid.rows;
  if (global_id() < nodes) set_moments(grid, weights, has_fit, global_id(), moments);
}

// A work-item owns one moment of a row or a column.
KERNEL spread_moments(MatchGrid grid, int is_column, const GLOBAL NodeWeights* weights,
                      const GLOBAL float* from, GLOBAL float* to) {
  await_earlier_launches();
  if (global_id() / kMoments < (is_column ? grid.columns : grid.rows))
    spread_moment(grid, weights, is_column, global_id() / kMoments, global_id() % kMoments, from,
                  to);
}

// A work-item owns a pixel.
KERNEL seed_field(MatchGrid grid, const GLOBAL NodeWeights* weights, const GLOBAL float* moments,
                  GLOBAL PixelMotion* field) {
  await_earlier_launches();
  if (global_id() < grid.level.width * grid.level.height)
    field[global_id()] = seeded_motion(grid, weights, moments, global_id() % grid.level.width,
                                       global_id() / grid.level.width);
}

END_SHARED_CODE
