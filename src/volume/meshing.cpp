#include "volume/meshing.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <tuple>

#include "runtime/plan.hpp"
#include "saccade/error.hpp"
#include "volume/cube_cases.hpp"
#include "volume/kernels/meshing.h"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

constexpr Shape kOverBlocks{1024, kMaxGroupSize};
// The GPU writes the mesh a piece at a time, so that a map that nearly fills it can still be saved.
// A piece of real surface takes about 10 MB.
constexpr int kBlocksInPiece = 4096;

auto position_of(const Block& block) { return std::tuple(block.z, block.y, block.x); }

/// Sorts the blocks and finds their neighbours. Adding one offset to every block keeps their
/// order, so each of the 27 neighbours is found by a cursor that only moves forward.
std::vector<MeshBlock> link_blocks(std::vector<Block> blocks) {
  blocks.erase(blocks.begin(), blocks.begin() + kFirstSlot);
  std::ranges::sort(blocks, {}, position_of);
  std::vector<MeshBlock> linked;
  linked.reserve(blocks.size());
  std::array<std::size_t, 27> cursors{};
  for (const Block& block : blocks) {
    MeshBlock& links = linked.emplace_back(MeshBlock{block.x, block.y, block.z, {}, {}});
    for (int around = 0; around < 27; ++around) {
      const int dx = around % 3 - 1;
      const int dy = around / 3 % 3 - 1;
      const int dz = around / 9 - 1;
      const std::tuple wanted(block.z + dz, block.y + dy, block.x + dx);
      std::size_t& cursor = cursors[around];
      while (cursor + 1 < blocks.size() && position_of(blocks[cursor]) < wanted) ++cursor;
      if (position_of(blocks[cursor]) != wanted) continue;
      links.slots[around] = blocks[cursor].slot;
      if (std::min({dx, dy, dz}) >= 0)
        links.numbers[4 * dz + 2 * dy + dx] = static_cast<int>(cursor);
    }
  }
  return linked;
}

/// The totals before each block, and then those of the whole mesh.
std::vector<MeshCounts> running_totals(const std::vector<MeshCounts>& counts) {
  std::vector<MeshCounts> starts(1);
  for (const MeshCounts& count : counts) {
    const MeshCounts before = starts.back();
    starts.push_back({before.vertices + count.vertices, before.triangles + count.triangles});
    if (std::max(starts.back().vertices, starts.back().triangles) >
        std::numeric_limits<int>::max()) {
      throw LimitExceeded("the mesh has over 2^31 vertices or triangles; raise the voxel size");
    }
  }
  return starts;
}

Mesh sized_mesh(const MeshCounts& totals) {
  Mesh mesh;
  mesh.vertices.resize(totals.vertices);
  mesh.normals.resize(totals.vertices);
  mesh.triangles.resize(totals.triangles);
  return mesh;
}

using Tile = std::array<Voxel, kTileSize>;

Tile fetch_tile(const MeshBlock& block, const Voxel* voxels) {
  Tile tile;
  for (int row = 0; row < kTileSize; row += kTileSide) {
    for (int x = 0; x < kTileSide; ++x) tile[row + x] = fetch_for_tile(&block, voxels, row + x);
  }
  return tile;
}

MeshCounts count_block(const Tile& tile, BlockEdges& edges) {
  MeshCounts counts{};
  if (std::ranges::none_of(tile, [](Voxel voxel) { return voxel < 0; })) return counts;
  for (int word = 0; word < kEdgeWords; ++word) {
    edges.marks[word] = marks_of_word(tile.data(), word);
    edges.marks_before[word] = static_cast<ushort>(counts.vertices);
    counts.vertices += count_bits(edges.marks[word]);
  }
  const auto& cases = cube_cases();
  for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
    counts.triangles += cases[cube_pattern(tile.data(), in_tile(voxel))].triangles;
  }
  return counts;
}

}  // namespace

Mesh mesh_on_gpu(const Stream& stream, std::vector<Block> blocks, const Buffer<Voxel>& voxels,
                 float voxel_size) {
  const std::vector<MeshBlock> linked = link_blocks(std::move(blocks));
  const int block_count = static_cast<int>(linked.size());
  Buffer<MeshBlock> links(stream, linked.size());
  links.write(linked);
  Buffer<CubeCase> cases(stream, cube_cases().size());
  cases.write(cube_cases());
  const Buffer<BlockEdges> edges(stream, linked.size());
  Buffer<MeshCounts> counts(stream, linked.size() + 1);
  Plan counting(stream);
  counting.launch_looping(SACCADE_KERNEL(kVolumeProgram, count_mesh), kOverBlocks, links,
                          block_count, voxels, cases, edges, counts);
  counting.run();
  const std::vector<MeshCounts> starts = running_totals(counts.read(linked.size()));
  counts.write(starts);

  MeshPiece piece{};
  const Buffer<MeshPiece> piece_buffer(stream);
  Buffer<Point> positions(stream);
  Buffer<Point> normals(stream);
  Buffer<Triangle> triangles(stream);
  Plan emitting(stream);
  emitting.upload(piece_buffer, &piece);
  emitting.launch_looping(SACCADE_KERNEL(kVolumeProgram, emit_mesh), kOverBlocks, piece_buffer,
                          links, voxels, cases, edges, counts, voxel_size, positions, normals,
                          triangles);
  Mesh mesh = sized_mesh(starts.back());
  while (piece.end < block_count) {
    piece = {piece.end, std::min(piece.end + kBlocksInPiece, block_count)};
    const MeshCounts first = starts[piece.first];
    const std::size_t vertex_count = starts[piece.end].vertices - first.vertices;
    const std::size_t triangle_count = starts[piece.end].triangles - first.triangles;
    positions.grow(vertex_count);
    normals.grow(vertex_count);
    triangles.grow(triangle_count);
    emitting.run();
    positions.read_into(std::span(mesh.vertices).subspan(first.vertices, vertex_count));
    normals.read_into(std::span(mesh.normals).subspan(first.vertices, vertex_count));
    triangles.read_into(std::span(mesh.triangles).subspan(first.triangles, triangle_count));
  }
  return mesh;
}

Mesh mesh_on_cpu(ThreadPool& pool, std::vector<Block> blocks, const Voxel* voxels,
                 float voxel_size) {
  const std::vector<MeshBlock> linked = link_blocks(std::move(blocks));
  const int block_count = static_cast<int>(linked.size());
  std::vector<BlockEdges> edges(linked.size());
  std::vector<MeshCounts> counts(linked.size());
  pool.for_each(block_count, [&](int number) {
    counts[number] = count_block(fetch_tile(linked[number], voxels), edges[number]);
  });
  const std::vector<MeshCounts> starts = running_totals(counts);

  Mesh mesh = sized_mesh(starts.back());
  const auto& cases = cube_cases();
  pool.for_each(block_count, [&](int number) {
    if (counts[number].vertices == 0 && counts[number].triangles == 0) return;
    const MeshBlock& block = linked[number];
    const Tile tile = fetch_tile(block, voxels);
    MeshCounts next = starts[number];
    for (int edge = 0; edge < 3 * kBlockVoxels; ++edge) {
      if (!is_marked(&edges[number], edge)) continue;
      Point position{};
      Point normal{};
      make_vertex(tile.data(), &block, edge, voxel_size, &position, &normal);
      mesh.vertices[next.vertices] = std::bit_cast<Vec3>(position);
      mesh.normals[next.vertices++] = std::bit_cast<Vec3>(normal);
    }
    for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
      const CubeCase& cube = cases[cube_pattern(tile.data(), in_tile(voxel))];
      for (int first = 0; first < 3 * cube.triangles; first += 3) {
        mesh.triangles[next.triangles++] = std::to_array(
            make_triangle(&block, edges.data(), starts.data(), voxel, cube.edges + first).corners);
      }
    }
  });
  return mesh;
}

}  // namespace saccade::detail
