// Marching cubes for one block, for kernels and the CPU back end.
//
// A voxel owns the cube and the three edges that start at it. A first pass marks the edges that
// carry a vertex, and counts. Then a vertex's number is its block's first plus the marks before
// its own, so every cube that touches an edge names the same vertex, and the mesh has no cracks.
#pragma once

#include "volume/kernels/blocks.h"

BEGIN_SHARED_CODE

// A block is meshed from a tile: its voxels, one more layer below them, and two above.
INT_CONSTANT(kTileSide, kBlockSide + 3);
INT_CONSTANT(kTileSize, 1331);
// The 32-bit words of a block's edge mask, in which bit 512 * axis + voxel marks an edge.
INT_CONSTANT(kEdgeWords, 48);

// Blocks are numbered by their place in coordinate order.
typedef struct {
  int x, y, z;
  int slots[27];   // The slots of the 3x3x3 blocks around it, x fastest.
  int numbers[8];  // The numbers of the 2x2x2 blocks that start at it, x fastest.
} MeshBlock;
ASSERT_SIZE(MeshBlock, 152);

DEVICE bool comes_before(Block a, Block b) {
  return a.z != b.z ? a.z < b.z : a.y != b.y ? a.y < b.y : a.x < b.x;
}

INT_CONSTANT(kNeighbourRows, 9);

// Finds one row of a block's neighbours: three along x, which follow each other in `sorted`.
DEVICE void find_neighbour_row(const GLOBAL Block* sorted, int count, int number, int row,
                               GLOBAL MeshBlock* links) {
  const Block block = sorted[number];
  const int dy = row % 3 - 1;
  const int dz = row / 3 - 1;
  Block wanted = {block.x - 1, block.y + dy, block.z + dz, kEmptySlot};
  int next = 0;
  for (int end = count; next < end;) {
    const int middle = (next + end) / 2;
    if (comes_before(sorted[middle], wanted)) {
      next = middle + 1;
    } else {
      end = middle;
    }
  }
  for (int dx = -1; dx <= 1; ++dx, ++wanted.x) {
    const bool found = next < count && !comes_before(wanted, sorted[next]);
    links->slots[3 * row + dx + 1] = found ? sorted[next].slot : kEmptySlot;
    if (dx >= 0 && dy >= 0 && dz >= 0) links->numbers[4 * dz + 2 * dy + dx] = found ? next : 0;
    if (found) ++next;
  }
  if (row == 0) {
    links->x = block.x;
    links->y = block.y;
    links->z = block.z;
  }
}

// Which of a block's edges have a vertex, and the exclusive prefix sum of each word's count.
typedef struct {
  uint marks[kEdgeWords];
  ushort marks_before[kEdgeWords];
} BlockEdges;
ASSERT_SIZE(BlockEdges, 288);

// A block's own counts, or the totals before it.
typedef struct {
  uint vertices, triangles;
} MeshCounts;
ASSERT_SIZE(MeshCounts, 8);

// The triangles of one of the 256 patterns of signs. An edge is its first corner + 8 * its axis.
typedef struct {
  uchar triangles;
  uchar edges[15];
} CubeCase;
ASSERT_SIZE(CubeCase, 16);

typedef struct {
  uint corners[3];
} Triangle;
ASSERT_SIZE(Triangle, 12);

DEVICE int tile_step(int axis) {
  return axis == 0 ? 1 : axis == 1 ? kTileSide : kTileSide * kTileSide;
}

// Where one of the block's 512 voxels is in the tile.
DEVICE int in_tile(int voxel) {
  return ((voxel / 64 + 1) * kTileSide + voxel / 8 % 8 + 1) * kTileSide + voxel % 8 + 1;
}

DEVICE Voxel fetch_for_tile(const GLOBAL MeshBlock* block, const GLOBAL Voxel* voxels, int at) {
  // These count from the corner of the 3x3x3 blocks.
  const int x = at % kTileSide + 7;
  const int y = at / kTileSide % kTileSide + 7;
  const int z = at / (kTileSide * kTileSide) + 7;
  const int slot = block->slots[z / 8 * 9 + y / 8 * 3 + x / 8];
  return voxels[slot * kBlockVoxels + z % 8 * 64 + y % 8 * 8 + x % 8];
}

// In a cube's case index, bit n is whether corner n is behind the surface. An unseen corner counts
// as behind, which closes surfaces seen at a slant, whose truncation band is thin. But no vertex is
// guessed: if the surface would cross an edge with an unseen end, the index is 0.
DEVICE int cube_case_index(const LOCAL Voxel* tile, int at) {
  int in_front = 0;
  int unseen = 0;
  UNROLL for (int corner = 0; corner < 8; ++corner) {
    const Voxel voxel = tile[at + (corner & 1) * tile_step(0) + (corner >> 1 & 1) * tile_step(1) +
                             (corner >> 2) * tile_step(2)];
    in_front |= (voxel > 0 ? 1 : 0) << corner;
    unseen |= (voxel == 0 ? 1 : 0) << corner;
  }
  const int adjacent_to_front = (in_front & 0x55) << 1 | (in_front & 0xaa) >> 1 |
                                (in_front & 0x33) << 2 | (in_front & 0xcc) >> 2 |
                                (in_front & 0x0f) << 4 | in_front >> 4;
  return (adjacent_to_front & unseen) != 0 ? 0 : 0xff ^ in_front;
}

// Whether the surface crosses the edge, and one of the four cubes around it will use the crossing.
DEVICE bool edge_has_vertex(const LOCAL Voxel* tile, int at, int axis) {
  if ((tile[at] > 0) == (tile[at + tile_step(axis)] > 0)) return false;
  const int first = tile_step((axis + 1) % 3);
  const int second = tile_step((axis + 2) % 3);
  return cube_case_index(tile, at) != 0 || cube_case_index(tile, at - first) != 0 ||
         cube_case_index(tile, at - second) != 0 || cube_case_index(tile, at - first - second) != 0;
}

DEVICE uint marks_of_word(const LOCAL Voxel* tile, int word) {
  uint marks = 0;
  for (int bit = 0; bit < 32; ++bit) {
    const int edge = 32 * word + bit;
    if (edge_has_vertex(tile, in_tile(edge % kBlockVoxels), edge / kBlockVoxels))
      marks |= 1U << bit;
  }
  return marks;
}

DEVICE bool is_marked(const GLOBAL BlockEdges* edges, int edge) {
  return (edges->marks[edge / 32] >> edge % 32 & 1U) != 0;
}

DEVICE uint marks_before(const GLOBAL BlockEdges* edges, int edge) {
  return edges->marks_before[edge / 32] +
         count_bits(edges->marks[edge / 32] & ((1U << edge % 32) - 1U));
}

// The distance's derivative along an axis, from the neighbours that have been seen.
DEVICE float distance_derivative(const LOCAL Voxel* tile, int at, int axis) {
  const Voxel before = tile[at - tile_step(axis)];
  const Voxel after = tile[at + tile_step(axis)];
  const bool has_before = voxel_weight(before) > 0;
  const bool has_after = voxel_weight(after) > 0;
  return (float)(voxel_distance(has_after ? after : tile[at]) -
                 voxel_distance(has_before ? before : tile[at])) *
         (has_before && has_after ? 0.5f : 1.0f);
}

// As a fraction of an edge. It keeps a vertex off the voxel's centre, where the vertices of other
// edges would coincide with it.
CONSTANT float kMinEdgeFraction = 0.005f;

DEVICE void make_vertex(const LOCAL Voxel* tile, const GLOBAL MeshBlock* block, int edge,
                        float voxel_size, GLOBAL Point* position, GLOBAL Point* normal) {
  const int voxel = edge % kBlockVoxels;
  const int axis = edge / kBlockVoxels;
  const int from = in_tile(voxel);
  const int to = from + tile_step(axis);
  const float rise = (float)(voxel_distance(tile[to]) - voxel_distance(tile[from]));
  const float crossing = fminf(fmaxf(-(float)voxel_distance(tile[from]) / rise, kMinEdgeFraction),
                               1.0f - kMinEdgeFraction);
  const int corner[3] = {block->x, block->y, block->z};
  float place[3];
  float gradient[3];
  UNROLL for (int other = 0; other < 3; ++other) {
    const float within = (float)(voxel >> 3 * other & 7) + 0.5f + (other == axis ? crossing : 0.0f);
    place[other] = ((float)corner[other] * kBlockSide + within) * voxel_size;
    gradient[other] = other == axis ? rise
                                    : distance_derivative(tile, from, other) * (1.0f - crossing) +
                                          distance_derivative(tile, to, other) * crossing;
  }
  const Point outward = point(gradient[0], gradient[1], gradient[2]);
  *position = point(place[0], place[1], place[2]);
  *normal = scaled(outward, rsqrtf(dot_product(outward, outward)));
}

DEVICE Triangle make_triangle(const GLOBAL MeshBlock* block, const GLOBAL BlockEdges* all_edges,
                              const GLOBAL MeshCounts* starts, int voxel,
                              const GLOBAL uchar* cube_edges) {
  Triangle triangle = {{0, 0, 0}};
  UNROLL for (int side = 0; side < 3; ++side) {
    const int cube_edge = cube_edges[side];
    const int x = voxel % 8 + (cube_edge & 1);
    const int y = voxel / 8 % 8 + (cube_edge >> 1 & 1);
    const int z = voxel / 64 + (cube_edge >> 2 & 1);
    const int owner = block->numbers[z / 8 * 4 + y / 8 * 2 + x / 8];
    const int edge = cube_edge / 8 * kBlockVoxels + z % 8 * 64 + y % 8 * 8 + x % 8;
    triangle.corners[side] = starts[owner].vertices + marks_before(all_edges + owner, edge);
  }
  return triangle;
}

END_SHARED_CODE
