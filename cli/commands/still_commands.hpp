// The subcommands on images and matches as functions, which the demo calls too. An empty path
// leaves that file out.
#pragma once

#include <filesystem>

#include "commands/detector.hpp"
#include "common/command.hpp"
#include "saccade/homography.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"
#include "saccade/stitching.hpp"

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

}  // namespace saccade::cli
