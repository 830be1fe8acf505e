// Decoding a depth PNG into memory of the caller's choice.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>

namespace saccade::detail {

class PngReader;

/// A 16-bit grey PNG whose header has been read and checked against the limits.
class DepthPng {
 public:
  explicit DepthPng(const std::filesystem::path& path);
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
