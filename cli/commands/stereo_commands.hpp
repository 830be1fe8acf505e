// The stereo subcommands as functions, which the demo calls too.
#pragma once

#include <filesystem>
#include <optional>

#include "common/command.hpp"
#include "saccade/odometry_run.hpp"
#include "saccade/stereo.hpp"

namespace saccade::cli {

struct StereoRequest {
  std::filesystem::path left;
  std::filesystem::path right;
  std::filesystem::path output;
  std::filesystem::path picture;
  std::filesystem::path truth;
  std::filesystem::path depth;
  std::filesystem::path confidence;
  std::optional<StereoRig> rig;
  StereoOptions options;
  int repeat = 1;
};
Report match_stereo(const Device& device, const StereoRequest& request);

/// Of the pixels with a true value, "wrong_share" are over 2 pixels off, and "bad_share" are that
/// or holes. "median_error" is in pixels. Neither image has padding.
Json score_disparity(const ImageView<float>& disparity, const Image<float>& truth);

struct OdometryRequest {
  std::filesystem::path recording;
  std::filesystem::path plot;
  OdometryRunOptions options;
};
Report follow_rig(const Device& device, const OdometryRequest& request);

}  // namespace saccade::cli
