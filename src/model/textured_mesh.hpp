// A model to hand over: a scan's mesh, simplified, with a texture cut from its photos.
#pragma once

#include <array>
#include <filesystem>
#include <vector>

#include "model/photos.hpp"

namespace saccade::detail {

struct TexturedMesh {
  Mesh mesh;  ///< It has no colours. A vertex on a seam is there once for each side.
  /// Each vertex's place in the texture, from 0 to 1, with the origin at its top left corner.
  std::vector<std::array<float, 2>> coordinates;
  Image<Rgb> texture;
};

/// `mesh` must have triangles and colours, and the photos' `world_from_depth` be in its frame.
TexturedMesh make_textured_mesh(ThreadPool& threads, const Mesh& mesh, float voxel_size,
                                int max_triangles, std::vector<Photo> photos);

/// Writes binary glTF, whose +y is the floor's +z.
void write_glb(const std::filesystem::path& path, const TexturedMesh& model,
               const Pose& floor_from_mesh);

}  // namespace saccade::detail
