#include "scan/frame_replay.hpp"

#include <libdeflate.h>

#include <memory>
#include <new>
#include <span>

namespace saccade::detail {
namespace {

// This many frames are compressed at once, behind the tracker. The lag is fixed, so that
// memory_held() does not depend on timing.
constexpr std::size_t kFramesInFlight = 4;

template <class Pixel>
std::span<std::uint8_t> bytes_of(Image<Pixel>& image) {
  return {reinterpret_cast<std::uint8_t*>(image.data()), image.size() * sizeof(Pixel)};
}

/// Each byte is stored as its difference from the last pixel's, as by PNG's Sub filter.
std::vector<std::uint8_t> pack(const void* pixels, std::size_t count, std::size_t pixel_bytes) {
  const auto* bytes = static_cast<const std::uint8_t*>(pixels);
  std::vector<std::uint8_t> filtered(bytes, bytes + count * pixel_bytes);
  for (std::size_t at = pixel_bytes; at < filtered.size(); ++at)
    filtered[at] -= bytes[at - pixel_bytes];
  const std::unique_ptr<libdeflate_compressor, decltype(&libdeflate_free_compressor)> compressor(
      libdeflate_alloc_compressor(1), libdeflate_free_compressor);
  if (!compressor) throw std::bad_alloc();
  std::vector<std::uint8_t> packed(
      libdeflate_deflate_compress_bound(compressor.get(), filtered.size()));
  const std::size_t size = libdeflate_deflate_compress(
      compressor.get(), filtered.data(), filtered.size(), packed.data(), packed.size());
  return {packed.data(), packed.data() + size};
}

template <class Pixel>
Image<Pixel> unpack(std::span<const std::uint8_t> packed, int width, int height) {
  Image<Pixel> image(width, height);
  const std::span<std::uint8_t> bytes = bytes_of(image);
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  libdeflate_deflate_decompress(inflater.get(), packed.data(), packed.size(), bytes.data(),
                                bytes.size(), nullptr);
  for (std::size_t at = sizeof(Pixel); at < bytes.size(); ++at)
    bytes[at] += bytes[at - sizeof(Pixel)];
  return image;
}

}  // namespace

// A pipe's images have no padding, and its depth is 16-bit.
void FrameReplay::keep(const SequenceFrame& frame) {
  if (sequence_.size() > 0 || has_given_up_) return;
  if (frames_.size() >= kFramesInFlight) {
    const Packed& done = frames_[frames_.size() - kFramesInFlight].get();
    bytes_ += sizeof(Packed) + done.depth.size() + done.color.size();
  }
  frames_.emplace_back(std::async(std::launch::async, [copy = frame]() mutable {
    // The future keeps this function, which must not keep the pixels.
    const SequenceFrame own = std::move(copy);
    const auto depth_pixels = static_cast<std::size_t>(own.depth.width()) * own.depth.height();
    Packed packed{pack(own.depth.data(), depth_pixels, sizeof(std::uint16_t)), {}, own.color};
    if (own.color_image)
      packed.color = pack(own.color_image->data(), own.color_image->size(), sizeof(Rgb));
    packed.color_setting.pixels.data = nullptr;
    return packed;
  }));
}

void FrameReplay::give_up() {
  frames_.clear();
  bytes_ = 0;
  has_given_up_ = true;
}

void FrameReplay::for_each(const std::function<bool(const Frame&)>& visit) const {
  if (sequence_.size() > 0) {
    for (const SequenceFrame& frame : sequence_) {
      if (!visit(frame)) return;
    }
  }
  for (const std::shared_future<Packed>& future : frames_) {
    const Packed& packed = future.get();
    const auto depth = unpack<std::uint16_t>(packed.depth, camera().width, camera().height);
    Frame frame{DepthView(depth.view(), sequence_.depth_scale())};
    Image<Rgb> color;
    if (!packed.color.empty()) {
      frame.color = packed.color_setting;
      color = unpack<Rgb>(packed.color, frame.color.pixels.width, frame.color.pixels.height);
      frame.color.pixels = color.view();
    }
    if (!visit(frame)) return;
  }
}

}  // namespace saccade::detail
