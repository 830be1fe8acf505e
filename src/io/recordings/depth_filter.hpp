// Drops the readings that a mask or the sensor's own confidence rules out.
#pragma once

#include <cstdint>
#include <filesystem>

#include "io/recordings/layouts/layout.hpp"

namespace saccade::detail {

/// ARKit's levels are 0, 1 and this.
inline constexpr int kHighConfidence = 2;

/// Many threads may use it at once.
class DepthFilter {
 public:
  DepthFilter() = default;
  /// Throws BadFile for masks that do not fit the frames. It adds to the recording's warnings.
  DepthFilter(const SequenceOptions& options, Recording& recording, FrameSize size);

  /// Zeroes the readings of one frame. Throws BadFile if its mask or confidence map is unusable.
  template <class Reading>
  void apply(const FrameFile& frame, Reading* depth) const;

 private:
  [[nodiscard]] Image<std::uint8_t> read_fitting_mask(const std::filesystem::path& path) const;
  [[nodiscard]] Image<std::uint8_t> read_confidence(const FrameFile& frame) const;

  FrameSize size_;
  Image<std::uint8_t> mask_;  // It is set if one mask serves all frames.
  Paths masks_;               // Otherwise there may be one for each frame of the whole recording.
  std::filesystem::path confidence_;
  int min_confidence_ = 0;
};

}  // namespace saccade::detail
