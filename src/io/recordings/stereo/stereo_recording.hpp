// A recording of two cameras. As a Sequence, its depth is matched as it is read, and is the
// rectified left camera's.
#pragma once

#include "io/recordings/open_recording.hpp"
#include "io/recordings/stereo/stereo_source.hpp"

namespace saccade::detail {

class StereoRecording final : public OpenRecording {
 public:
  /// It is null if the path has no stereo recording.
  static std::shared_ptr<StereoRecording> try_to_open(const std::filesystem::path& path,
                                                      const SequenceOptions& options);
  /// It throws BadFile then.
  static std::shared_ptr<StereoRecording> open(const std::filesystem::path& path,
                                               const SequenceOptions& options);

  StereoRecording(const std::filesystem::path& path, StereoSource source,
                  const SequenceOptions& given);

  [[nodiscard]] const StereoRig& rig() const { return rig_; }
  [[nodiscard]] const StereoRig& rectified_rig() const { return rectified_; }

  /// Its frames have no depth. pair_of() gives their images, as they were taken.
  [[nodiscard]] std::shared_ptr<FramePass> begin_pairs(bool with_color = false) const;
  [[nodiscard]] StereoPair pair_of(const SequenceFrame& frame) const;

  /// On CUDA, the frames of later passes then have their depth in the GPU's memory.
  void keep_depth_on_device() { keeps_depth_on_device_ = !options.mask; }

  std::shared_ptr<FramePass> begin() override;
  [[nodiscard]] std::optional<SequenceColor> color() const override;
  /// It runs StereoOdometry over the frames, as the poses are asked for.
  [[nodiscard]] PoseBatches odometry() const override;

 private:
  class DepthPass;

  [[nodiscard]] SequenceFrame decode(std::size_t position, const FrameBuffer& buffer,
                                     bool with_color) const;
  [[nodiscard]] std::size_t image_bytes() const;

  StereoSource source_;
  StereoRig rig_;
  StereoRig rectified_;
  bool keeps_depth_on_device_ = false;
};

}  // namespace saccade::detail
