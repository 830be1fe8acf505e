// Recordings: folders in the common layouts, SLAMBench's .raw files, and frames from a pipe.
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
#include "saccade/trajectory.hpp"

// Nothing here needs it, but programs written for version 0.1 reach Slam this way.
#ifndef SACCADE_NO_TRANSITIVE_INCLUDES
#include "saccade/slam.hpp"
#endif

namespace saccade {

/// Every `step`-th frame from `first` up to but not including `end`, counted from 0.
struct FrameRange {
  std::size_t first = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
  std::size_t step = 1;
};

struct SequenceOptions {
  /// Replaces the camera that the layout implies. With a width and height of 0 it takes the
  /// first frame's size. Bare frames in a pipe need both.
  std::optional<Camera> camera = std::nullopt;
  /// Stored units in a metre. Replaces the layout's, such as TUM's 5000.
  std::optional<float> depth_scale = std::nullopt;
  FrameRange frames = {};
  /// Decoding threads, up to 1024; 0 means one for each core, but at most 16. Each works up to
  /// two frames ahead.
  int threads = 0;
  /// If given, frames are decoded into this device's pinned memory, which saves a copy.
  std::optional<Device> device = std::nullopt;
  /// Whether frames come with their colour. Without it, no colour file is listed or opened.
  bool color = false;
  /// Asked ten times a second while a pipe is silent. True ends the frames, as closing it does.
  std::function<bool()> stop_waiting = nullptr;
  /// Replaces the camera's lens, and keeps the rest of it.
  std::optional<Distortion> distortion = std::nullopt;
};

/// How a recording's colour images relate to its depth frames.
struct SequenceColor {
  Camera camera;          ///< At the colour images' own size.
  Pose color_from_depth;  ///< Between the two cameras.
  /// Whether colour is seen from exactly where depth is, so that the two cameras pair the pixels
  /// whatever the distance. If not, the camera and the pose may be only nominal.
  bool registered = false;
  std::size_t frames_without = 0;  ///< Of the selected frames; for a pipe, of those read so far.
};

/// A decoded frame. It and its copies keep the pixels alive, even after the sequence is gone.
struct SequenceFrame : Frame {
  double timestamp = 0;   ///< In seconds; the frame's number where a recording has no clock.
  std::size_t index = 0;  ///< The place in the whole recording, as FrameRange counts.
  std::filesystem::path path;
  std::shared_ptr<const void> storage;  ///< The owner of the pixels that `depth` views.
  /// With SequenceOptions::color, both are set unless the frame has no colour. `color` views the
  /// image.
  std::shared_ptr<const Image<Rgb>> color_image;
  std::filesystem::path color_path;
  std::string color_fault;  ///< Why it has none, if its file could not be read.
};

namespace detail {
class FramePass;
class OpenRecording;
}  // namespace detail

/// A range of frames, decoded ahead on other threads. Each begin() starts a pass of its own, but
/// a pipe is read as it is asked for, and only once.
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

  /// How many frames the range selects: at least 1, but 0 for a pipe, which does not tell.
  [[nodiscard]] std::size_t size() const;
  /// The selected frames' timestamps; none for a pipe.
  [[nodiscard]] std::vector<double> timestamps() const;

  /// "tum", "7-scenes", "icl-nuim", "icl-nuim-native", "scannet", "replica", "open3d", "folder",
  /// "slambench-raw" or "pipe".
  [[nodiscard]] std::string_view layout() const;
  [[nodiscard]] const Camera& camera() const;
  [[nodiscard]] float depth_scale() const;

  /// Sentences for the user about what is doubtful, such as a camera that does not suit the frames,
  /// and what is skipped. A pipe may add to them as it is read.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// Reads the recording's reference poses; empty if it has none. A pose that the recording
  /// marks as lost is there, but not finite.
  [[nodiscard]] Trajectory ground_truth() const;

  /// As read_trajectory(), but for this recording: poses that have no timestamps take those of
  /// their frames, and ICL-NUIM's, whose y axis points up, are mirrored to suit camera().
  [[nodiscard]] Trajectory read_poses(const std::filesystem::path& path) const;

  /// Lists the colour images and reads the first; nothing if no selected frame has one.
  [[nodiscard]] std::optional<SequenceColor> color() const;

 private:
  friend Sequence open_sequence(const std::filesystem::path&, const SequenceOptions&);
  explicit Sequence(std::shared_ptr<detail::OpenRecording> recording);
  std::shared_ptr<detail::OpenRecording> recording_;
};

/// Recognises the layout of a folder or a file, and reads its list of frames and the first one's
/// size. For a FIFO, or "-" for standard input, it waits for the first frame.
Sequence open_sequence(const std::filesystem::path& path, const SequenceOptions& options = {});

}  // namespace saccade
