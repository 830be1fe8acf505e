#include "volume/mesher.hpp"

#include <algorithm>
#include <bit>
#include <limits>

#include "saccade/error.hpp"
#include "volume/cube_cases.hpp"

namespace saccade::detail {

extern const Program kVolumeProgram;

namespace {

constexpr Shape kOverMeshedBlocks{1024, kMaxGroupSize};
// The most vertices and triangles in a chunk. The GPU writes the mesh a chunk at a time, so that a
// map that nearly fills it can still be saved, and so that little memory has to be pinned. Any one
// block fits.
constexpr uint kVerticesInChunk = 1U << 16U;
constexpr uint kTrianglesInChunk = 1U << 17U;

/// Leaves the empty block out, and puts the rest in coordinate order.
void sort_blocks(std::vector<Block>& blocks) {
  std::erase_if(blocks, [](const Block& block) { return block.slot == kEmptySlot; });
  std::ranges::sort(blocks, [](const Block& a, const Block& b) { return comes_before(a, b); });
}

/// The totals before each block, and then those of the whole mesh.
std::vector<MeshCounts> exclusive_scan_counts(const std::vector<MeshCounts>& counts) {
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

/// Prefaults the pages of the arrays' spare capacity, on many threads. One by one, the faults take
/// longer than all the rest of a GPU's mesh.
template <class... Arrays>
void prefault_pages(ThreadPool& threads, Arrays&... arrays) {
  constexpr std::size_t kPageBytes = 4096;
  constexpr int kTasks = 32;
  threads.for_each(kTasks, [&](int task) {
    const auto touch = [&](auto& array) {
      auto* bytes = reinterpret_cast<volatile char*>(array.data());
      const std::size_t pages = array.capacity() * sizeof(array[0]) / kPageBytes;
      for (std::size_t page = pages * task / kTasks; page < pages * (task + 1) / kTasks; ++page) {
        bytes[page * kPageBytes] = 0;
      }
    };
    (touch(arrays), ...);
  });
}

/// An empty mesh with capacity for the totals.
Mesh reserved_mesh(ThreadPool& threads, const MeshCounts& totals, MeshParts parts) {
  Mesh mesh;
  mesh.vertices.reserve(totals.vertices);
  mesh.normals.reserve(totals.vertices);
  if (parts == MeshParts::all) mesh.triangles.reserve(totals.triangles);
  prefault_pages(threads, mesh.vertices, mesh.normals, mesh.triangles);
  return mesh;
}

/// The most blocks from `first` on whose part of the mesh fits the GPU's buffers.
MeshChunkParams chunk_from(int first, const std::vector<MeshCounts>& starts) {
  const auto fits = [&](const MeshCounts& end) {
    return end.vertices - starts[first].vertices <= kVerticesInChunk &&
           end.triangles - starts[first].triangles <= kTrianglesInChunk;
  };
  const auto beyond = std::partition_point(starts.begin() + first, starts.end(), fits);
  return {first, static_cast<int>(beyond - starts.begin()) - 1};
}

template <class Element>
void append(std::span<const std::byte> bytes, std::vector<Element>& array) {
  const std::span elements(reinterpret_cast<const Element*>(bytes.data()),
                           bytes.size() / sizeof(Element));
  array.insert(array.end(), elements.begin(), elements.end());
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
    counts.triangles += cases[cube_case_index(tile.data(), in_tile(voxel))].triangles;
  }
  return counts;
}

}  // namespace

GpuMesher::GpuMesher(const GpuVoxelPool& pool)
    : pool_(pool),
      positions_(pool.stream(), kVerticesInChunk),
      normals_(pool.stream(), kVerticesInChunk),
      triangles_(pool.stream(), kTrianglesInChunk),
      pinned_(pool.stream().gpu->allocate_pinned(2 * sizeof(Point) * kVerticesInChunk +
                                                 sizeof(Triangle) * kTrianglesInChunk)) {
  cases_.write(cube_cases());
  counting_.upload(chunk_buffer_, &chunk_);
  counting_.launch_looping(SACCADE_KERNEL(kVolumeProgram, find_block_neighbours), kOverMeshedBlocks,
                           chunk_buffer_, sorted_, links_);
  counting_.launch_looping(SACCADE_KERNEL(kVolumeProgram, count_mesh), kOverMeshedBlocks,
                           chunk_buffer_, links_, pool.voxels(), cases_, edges_, counts_);
  emitting_.upload(chunk_buffer_, &chunk_);
  emitting_.launch_looping(SACCADE_KERNEL(kVolumeProgram, emit_mesh), kOverMeshedBlocks,
                           chunk_buffer_, links_, pool.voxels(), cases_, edges_, counts_,
                           pool.options().voxel_size, positions_, normals_, triangles_);
  emitting_.download_bytes(&position_bytes_, positions_);
  emitting_.download_bytes(&normal_bytes_, normals_);
  emitting_.download_bytes(&triangle_bytes_, triangles_);
}

Mesh GpuMesher::mesh(MeshParts parts, std::vector<Block> blocks) {
  ThreadPool& threads = pool_.threads();
  sort_blocks(blocks);
  const int block_count = static_cast<int>(blocks.size());
  sorted_.write(blocks);
  links_.grow(blocks.size());
  edges_.grow(blocks.size());
  counts_.grow(blocks.size() + 1);
  chunk_ = {0, block_count};
  counting_.run();
  const std::vector<MeshCounts> starts = exclusive_scan_counts(counts_.read(blocks.size()));
  counts_.write(starts);

  Mesh mesh = reserved_mesh(threads, starts.back(), parts);
  for (int next = 0; next < block_count; next = chunk_.end) {
    chunk_ = chunk_from(next, starts);
    const std::size_t vertices = starts[chunk_.end].vertices - starts[next].vertices;
    const std::size_t triangles =
        parts == MeshParts::all ? starts[chunk_.end].triangles - starts[next].triangles : 0;
    // Each array has a fixed place, so that the downloads are aligned.
    auto* const pinned = static_cast<std::byte*>(pinned_.get());
    constexpr std::size_t kPointBytes = sizeof(Point) * kVerticesInChunk;
    position_bytes_ = {pinned, sizeof(Point) * vertices};
    normal_bytes_ = {pinned + kPointBytes, sizeof(Point) * vertices};
    triangle_bytes_ = {pinned + 2 * kPointBytes, sizeof(Triangle) * triangles};
    emitting_.run();
    threads.for_each(3, [&](int array) {
      if (array == 0) append(triangle_bytes_, mesh.triangles);
      if (array == 1) append(position_bytes_, mesh.vertices);
      if (array == 2) append(normal_bytes_, mesh.normals);
    });
  }
  return mesh;
}

Mesh mesh_on_cpu(CpuVoxelPool& pool, MeshParts parts, std::vector<Block> blocks) {
  ThreadPool& threads = pool.threads();
  const Voxel* voxels = pool.voxels();
  const float voxel_size = pool.options().voxel_size;
  sort_blocks(blocks);
  const int block_count = static_cast<int>(blocks.size());
  std::vector<MeshBlock> linked(blocks.size());
  std::vector<BlockEdges> edges(linked.size());
  std::vector<MeshCounts> counts(linked.size());
  threads.for_each(block_count, [&](int number) {
    for (int row = 0; row < kNeighbourRows; ++row) {
      find_neighbour_row(blocks.data(), block_count, number, row, &linked[number]);
    }
    counts[number] = count_block(fetch_tile(linked[number], voxels), edges[number]);
  });
  const std::vector<MeshCounts> starts = exclusive_scan_counts(counts);

  Mesh mesh = reserved_mesh(threads, starts.back(), parts);
  mesh.vertices.resize(starts.back().vertices);
  mesh.normals.resize(starts.back().vertices);
  if (parts == MeshParts::all) mesh.triangles.resize(starts.back().triangles);
  const auto& cases = cube_cases();
  threads.for_each(block_count, [&](int number) {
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
    if (parts == MeshParts::vertices) return;
    for (int voxel = 0; voxel < kBlockVoxels; ++voxel) {
      const CubeCase& cube = cases[cube_case_index(tile.data(), in_tile(voxel))];
      for (int first = 0; first < 3 * cube.triangles; first += 3) {
        mesh.triangles[next.triangles++] = std::to_array(
            make_triangle(&block, edges.data(), starts.data(), voxel, cube.edges + first).corners);
      }
    }
  });
  return mesh;
}

}  // namespace saccade::detail
