// The ways in which recordings are laid out on disk. To add one, write its reader in a file of its
// own, declare it here and give it a row in the table in layout.cpp.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/images/stored_image.hpp"
#include "io/text/folder_listing.hpp"
#include "io/text/trajectory_file.hpp"
#include "rgbd/conversions.hpp"
#include "saccade/sequence.hpp"

namespace saccade::detail {

struct FrameSize {
  int width = 0;
  int height = 0;

  [[nodiscard]] std::size_t pixels() const { return static_cast<std::size_t>(width) * height; }
  friend bool operator==(const FrameSize&, const FrameSize&) = default;
};

inline FrameSize size_of(const Camera& camera) { return {camera.width, camera.height}; }

inline Camera resized(const Camera& camera, FrameSize size) {
  return resized(camera, size.width, size.height);
}

/// Whether one is the other, enlarged alike in both directions.
bool have_one_shape(FrameSize first, FrameSize second);

struct DepthShape {
  FrameSize size;
  bool is_float = false;
};

DepthShape shape_of(const StoredImage& depth);

/// Copies a decoded frame as 16-bit units, or as metres if the recording's depth `is_float`. Throws
/// BadFile unless it is depth of that kind and of the camera's size.
void store_depth(const std::filesystem::path& frame, const StoredImage& image, const Camera& camera,
                 float depth_scale, bool is_float, void* pixels);

/// Throws BadFile unless a frame has the camera's size, which is the first frame's.
void check_frame_size(const std::filesystem::path& frame, FrameSize size, const Camera& camera);

struct FrameFile {
  double timestamp = 0;
  std::filesystem::path path;
  std::size_t index = 0;         ///< The place in the recording; set when frames are selected.
  std::string timestamp_text{};  ///< See SequenceFrame.
};

/// Reads depth and colour from stills, unless a layout has formats of its own.
/// Many threads use it at once.
class FrameReader {
 public:
  virtual ~FrameReader() = default;

  [[nodiscard]] virtual DepthShape depth_shape(const FrameFile& frame) const;
  /// Fills as many pixels as the camera has. It is not asked for float depth.
  virtual void read_depth(const FrameFile& frame, const Camera& camera, float depth_scale,
                          std::uint16_t* pixels) const;
  [[nodiscard]] virtual Image<Rgb> read_color(const std::filesystem::path& file,
                                              const FrameFile& frame) const;
};

/// A camera that a layout implies.
struct ImpliedCamera {
  Camera camera;  ///< Its width and height are 0 if the layout does not tell them.
  std::vector<std::string> warnings{};  ///< One says so if the camera is a guess.
  /// The lens, where the layout's own tools leave it out. Colour is tracked finely enough to need
  /// it.
  std::optional<Distortion> lens_for_color = std::nullopt;
};

/// What a folder holds. The cameras, the truth and the colour are read on demand, so that a file
/// that the caller does not need costs nothing, and a fault in it stops nothing.
struct Recording {
  using Frames = std::vector<FrameFile>;

  std::string_view layout;
  Frames frames;
  std::filesystem::path list;  ///< The file that names the frames, if any. Some may be missing.
  float depth_scale = 1000;
  std::vector<std::string> warnings;
  std::shared_ptr<const FrameReader> reader = std::make_shared<FrameReader>();

  /// Takes the size of the depth frames.
  std::function<std::optional<ImpliedCamera>(FrameSize)> read_camera = [](FrameSize) {
    return std::nullopt;
  };
  /// Takes the frames that the caller selected; it may give poses beyond them.
  std::function<PoseTable(const Frames&)> read_ground_truth = [](const Frames&) {
    return PoseTable{};
  };
  /// The times of poses that go by their row, if some rows' frames have been left out.
  std::vector<double> pose_times;
  /// It leads from the frames' camera to the one that the recording's poses are of.
  Pose posed_from_camera;
  /// It gives the poses that the device itself estimated.
  std::function<PoseTable()> read_odometry = [] { return PoseTable{}; };
  /// Whether those are used before tracking has confirmed them. They are if gravity is known.
  bool trusts_odometry = false;
  /// It is the direction against gravity in those poses' world, if that is known.
  std::optional<Vec3> odometry_up;
  /// This folder has ARKit's confidence map for each frame, under the frame's own name. It is empty
  /// if there is none.
  std::filesystem::path confidence;
  /// Takes all the frames, and gives no paths, or one for each: empty if it has no colour.
  std::function<Paths(const Frames&)> find_color = [](const Frames&) { return Paths{}; };
  /// Every colour image with its timestamp, if colour has a clock of its own.
  std::function<Frames()> time_color = [] { return Frames{}; };
  /// Takes the size of the colour images. Gives nothing if they are registered to the depth camera.
  std::function<std::optional<SequenceColor>(FrameSize)> read_color_camera = [](FrameSize) {
    return std::nullopt;
  };
};

/// Each gives nothing if the folder does not have its layout.
std::optional<Recording> read_icl_nuim(const std::filesystem::path& folder);
std::optional<Recording> read_icl_nuim_native(const std::filesystem::path& folder);
std::optional<Recording> read_tum(const std::filesystem::path& folder);
std::optional<Recording> read_seven_scenes(const std::filesystem::path& folder);
std::optional<Recording> read_scannet(const std::filesystem::path& folder);
std::optional<Recording> read_replica(const std::filesystem::path& folder);
std::optional<Recording> read_stray(const std::filesystem::path& folder);
std::optional<Recording> read_open3d(const std::filesystem::path& folder);
std::optional<Recording> read_depth_folder(const std::filesystem::path& folder);

Recording read_slambench_raw(const std::filesystem::path& path);

/// Reads a file, or a folder by the first layout that fits, if any does.
std::optional<Recording> read_recording(const std::filesystem::path& path);

/// That file may lie beside the frames in any layout.
PoseTable read_groundtruth_txt(const std::filesystem::path& folder);

}  // namespace saccade::detail
