// The uses of PNG that the public functions do not cover.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "platform/file.hpp"
#include "saccade/image.hpp"

namespace saccade::detail {

/// The bytes of the file that write_png() would write.
std::string encode_png(const Image<Rgb>& image);

using DeepRgb = std::array<std::uint16_t, 3>;

void write_deep_png(const std::filesystem::path& path, const Image<DeepRgb>& image);

class PngReader;

/// A 16-bit grey PNG whose header has been read and checked against the limits.
class DepthPng {
 public:
  /// The path is for errors.
  DepthPng(const std::filesystem::path& path, File file);
  DepthPng(const DepthPng&) = delete;
  DepthPng& operator=(const DepthPng&) = delete;
  ~DepthPng();

  [[nodiscard]] int width() const;
  [[nodiscard]] int height() const;

  /// Fills width() * height() pixels. Call it once.
  void decode(std::uint16_t* pixels);

 private:
  std::unique_ptr<PngReader> reader_;
};

}  // namespace saccade::detail
