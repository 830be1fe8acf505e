// Packs a batch of grey images and masks into one GPU buffer.
#pragma once

#include <utility>

#include "imgproc/views.hpp"
#include "runtime/dialect/dialect.h"
#include "runtime/plan.hpp"

namespace saccade::detail {

/// Call record_upload() once for each plan, and load() before each run.
class GpuImages {
 public:
  static constexpr int kMaxImages = kMaxPieces / 2;

  explicit GpuImages(const Stream& stream) : bytes_(stream) {}

  void record_upload(Plan& plan) { plan.lend_pieces(bytes_, &pieces_); }

  /// Sets the images that the next runs upload, and returns where each will lie in bytes().
  std::span<const BatchImage> load(std::span<const GreyView> images,
                                   std::span<const GreyView> masks) {
    pieces_.clear();
    images_.clear();
    int end = 0;
    const auto add_piece = [&](const GreyView& view) {
      pieces_.push_back({rows_of(view), static_cast<std::size_t>(end)});
      return std::exchange(end, end + divide_up(view.width * view.height, 16) * 16);
    };
    for (std::size_t index = 0; index < images.size(); ++index) {
      const GreyView* mask = mask_of(masks, index);
      images_.push_back({images[index].width, images[index].height, add_piece(images[index]),
                         mask != nullptr ? add_piece(*mask) : kNoMask});
    }
    bytes_.grow(end);
    return images_;
  }

  /// Has the next runs upload nothing, and use the images that the last one uploaded.
  void keep() { pieces_.clear(); }

  [[nodiscard]] const Buffer<uchar>& bytes() const { return bytes_; }

 private:
  std::vector<BatchImage> images_;
  std::vector<Piece> pieces_;
  Buffer<uchar> bytes_;
};

}  // namespace saccade::detail
