// Brings a texture's photos into line with each other (after Zhou and Koltun 2014).
#pragma once

#include <span>

#include "model/visibility.hpp"

namespace saccade::detail {

/// Alternates between the mean colour of points on the mesh, and each photo's pose, focal length
/// and gain against that mean. `qualities` are each photo's, from rate_triangles().
void align_photos(ThreadPool& threads, const Mesh& mesh,
                  std::span<const std::vector<Quality>> qualities, std::span<Photo> photos);

}  // namespace saccade::detail
