// Matches and features in CSV files.
#pragma once

#include <filesystem>
#include <vector>

#include "saccade/features.hpp"
#include "saccade/homography.hpp"

namespace saccade::detail {

struct PointMatches {
  std::vector<Correspondence<double>> points;
  std::vector<float> distances;  ///< Empty, or one for each pair of points.
};

/// Reads rows of x1, y1, x2, y2 and any column headed "distance", as docs/formats.md describes.
PointMatches read_matches(const std::filesystem::path& path);

/// Writes x1,y1,x2,y2,distance under a header, with a float's digits. Distances are needed.
void write_matches(const std::filesystem::path& path, const PointMatches& matches);

/// Writes a row for each keypoint, with its descriptor's bytes in hex, or its floats with spaces.
void write_features(const std::filesystem::path& path, const Features& features);

}  // namespace saccade::detail
