// What the reader of a stereo rig shares with that of one camera.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "io/text/document.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {

/// Without case or punctuation, "camera_matrix" and "cameraMatrix" are one name.
std::string plain(std::string_view key);

/// Throws BadFile unless they are all numbers. A null entry has none.
std::vector<double> numbers_of(const std::filesystem::path& path, const DocumentEntry* entry);

/// The objects that have a camera: the outermost or the depth's first, and then in the file's
/// order.
std::vector<std::string> find_cameras(const Document& document);

/// The camera of one of those objects.
CameraFile read_camera_of(const std::filesystem::path& path, const Document& document,
                          const std::string& object);

}  // namespace saccade::detail
