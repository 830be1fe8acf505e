// Extracts a voxel pool's mesh by marching cubes. Blocks go in coordinate order, so the mesh does
// not depend on their slots.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/plan.hpp"
#include "saccade/geometry.hpp"
#include "volume/kernels/meshing.h"
#include "volume/voxel_pool.hpp"

namespace saccade::detail {

enum class MeshParts { all, vertices };

Mesh mesh_on_cpu(CpuVoxelPool& pool, MeshParts parts, std::vector<Block> blocks);

class GpuMesher {
 public:
  explicit GpuMesher(const GpuVoxelPool& pool);

  Mesh mesh(MeshParts parts, std::vector<Block> blocks);

 private:
  const GpuVoxelPool& pool_;
  MeshChunkParams chunk_{};
  Buffer<MeshChunkParams> chunk_buffer_{pool_.stream()};
  Buffer<CubeCase> cases_{pool_.stream()};
  Buffer<Block> sorted_{pool_.stream()};
  Buffer<MeshBlock> links_{pool_.stream()};
  Buffer<BlockEdges> edges_{pool_.stream()};
  Buffer<MeshCounts> counts_{pool_.stream()};
  Buffer<Point> positions_;
  Buffer<Point> normals_;
  Buffer<Triangle> triangles_;
  std::shared_ptr<void> pinned_;  // A chunk comes to the host in these three parts of it.
  std::span<std::byte> position_bytes_;
  std::span<std::byte> normal_bytes_;
  std::span<std::byte> triangle_bytes_;
  Plan counting_{pool_.stream()};
  Plan emitting_{pool_.stream()};
};

}  // namespace saccade::detail
