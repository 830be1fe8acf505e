// Marching cubes' kernels. A group owns one block at a time, and a work-item a run of its voxels.
#pragma once

#include "runtime/dialect/group.h"
#include "volume/kernels/cubes.h"

BEGIN_SHARED_CODE

DEVICE void load_tile(const GLOBAL MeshBlock* block, const GLOBAL Voxel* voxels,
                      LOCAL Voxel* tile) {
  group_barrier();
  for (int at = item_id(); at < kTileSize; at += group_size()) {
    tile[at] = fetch_for_tile(block, voxels, at);
  }
  group_barrier();
}

INT_CONSTANT(kVoxelsInRun, kBlockVoxels / kGroupSize);

DEVICE int triangles_of_run(const LOCAL Voxel* tile, const GLOBAL CubeCase* cases) {
  int triangles = 0;
  UNROLL for (int step = 0; step < kVoxelsInRun; ++step) {
    triangles += cases[cube_case_index(tile, in_tile(kVoxelsInRun * item_id() + step))].triangles;
  }
  return triangles;
}

// A chunk: the blocks that one run meshes, by their numbers.
typedef struct {
  int first, end;
} MeshChunkParams;
ASSERT_SIZE(MeshChunkParams, 8);

// Here a work-item owns one row of one block's neighbours at a time. The chunk must be all the
// blocks.
KERNEL find_block_neighbours(const GLOBAL MeshChunkParams* chunk, const GLOBAL Block* sorted,
                             GLOBAL MeshBlock* blocks) {
  await_earlier_launches();
  for (int index = global_id(); index < kNeighbourRows * chunk->end; index += global_size()) {
    const int number = index / kNeighbourRows;
    find_neighbour_row(sorted, chunk->end, number, index % kNeighbourRows, blocks + number);
  }
}

// A group owns one block at a time. Marks the edges that have a vertex, and counts the block's
// vertices and triangles.
KERNEL count_mesh(const GLOBAL MeshChunkParams* chunk, const GLOBAL MeshBlock* blocks,
                  const GLOBAL Voxel* voxels, const GLOBAL CubeCase* cases,
                  GLOBAL BlockEdges* edges, GLOBAL MeshCounts* counts) {
  await_earlier_launches();
  LOCAL_STORAGE Voxel tile[kTileSize];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  for (int number = chunk->first + group_id(); number < chunk->end; number += group_count()) {
    load_tile(blocks + number, voxels, tile);
    const uint marks = item_id() < kEdgeWords ? marks_of_word(tile, item_id()) : 0;
    int vertices = 0;
    int triangles = 0;
    const int before = group_exclusive_scan(count_bits(marks), scratch, &vertices);
    group_exclusive_scan(triangles_of_run(tile, cases), scratch, &triangles);
    if (item_id() < kEdgeWords) {
      edges[number].marks[item_id()] = marks;
      edges[number].marks_before[item_id()] = (ushort)before;
    }
    if (item_id() == 0) {
      counts[number].vertices = (uint)vertices;
      counts[number].triangles = (uint)triangles;
    }
  }
}

// A group owns one block at a time. Writes the chunk's mesh from the start of the last three
// buffers.
KERNEL emit_mesh(const GLOBAL MeshChunkParams* chunk, const GLOBAL MeshBlock* blocks,
                 const GLOBAL Voxel* voxels, const GLOBAL CubeCase* cases,
                 const GLOBAL BlockEdges* edges, const GLOBAL MeshCounts* starts, float voxel_size,
                 GLOBAL Point* positions, GLOBAL Point* normals, GLOBAL Triangle* triangles) {
  await_earlier_launches();
  LOCAL_STORAGE Voxel tile[kTileSize];
  LOCAL_STORAGE int scratch[kMaxGroupSize];
  const MeshCounts origin = starts[chunk->first];
  for (int number = chunk->first + group_id(); number < chunk->end; number += group_count()) {
    const GLOBAL MeshBlock* block = blocks + number;
    load_tile(block, voxels, tile);
    for (int edge = item_id(); edge < 3 * kBlockVoxels; edge += group_size()) {
      if (!is_marked(edges + number, edge)) continue;
      const uint at =
          starts[number].vertices - origin.vertices + marks_before(edges + number, edge);
      make_vertex(tile, block, edge, voxel_size, positions + at, normals + at);
    }
    int total = 0;
    uint next = starts[number].triangles - origin.triangles +
                (uint)group_exclusive_scan(triangles_of_run(tile, cases), scratch, &total);
    for (int voxel = kVoxelsInRun * item_id(); voxel < kVoxelsInRun * (item_id() + 1); ++voxel) {
      const GLOBAL CubeCase* cube = cases + cube_case_index(tile, in_tile(voxel));
      for (int first = 0; first < 3 * cube->triangles; first += 3) {
        triangles[next++] = make_triangle(block, edges, starts, voxel, cube->edges + first);
      }
    }
  }
}

END_SHARED_CODE
