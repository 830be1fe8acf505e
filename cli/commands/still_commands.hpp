// The subcommands on images, matches and videos as functions, which the demo calls too. An empty
// path leaves that file out.
#pragma once

#include <filesystem>

#include "commands/detector.hpp"
#include "common/command.hpp"
#include "saccade/homography.hpp"
#include "saccade/matching.hpp"
#include "saccade/pose.hpp"
#include "saccade/registration.hpp"
#include "saccade/stabilize.hpp"
#include "saccade/stitching.hpp"
#include "saccade/tracks.hpp"

namespace saccade::cli {

struct FeaturesRequest {
  std::filesystem::path image;
  std::filesystem::path mask;
  std::filesystem::path output;
  std::filesystem::path picture;
  DetectorOptions detector;
  int repeat = 1;
};

Report find_features(const Device& device, const FeaturesRequest& request);

struct MatchRequest {
  std::filesystem::path a;
  std::filesystem::path b;
  std::filesystem::path output;
  std::filesystem::path picture;
  // The library's defaults are OpenCV's. These suit the fitting that usually follows.
  DetectorOptions detector{.orb = {.max_features = 2000}};
  MatcherOptions matcher{.ratio = 0.8F};
  int repeat = 1;
};

Report match_images(const Device& device, const MatchRequest& request);

struct HomographyRequest {
  std::filesystem::path matches;
  HomographyOptions options;
  int repeat = 1;
};

Report fit_matches(const Device& device, const HomographyRequest& request);

struct RegisterRequest {
  std::filesystem::path a;
  std::filesystem::path b;
  std::filesystem::path warped;
  std::filesystem::path picture;
  std::filesystem::path mask_a;
  std::filesystem::path mask_b;
  std::filesystem::path guess;
  Sampling sampling = Sampling::bilinear;
  RegistrationOptions options;
  int repeat = 1;
};

Report register_images(const Device& device, const RegisterRequest& request);

struct StitchRequest {
  std::vector<std::string> images;
  std::filesystem::path output;
  StitchOptions options;
  int repeat = 1;
};

Report stitch_images(const Device& device, const StitchRequest& request);

struct TrackRequest {
  std::filesystem::path a;
  std::filesystem::path b;  ///< Without it, A is a video or a folder of frames.
  std::filesystem::path output;
  std::filesystem::path picture;
  std::filesystem::path points;
  std::filesystem::path mask;
  PointTrackerOptions options;
  int repeat = 1;
};
Report track_points(const Device& device, const TrackRequest& request);

struct PoseRequest {
  std::filesystem::path a;
  std::filesystem::path b;  ///< Without it, A is a table of matches or of sightings.
  std::optional<Camera> camera;
  std::optional<Camera> camera_b;
  std::optional<Distortion> distortion;
  bool wants_fundamental = false;
  std::filesystem::path output;
  PoseOptions options;
  int repeat = 1;
};
Report find_pose(const Device& device, const PoseRequest& request);

struct StabilizeRequest {
  std::filesystem::path video;
  std::filesystem::path output;
  StabilizeOptions options;
};
Report stabilize_video(const Device& device, const StabilizeRequest& request);

}  // namespace saccade::cli
