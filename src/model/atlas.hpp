// Packs a texture's patches into one image. Each is a rectangle of its photo, so nothing is
// unwrapped.
#pragma once

#include "model/seam_levelling.hpp"
#include "model/textured_mesh.hpp"

namespace saccade::detail {

/// The photos keep their resolution if that takes at most 32 megapixels. A triangle that no photo
/// shows gets the mean colour of its vertices.
TexturedMesh make_atlas(ThreadPool& threads, const Mesh& mesh, std::span<const Photo> photos,
                        std::vector<TexturePatch> patches);

}  // namespace saccade::detail
