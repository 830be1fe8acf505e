// A recording whose frames can be read in any order, and so on many threads.
#pragma once

#include "io/recordings/open_recording.hpp"

namespace saccade::detail {

/// A frame's `position` is its place in `selected`.
class IndexedRecording : public OpenRecording {
 public:
  std::shared_ptr<FramePass> begin() final;

 protected:
  struct TimedColor {
    Image<Rgb> image;
    std::filesystem::path path;
    std::optional<double> timestamp;  ///< It is set if colour has a clock of its own.
  };

  /// Sets the depth scale and the camera, once the first frame's format is known.
  void adopt_format(const std::filesystem::path& recording, const std::filesystem::path& frame,
                    const DepthShape& shape);

  /// Fills the pixels, which are floats if the recording's depth is, and says what it read.
  virtual FrameFile read_depth(std::size_t position, void* pixels) const = 0;
  /// It is called only if there is a color_setting.
  [[nodiscard]] virtual std::optional<TimedColor> read_color(std::size_t position) const = 0;

  std::optional<SequenceColor> color_setting;  ///< It is set if colour is asked for and is there.
  /// Whether that is right to about a pixel, though the two cameras are in different places.
  bool color_is_calibrated = false;

 private:
  [[nodiscard]] SequenceFrame decode(std::size_t position, const FrameBuffer& buffer) const;
  [[nodiscard]] float color_delay(std::size_t position, double taken) const;

  [[nodiscard]] bool pins_color() const;
  /// In a frame's buffer, the colour follows the depth, at the next cache line.
  [[nodiscard]] std::size_t color_offset() const;
  [[nodiscard]] std::size_t pinned_color_bytes() const;
  /// Copies the colour to pinned memory, which spares the tracking thread from doing so.
  void pin_color(SequenceFrame& frame, const FrameBuffer& buffer) const;
};

}  // namespace saccade::detail
