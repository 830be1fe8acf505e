// The kinds of number in which files keep their samples.
#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string_view>

#include "io/images/stored_image.hpp"

namespace saccade::detail {

struct SampleType {
  enum class Kind { unsigned_integer, signed_integer, floating_point };

  Kind kind = Kind::unsigned_integer;
  int bytes = 1;  ///< It is 1, 2, 4 or 8, and not 1 for floating point.
  bool is_big_endian = false;

  /// The size of such a sample in a StoredImage, where all but the usual integers are floats.
  [[nodiscard]] int stored_bytes() const {
    return kind == Kind::unsigned_integer && bytes <= 2 ? bytes : static_cast<int>(sizeof(float));
  }
  /// Turns the sample at `from` into a StoredImage's at `to`.
  void convert(const std::uint8_t* from, std::uint8_t* to) const;
};

/// An array of samples with no compression. The steps are in bytes, and may be negative.
struct SampleArray {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  int channels = 1;  ///< It is 1 or 3; an alpha channel is stepped over.
  SampleType type;
  std::int64_t first = 0;  ///< It is the offset of the top left pixel's first channel.
  std::int64_t row_step = 0;
  std::int64_t column_step = 0;
  std::int64_t channel_step = 0;

  /// Sets the steps for rows of pixels that have this many samples each.
  void interleave(int samples_per_pixel);
};

/// Throws BadFile if the array reaches outside `bytes`.
StoredImage read_samples(const std::filesystem::path& path, std::string_view bytes,
                         const SampleArray& array);

}  // namespace saccade::detail
