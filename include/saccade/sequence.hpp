// Recordings: folders in the common layouts, ROS bags, SLAMBench's .raw files, and frames from a
// pipe.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/frame.hpp"
#include "saccade/geometry.hpp"
#include "saccade/image.hpp"
#include "saccade/stereo.hpp"
#include "saccade/trajectory.hpp"

// Nothing here needs it, but programs written for version 0.1 reach Slam this way.
#ifndef SACCADE_NO_TRANSITIVE_INCLUDES
#include "saccade/slam.hpp"
#endif

namespace saccade {

/// Selects some of a recording's frames, which are counted from 0. It must select at least one.
struct FrameRange {
  /// The index of the first frame to read. It must be below `end` and the recording's length.
  std::size_t first = 0;
  /// Reading stops before the frame with this index, or at the recording's end if that is sooner.
  std::size_t end = std::numeric_limits<std::size_t>::max();
  /// Read every Nth frame; N >= 1. A larger step is faster, but leaves more motion between frames.
  std::size_t step = 1;
};

struct SequenceOptions {
  /// Replaces the intrinsics that the layout implies. Its width and height must be the frames', or
  /// both 0 to take the first frame's. Bare pixels in a pipe need the real size.
  std::optional<Camera> camera = std::nullopt;
  /// The stored depth units in a metre, above 0: 1000 for millimetres. It replaces the layout's,
  /// such as TUM's 5000. Float depth is in metres by default. A wrong one scales the whole scene.
  std::optional<float> depth_scale = std::nullopt;
  /// Selects the frames to read. By default all are read.
  FrameRange frames = {};
  /// The number of decoding threads, from 1 to 1,024; 0 means one for each core, but at most 16.
  /// More decode faster and hold more memory, since each works up to two frames ahead.
  int threads = 0;
  /// If given, frames are decoded into this device's pinned memory, which saves a copy.
  std::optional<Device> device = std::nullopt;
  /// Whether frames come with their colour, which takes longer to decode. Without it, no colour
  /// file is listed or opened.
  bool color = false;
  /// If given, this is called ten times a second while a pipe is silent. Returning true ends the
  /// sequence, as closing the pipe does.
  std::function<bool()> stop_waiting = nullptr;
  /// Replaces the camera's distortion coefficients, and keeps its other intrinsics.
  std::optional<Distortion> distortion = std::nullopt;
  /// Depth is dropped wherever this image is black, so that it is neither tracked nor fused. It
  /// must have the depth's size. A folder holds a mask for each frame, in the order of their
  /// numbers.
  std::optional<std::filesystem::path> mask = std::nullopt;
  /// Where a recording has ARKit's confidence maps, readings under this level are dropped: 2 keeps
  /// only the high ones, 1 also the medium ones, and 0 all. Lower levels add false surfaces.
  int min_confidence = 2;
  /// A bag's topics of depth and of colour. Each is needed only where the bag has several.
  std::string depth_topic{};
  std::string color_topic{};
  /// Replaces a stereo recording's calibration. Its cameras' sizes must be the images', or 0.
  std::optional<StereoRig> rig = std::nullopt;
  /// A stereo recording's depth is matched as it is read, with this StereoOptions::max_disparity.
  int max_disparity = StereoOptions{}.max_disparity;
  /// A bag's two cameras. They are needed only where it has depth too, or several pairs.
  std::string left_topic{};
  std::string right_topic{};
};

/// How a recording's colour images relate to its depth frames.
struct SequenceColor {
  /// The colour camera's intrinsics, at the colour images' own size.
  Camera camera;
  /// The rigid motion from the depth camera's frame to the colour camera's, in metres.
  Pose color_from_depth;
  /// Whether colour and depth share one viewpoint, so that the intrinsics pair their pixels at any
  /// distance. If not, `camera` and `color_from_depth` may be only nominal.
  bool registered = false;
  /// How many of the selected frames have no colour; for a pipe or a bag, how many of those read so
  /// far.
  std::size_t frames_without = 0;
};

/// A decoded frame. It and its copies keep the pixels alive, even after the sequence is gone.
struct SequenceFrame : Frame {
  /// The time in seconds, or the frame's number where a recording has no clock.
  double timestamp = 0;
  /// The frame's index in the whole recording, as FrameRange counts.
  std::size_t index = 0;
  /// The file that the depth was read from.
  std::filesystem::path path;
  /// This owns the pixels that `depth` views.
  std::shared_ptr<const void> storage;
  /// The image that `color` shows, which keeps that view valid. It is null without
  /// SequenceOptions::color, or if the frame has no colour.
  std::shared_ptr<const Image<Rgb>> color_image;
  /// The file that `color_image` was read from. It is empty if there is no such image.
  std::filesystem::path color_path;
  /// Why the frame has no colour, if its file could not be read. Otherwise it is empty.
  std::string color_fault;
  /// The time as the recording has it, if that is not in seconds or is finer than a microsecond.
  /// Otherwise it is empty.
  std::string timestamp_text{};
};

namespace detail {
class FramePass;
class OpenRecording;
}  // namespace detail

/// A range of frames, decoded ahead on other threads.
///
/// Call open_sequence(), give camera() to the job that takes the frames, and iterate. Each begin()
/// starts a pass of its own from the first selected frame, except that a pipe is read on demand and
/// only once. The other members may be called at any time, but read warnings() again after a pipe
/// has ended.
class Sequence {
 public:
  class Iterator {
   public:
    using value_type = SequenceFrame;
    using difference_type = std::ptrdiff_t;

    /// Waits for the frame, and throws BadFile or LimitExceeded if it cannot be read. The
    /// iterator can still step past it.
    const SequenceFrame& operator*() const;
    const SequenceFrame* operator->() const { return &**this; }
    Iterator& operator++();
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const;

   private:
    friend class Sequence;
    std::shared_ptr<detail::FramePass> pass_;
  };

  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  /// The number of selected frames: at least 1, but 0 for a pipe, whose length is not known.
  [[nodiscard]] std::size_t size() const;
  /// The selected frames' timestamps, as in SequenceFrame. A pipe gives none, and a bag reads
  /// them from all its frames.
  [[nodiscard]] std::vector<double> timestamps() const;

  /// "tum", "7-scenes", "icl-nuim", "icl-nuim-native", "scannet", "replica", "stray", "open3d",
  /// "folder", "slambench-raw", "mcap", "ros1-bag", "ros2-db3" or "pipe". A stereo
  /// folder is "kitti", "kitti-raw", "euroc" or "stereo-folder".
  [[nodiscard]] std::string_view layout() const;
  /// The depth camera's intrinsics, at the frames' size. A stereo rig's is its left, rectified.
  [[nodiscard]] const Camera& camera() const;
  /// The stored depth units in a metre.
  [[nodiscard]] float depth_scale() const;

  /// Sentences for the user about what is doubtful, such as a camera that does not suit the frames,
  /// and what is skipped. A pipe may add to them as it is read.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// Reads the recording's reference poses; empty if it has none. A pose that the recording
  /// marks as lost is there, but not finite.
  [[nodiscard]] Trajectory ground_truth() const;

  /// Reads the poses that the recording's device estimated; empty if it has none. For a stereo
  /// recording, it runs StereoOdometry.
  [[nodiscard]] Trajectory odometry() const;

  /// As read_trajectory(), but for this recording: poses that have no timestamps take those of
  /// their frames, and ICL-NUIM's, whose y axis points up, are mirrored to suit camera(). For a
  /// bag, the path may also be one of its topics.
  [[nodiscard]] Trajectory read_poses(const std::filesystem::path& path) const;

  /// Describes the colour camera, for which it lists the colour images and reads the first. It
  /// gives nothing if no selected frame has colour.
  [[nodiscard]] std::optional<SequenceColor> color() const;

 private:
  friend class detail::OpenRecording;
  friend Sequence open_sequence(const std::filesystem::path&, const SequenceOptions&);
  explicit Sequence(std::shared_ptr<detail::OpenRecording> recording);
  std::shared_ptr<detail::OpenRecording> recording_;
};

/// Recognises the layout of a folder or a file, and reads its list of frames and the first one's
/// size. For a FIFO, or "-" for standard input, it waits for the first frame.
Sequence open_sequence(const std::filesystem::path& path, const SequenceOptions& options = {});

}  // namespace saccade
