// What stands behind a Sequence, whether its frames are in files or in a bag, or come through a
// pipe.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/recordings/depth_filter.hpp"
#include "io/recordings/frame_buffers.hpp"
#include "io/recordings/layouts/layout.hpp"
#include "saccade/sequence.hpp"

namespace saccade::detail {

/// One pass over the selected frames. One thread at a time may use it.
class FramePass {
 public:
  virtual ~FramePass() = default;

  [[nodiscard]] virtual bool empty() = 0;
  /// Waits for the next frame, or throws what reading it threw.
  [[nodiscard]] virtual const SequenceFrame& front() = 0;
  virtual void pop() = 0;
};

/// Each call gives the next poses, in the order of their times, and none at the end.
using PoseBatches = std::function<Trajectory()>;

Trajectory gather(const PoseBatches& batches);

/// A recording with the caller's options applied.
class OpenRecording : public std::enable_shared_from_this<OpenRecording> {
 public:
  virtual ~OpenRecording() = default;

  [[nodiscard]] virtual std::shared_ptr<FramePass> begin() = 0;
  [[nodiscard]] virtual std::optional<SequenceColor> color() const = 0;

  /// A bag reads each frame's time only when it is asked for.
  [[nodiscard]] virtual double timestamp_of(const FrameFile& frame) const {
    return frame.timestamp;
  }
  [[nodiscard]] std::vector<double> timestamps_of(const std::vector<FrameFile>& frames) const;
  /// See Sequence for these two.
  [[nodiscard]] virtual PoseBatches odometry() const;
  [[nodiscard]] virtual Trajectory read_poses(const std::filesystem::path& path) const;

  static OpenRecording& of(const Sequence& sequence) { return *sequence.recording_; }

  /// The poses on the frames' clock, and for the camera's axes.
  [[nodiscard]] Trajectory adapt(PoseTable table) const;

  SequenceOptions options;
  Recording whole;  ///< With the depth scale that is in force. A pipe lists no frames.
  std::vector<FrameFile> selected;
  Camera camera;
  bool has_float_depth = false;

 protected:
  /// Sets `selected` by the options' range, or throws InvalidArgument.
  void select_frames(const std::filesystem::path& recording);
  /// Sets the camera and the filter, for frames of that size, and warns if the two disagree.
  void choose_camera(const std::filesystem::path& recording, const std::filesystem::path& frame,
                     FrameSize size);
  void set_filter(FrameSize size) { filter_ = {options, whole, size}; }
  [[nodiscard]] const DepthFilter& filter() const { return filter_; }
  /// With the layout's colour camera, or else as registered to depth if it has its shape.
  [[nodiscard]] SequenceColor describe_color(FrameSize size) const;
  void warn_of_color_shape(FrameSize size);
  /// It first drops the readings that the filter rules out.
  [[nodiscard]] SequenceFrame make_frame(const FrameFile& file, const FrameBuffer& depth) const;

 private:
  DepthFilter filter_;
};

/// Throws InvalidArgument for one that is out of range.
void check_sequence_options(const SequenceOptions& options);

/// The frame with all but its pixels, which `storage` owns.
SequenceFrame describe_frame(const FrameFile& file, const FrameBuffer& storage);
void add_color(SequenceFrame& frame, Image<Rgb> image, const std::filesystem::path& path,
               const SequenceColor& setting);

std::shared_ptr<OpenRecording> open_stored_recording(const std::filesystem::path& path,
                                                     Recording recording,
                                                     const SequenceOptions& options);
std::shared_ptr<OpenRecording> open_bag_recording(const std::filesystem::path& path,
                                                  const SequenceOptions& options);

/// Whether it is "-", a FIFO or the like.
bool is_pipe(const std::filesystem::path& path);
std::shared_ptr<OpenRecording> open_piped_recording(const std::filesystem::path& path,
                                                    const SequenceOptions& options);

}  // namespace saccade::detail
