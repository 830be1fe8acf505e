// Chooses among a bag's topics: the depth, its colour, their cameras and the odometry.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/bags/image_messages.hpp"
#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// A topic of images, and what its first message shows.
struct ImageTopic {
  const Topic* topic = nullptr;
  ImageKind kind = ImageKind::unknown;
  std::string frame;

  /// It goes by the topic's name, as ROS does.
  [[nodiscard]] bool is_rectified() const;
};

struct BagWithoutDepth : BadFile {
  using BadFile::BadFile;
};

/// Each choice takes the topic that is named. With no name it takes the only one that fits, and
/// throws InvalidArgument, listing them, if there are several.
class BagTopics {
 public:
  explicit BagTopics(const Bag& bag) : bag_(bag) {}

  [[nodiscard]] ImageTopic choose_depth(const std::string& name) const;
  [[nodiscard]] std::optional<ImageTopic> choose_color(const std::string& name,
                                                       const ImageTopic& depth) const;

  /// The left and the right camera's, if the bag has such a pair.
  [[nodiscard]] std::optional<std::array<ImageTopic, 2>> choose_stereo(
      const std::string& left, const std::string& right) const;

  [[nodiscard]] std::optional<CameraInfo> info_of(const ImageTopic& images) const;
  /// The images' camera, from their CameraInfo, if they have one that was calibrated.
  [[nodiscard]] std::optional<ImpliedCamera> camera_of(const ImageTopic& images,
                                                       FrameSize size) const;

  /// RealSense's own recordings keep these two in topics beside their images.
  [[nodiscard]] std::optional<float> realsense_depth_scale(const ImageTopic& depth) const;
  [[nodiscard]] std::optional<Pose> realsense_extrinsics(const ImageTopic& to,
                                                         const ImageTopic& from) const;

  /// The topics of sensors and of poses, other than those that are used, and the same images in
  /// another transport. Without `with_color`, no colour was asked for, and none is listed.
  [[nodiscard]] std::vector<std::string> unused(const std::vector<const Topic*>& used,
                                                bool with_color) const;

 private:
  [[nodiscard]] ImageTopic describe(const Topic& topic) const;
  [[nodiscard]] ImageTopic named(const std::string& name, std::string_view flag) const;
  [[nodiscard]] std::vector<ImageTopic> images_of(ImageKind kind) const;
  [[nodiscard]] const Topic* find_camera_info(const ImageTopic& images) const;

  const Bag& bag_;
};

}  // namespace saccade::detail
