// The use of PLY that the public functions do not cover.
#pragma once

#include <array>
#include <filesystem>

#include "saccade/geometry.hpp"

namespace saccade::detail {

/// As write_ply(). Unless the offset is 0, a comment says that it is to be added to each vertex.
void write_ply_with_offset(const std::filesystem::path& path, const Mesh& mesh,
                           const std::array<double, 3>& offset);

}  // namespace saccade::detail
