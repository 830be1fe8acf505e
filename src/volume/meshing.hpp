// A volume's mesh. Blocks go in coordinate order, so it does not depend on their slots.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "runtime/cpu/thread_pool.hpp"
#include "runtime/plan.hpp"
#include "saccade/geometry.hpp"
#include "volume/kernels/meshing.h"

namespace saccade::detail {

enum class MeshParts { all, vertices };

// For both, `blocks` lists the pool by slot, the empty one included.

Mesh mesh_on_cpu(ThreadPool& pool, std::vector<Block> blocks, const Voxel* voxels, float voxel_size,
                 MeshParts parts);

class GpuMesher {
 public:
  GpuMesher(const Stream& stream, const Buffer<Voxel>& voxels, float voxel_size);

  Mesh mesh(ThreadPool& pool, std::vector<Block> blocks, MeshParts parts);

 private:
  Stream stream_;
  MeshPiece piece_{};
  Buffer<MeshPiece> piece_buffer_{stream_};
  Buffer<CubeCase> cases_{stream_};
  Buffer<Block> sorted_{stream_};
  Buffer<MeshBlock> links_{stream_};
  Buffer<BlockEdges> edges_{stream_};
  Buffer<MeshCounts> counts_{stream_};
  Buffer<Point> positions_;
  Buffer<Point> normals_;
  Buffer<Triangle> triangles_;
  std::shared_ptr<void> pinned_;  // A piece comes to the host in these three parts of it.
  std::span<std::byte> position_bytes_;
  std::span<std::byte> normal_bytes_;
  std::span<std::byte> triangle_bytes_;
  Plan counting_{stream_};
  Plan emitting_{stream_};
};

}  // namespace saccade::detail
