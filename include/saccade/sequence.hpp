// Recordings on disk: TUM RGB-D, 7-Scenes and plain folders of depth images.
#pragma once

#include <cstddef>
#include <filesystem>
#include <iterator>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "saccade/device.hpp"
#include "saccade/geometry.hpp"
#include "saccade/slam.hpp"
#include "saccade/trajectory.hpp"

namespace saccade {

/// Every `step`-th frame from `first` up to but not including `end`, counted from 0.
struct FrameRange {
  std::size_t first = 0;
  std::size_t end = std::numeric_limits<std::size_t>::max();
  std::size_t step = 1;
};

struct SequenceOptions {
  /// Replaces the camera that the layout implies. With a width and height of 0 it takes the
  /// first frame's size.
  std::optional<Camera> camera = std::nullopt;
  /// Stored units in a metre. Replaces the layout's: 5000 for TUM, and otherwise 1000.
  std::optional<float> depth_scale = std::nullopt;
  FrameRange frames = {};
  /// Decoding threads, up to 1024; 0 means one for each core, but at most 16. Each works up to
  /// two frames ahead.
  int threads = 0;
  /// If given, frames are decoded into this device's pinned memory, which saves a copy.
  std::optional<Device> device = std::nullopt;
};

/// A decoded frame. It and its copies keep the pixels alive, even after the sequence is gone.
struct SequenceFrame : Frame {
  double timestamp = 0;   ///< In seconds; the frame's number where a recording has no clock.
  std::size_t index = 0;  ///< The place in the whole recording, as FrameRange counts.
  std::filesystem::path path;
  std::shared_ptr<const void> storage;  ///< The owner of the pixels that `depth` views.
};

namespace detail {
class FrameQueue;
struct OpenRecording;
}  // namespace detail

/// A range of frames, decoded ahead on other threads. Each begin() starts a pass of its own.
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
    std::shared_ptr<detail::FrameQueue> queue_;
  };

  [[nodiscard]] Iterator begin() const;
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  /// How many frames the range selects; at least 1.
  [[nodiscard]] std::size_t size() const;
  /// The selected frames' timestamps.
  [[nodiscard]] std::vector<double> timestamps() const;

  /// "tum", "7-scenes" or "folder".
  [[nodiscard]] std::string_view layout() const;
  [[nodiscard]] const Camera& camera() const;
  [[nodiscard]] float depth_scale() const;

  /// Sentences for the user about what is doubtful, such as a camera that does not suit the frames.
  [[nodiscard]] const std::vector<std::string>& warnings() const;

  /// Reads the recording's reference poses; empty if it has none. A pose that the recording
  /// marks as lost is there, but not finite.
  [[nodiscard]] Trajectory ground_truth() const;

 private:
  friend Sequence open_sequence(const std::filesystem::path&, const SequenceOptions&);
  explicit Sequence(std::shared_ptr<const detail::OpenRecording> recording);
  std::shared_ptr<const detail::OpenRecording> recording_;
};

/// Recognises the folder's layout, and reads its list of frames and the first one's size.
Sequence open_sequence(const std::filesystem::path& folder, const SequenceOptions& options = {});

}  // namespace saccade
