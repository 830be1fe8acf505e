// Where a stereo recording's images and its rig come from: a folder, or a bag.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "io/recordings/layouts/layout.hpp"
#include "saccade/io.hpp"

namespace saccade::detail {

struct StereoSource {
  /// Its frames are the left images that have a right one.
  Recording recording;
  /// Takes the images' size. It gives nothing if the recording has no calibration.
  std::function<std::optional<StereoRig>(FrameSize)> read_rig;
  /// These take a frame's index. Many threads may call them at once.
  std::function<GreyPair(std::size_t)> read_pair;
  std::function<Image<Rgb>(std::size_t)> read_left_color;
};

/// Each gives nothing if there is no such recording at the path.
std::optional<StereoSource> read_stereo_folder(const std::filesystem::path& given);
std::optional<StereoSource> read_stereo_bag(const std::filesystem::path& path,
                                            const SequenceOptions& options);

/// Pairs the two cameras' frames by their times, and warns of those that are left over or apart.
/// Returns each pair's two indices. Throws BadFile if there are none.
std::vector<std::array<std::size_t, 2>> pair_stereo_frames(const std::filesystem::path& recording,
                                                           const std::vector<double>& left,
                                                           const std::vector<double>& right,
                                                           std::vector<std::string>& warnings);

}  // namespace saccade::detail
