// The demo's jobs on images. Each reads what the one before it wrote, as a user's commands would.
#pragma once

#include <filesystem>

#include "bench/image_pair.hpp"
#include "common/command.hpp"

namespace saccade::cli {

struct Demo {
  const Device& device;
  std::filesystem::path folder;
  ImagePair views;
};

/// Enough for the median to be a run that sets nothing up.
inline constexpr int kRepeat = 9;

/// Puts the demo's short form in place of a subcommand's summary.
Report summarise(Report report, std::string_view job, const std::string& result,
                 std::string_view files);

Report show_features(const Demo& demo);
Report show_surf(const Demo& demo);
Report show_sift(const Demo& demo);
Report show_match(const Demo& demo);
Report show_homography(const Demo& demo);
Report show_register(const Demo& demo);
Report show_stitch(const Demo& demo);
Report show_track(const Demo& demo);
Report show_pose(const Demo& demo);
Report show_stabilize(const Demo& demo);
Report show_stereo(const Demo& demo);
Report show_odometry(const Demo& demo);
Report show_flow(const Demo& demo);
Report show_loop(const Demo& demo);
Report show_people(const Demo& demo);

}  // namespace saccade::cli
