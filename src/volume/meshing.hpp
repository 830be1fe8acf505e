// A volume's mesh. Blocks go in coordinate order, so it does not depend on their slots.
#pragma once

#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/cpu/thread_pool.hpp"
#include "saccade/geometry.hpp"
#include "volume/kernels/blocks.h"

namespace saccade::detail {

// `blocks` lists the pool by slot, the empty one included.
Mesh mesh_on_gpu(const Stream& stream, std::vector<Block> blocks, const Buffer<Voxel>& voxels,
                 float voxel_size);
Mesh mesh_on_cpu(ThreadPool& pool, std::vector<Block> blocks, const Voxel* voxels,
                 float voxel_size);

}  // namespace saccade::detail
