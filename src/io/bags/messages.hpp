// The ROS messages that a scan needs, as ROS 1 or ROS 2 serialises them.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "io/bags/bag.hpp"
#include "saccade/geometry.hpp"

namespace saccade::detail {

struct Header {
  std::int64_t stamp = 0;  ///< It is in nanoseconds: the log time, if the publisher left it at 0.
  std::string frame;       ///< It has no slash in front.
};

/// What the same time, written in seconds, would have been read as.
double to_seconds(std::int64_t nanoseconds);
/// Seconds with nine decimals.
std::string stamp_text(std::int64_t nanoseconds);

/// An Image or a CompressedImage.
struct ImageMessage {
  std::filesystem::path name;  ///< Errors call it this.
  Header header;
  bool is_compressed = false;
  std::string encoding;  ///< A compressed one's is its whole format.
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::uint32_t step = 0;
  bool is_big_endian = false;
  Bytes data;
};

struct CameraInfo {
  Header header;
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::string model;
  std::vector<double> distortion;
  std::array<double, 9> matrix{};
  std::array<double, 9> rectification{};
  std::array<double, 12> projection{};
  std::array<std::uint32_t, 2> binning{};
  std::array<std::uint32_t, 4> region{};  ///< They are x, y, height and width.
};

/// The header's frame is the parent.
struct StampedTransform {
  Header header;
  std::string child;
  Pose parent_from_child;
};

bool is_image(const Topic& topic);
/// Whether read_transforms() takes it.
bool has_transforms(const Topic& topic);

/// It reads only the start of any message that has a header.
Header read_header(const Bag& bag, const Topic& topic, std::size_t index);
ImageMessage read_image(const Bag& bag, const Topic& topic, std::size_t index);
CameraInfo read_camera_info(const Bag& bag, const Topic& topic, std::size_t index);
/// From tf, odometry, or a pose or a transform of their own. A pose does not name its child.
std::vector<StampedTransform> read_transforms(const Bag& bag, const Topic& topic,
                                              std::size_t index);
/// A String as it is, or a Float32 as text.
std::string read_value(const Bag& bag, const Topic& topic, std::size_t index);

}  // namespace saccade::detail
