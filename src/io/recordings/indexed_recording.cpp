#include "io/recordings/indexed_recording.hpp"

#include <algorithm>
#include <utility>

#include "io/recordings/frame_queue.hpp"
#include "platform/file.hpp"

namespace saccade::detail {

std::shared_ptr<FramePass> IndexedRecording::begin() {
  return std::make_shared<FrameQueue>(
      FrameQueue::Source{
          .frame_count = selected.size(),
          .frame_pixels = color_offset() + (pins_color() ? (pinned_color_bytes() + 1) / 2 : 0),
          .device = options.device,
          .decode = [this, alive = shared_from_this()](
                        std::size_t position,
                        const FrameBuffer& buffer) { return decode(position, buffer); }},
      decoding_threads(options.threads));
}

void IndexedRecording::adopt_format(const std::filesystem::path& recording,
                                    const std::filesystem::path& frame, const DepthShape& shape) {
  has_float_depth = shape.is_float;
  whole.depth_scale = options.depth_scale.value_or(has_float_depth ? 1 : whole.depth_scale);
  choose_camera(recording, frame, shape.size);
}

SequenceFrame IndexedRecording::decode(std::size_t position, const FrameBuffer& buffer) const {
  SequenceFrame frame = make_frame(read_depth(position, buffer.get()), buffer);
  if (!color_setting) return frame;
  try {
    if (std::optional<TimedColor> color = read_color(position)) {
      add_color(frame, std::move(color->image), color->path, *color_setting);
      frame.color.registered |= color_is_calibrated;
      if (color->timestamp) frame.color.delay = color_delay(position, *color->timestamp);
      if (pins_color()) pin_color(frame, buffer);
    }
  } catch (const Error& error) {
    frame.color_fault = error.what();
  }
  return frame;
}

float IndexedRecording::color_delay(std::size_t position, double taken) const {
  if (position == 0) return 0;
  const double time = timestamp_of(selected[position]);
  const double period = time - timestamp_of(selected[position - 1]);
  return period == 0 ? 0 : static_cast<float>(std::clamp((taken - time) / period, -1.0, 1.0));
}

bool IndexedRecording::pins_color() const {
  return color_setting && options.device && options.device->backend() != Backend::cpu;
}

std::size_t IndexedRecording::color_offset() const {
  return FrameBuffers::aligned(size_of(camera).pixels() * (has_float_depth ? 2 : 1));
}

std::size_t IndexedRecording::pinned_color_bytes() const {
  return sizeof(Rgb) * size_of(color_setting.value().camera).pixels();
}

void IndexedRecording::pin_color(SequenceFrame& frame, const FrameBuffer& buffer) const {
  const Image<Rgb>& image = *frame.color_image;
  if (frame.color.pixels.data == nullptr || sizeof(Rgb) * image.size() > pinned_color_bytes())
    return;
  auto* pinned = reinterpret_cast<Rgb*>(buffer.get() + color_offset());
  std::ranges::copy(image, pinned);
  frame.color.pixels = {pinned, image.width(), image.height()};
  // Whoever keeps the image counts on it to keep the view's pixels.
  frame.color_image = {std::make_shared<std::pair<decltype(frame.color_image), FrameBuffer>>(
                           frame.color_image, buffer),
                       &image};
}

}  // namespace saccade::detail
