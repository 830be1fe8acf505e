// Matches, points and features in CSV files, which docs/formats.md describes.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <string>

#include "io/text/point_table.hpp"
#include "platform/output_file.hpp"
#include "saccade/io.hpp"

namespace saccade {
namespace detail {
namespace {

/// Keypoints are floats, whose digits as doubles would be noise. Other values keep all of theirs.
std::string shortest_digits(double value) {
  const auto narrow = static_cast<float>(value);
  // From ten million, some versions of fmt give a float an exponent.
  return narrow == value && std::abs(value) < 1e7 ? fmt::format("{}", narrow)
                                                  : fmt::format("{}", value);
}

}  // namespace
}  // namespace detail

PointMatches read_matches(const std::filesystem::path& path) {
  detail::PointTable table =
      detail::read_point_table(path, {"matches", {{"x1", "y1", "x2", "y2"}}, "xyxy"}).value();
  PointMatches matches{.distances = std::move(table.distances)};
  for (auto row = table.coordinates.begin(); row != table.coordinates.end(); row += 4)
    matches.points.push_back({row[0], row[1], row[2], row[3]});
  return matches;
}

std::vector<Point2> read_points(const std::filesystem::path& path) {
  const detail::PointTable table =
      detail::read_point_table(path, {"points", {{"x", "y"}}, "xy"}).value();
  std::vector<Point2> points;
  for (auto row = table.coordinates.begin(); row != table.coordinates.end(); row += 2)
    points.push_back({static_cast<float>(row[0]), static_cast<float>(row[1])});
  return points;
}

std::optional<std::vector<Sighting>> read_sightings(const std::filesystem::path& path) {
  const std::optional<detail::PointTable> table = detail::read_point_table(
      path, {"sightings", {{"u", "v", "X", "Y", "Z"}, {"x", "y", "X", "Y", "Z"}}});
  if (!table) return std::nullopt;
  std::vector<Sighting> sightings;
  for (auto row = table->coordinates.begin(); row != table->coordinates.end(); row += 5)
    sightings.push_back({row[0], row[1], {row[2], row[3], row[4]}});
  return sightings;
}

void write_matches(const std::filesystem::path& path, const PointMatches& matches) {
  const auto& [points, distances] = matches;
  const bool has_distances = distances.size() == points.size();
  if (!has_distances && !distances.empty()) {
    throw InvalidArgument(
        fmt::format("there are {} matches and {} distances; give one each, or none", points.size(),
                    distances.size()));
  }
  detail::OutputFile file(path);
  file.write(has_distances ? "x1,y1,x2,y2,distance\n" : "x1,y1,x2,y2\n");
  for (std::size_t i = 0; i < points.size(); ++i) {
    using detail::shortest_digits;
    const auto [x1, y1, x2, y2] = points[i];
    file.write(fmt::format("{},{},{},{}", shortest_digits(x1), shortest_digits(y1),
                           shortest_digits(x2), shortest_digits(y2)));
    file.write(has_distances ? fmt::format(",{}\n", distances[i]) : "\n");
  }
  file.commit();
}

void write_features(const std::filesystem::path& path, std::span<const Keypoint> keypoints,
                    const DescriptorView& descriptors) {
  if (std::ssize(keypoints) != descriptors.count) {
    throw InvalidArgument(fmt::format("there are {} keypoints and {} descriptors; give one each",
                                      keypoints.size(), descriptors.count));
  }
  const bool has_floats = descriptors.metric == Metric::l2;
  const std::size_t row_bytes = descriptors.length * (has_floats ? sizeof(float) : 1);
  const std::size_t stride = descriptors.stride_bytes != 0 ? descriptors.stride_bytes : row_bytes;
  if (!keypoints.empty() && (descriptors.data == nullptr || descriptors.length < 1 ||
                             stride < row_bytes || descriptors.memory != Memory::host)) {
    throw InvalidArgument("the descriptors cannot be read; give whole rows in host memory");
  }
  detail::OutputFile file(path);
  file.write("x,y,size,angle,response,octave,sign,descriptor\n");
  for (std::size_t i = 0; i < keypoints.size(); ++i) {
    const auto& [x, y, size, angle, response, octave, sign] = keypoints[i];
    const auto* bytes = static_cast<const std::uint8_t*>(descriptors.data) + i * stride;
    const auto* floats = reinterpret_cast<const float*>(bytes);
    file.write(fmt::format("{},{},{},{},{},{},{},", x, y, size, angle, response, octave, sign));
    file.write(has_floats ? fmt::format("{}\n", fmt::join(floats, floats + descriptors.length, " "))
                          : fmt::format("{:02x}\n", fmt::join(bytes, bytes + row_bytes, "")));
  }
  file.commit();
}

}  // namespace saccade
