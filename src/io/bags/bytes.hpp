// Bytes that keep their memory alive, and a cursor that reads little-endian fields from them.
#pragma once

// fmt 8 cannot take this header after a string_view has been formatted without it.
#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <memory>
#include <string_view>

#include "platform/file.hpp"

namespace saccade::detail {

static_assert(std::endian::native == std::endian::little, "numbers are read as they are");

struct Bytes {
  std::shared_ptr<const void> owner;
  std::string_view view;
};

/// Each read throws BadFile, naming the file and `what` the bytes are, if they end too soon.
class ByteReader {
 public:
  ByteReader(std::string_view bytes, const std::filesystem::path& file, std::string_view what)
      : rest_(bytes), file_(&file), what_(what) {}

  [[nodiscard]] std::string_view rest() const { return rest_; }

  std::string_view take(std::uint64_t count) {
    if (count > rest_.size()) {
      throw file_error(*file_, "{} is damaged: a field of {} bytes has only {}", what_, count,
                       rest_.size());
    }
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  template <class Number>
  Number read() {
    Number value{};
    std::memcpy(&value, take(sizeof(value)).data(), sizeof(value));
    return value;
  }

  /// Bytes that follow their count, as a uint32.
  std::string_view counted() { return take(read<std::uint32_t>()); }

 private:
  std::string_view rest_;
  const std::filesystem::path* file_;
  std::string_view what_;
};

}  // namespace saccade::detail
