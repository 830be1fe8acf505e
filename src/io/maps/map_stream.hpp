// What every version of a saved map shares: its first bytes, and streams that keep a CRC-32.
#pragma once

#include <zlib.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <type_traits>

#include "platform/output_file.hpp"

namespace saccade::detail {

static_assert(std::endian::native == std::endian::little);

/// A file starts with these bytes, its version as a uint32, and its length as a uint64. It ends
/// with the CRC-32 of all the rest.
using MapMagic = std::array<char, 8>;
inline constexpr MapMagic kMapMagic{'\x89', 'S', 'A', 'C', 'M', 'A', 'P', '\n'};

/// Arrays are converted this many elements at a time, so that none is in memory twice.
inline constexpr std::size_t kMapChunk = 512;

/// Reads a file from its start. Every failure is a BadFile that names it.
class MapInput {
 public:
  explicit MapInput(const std::filesystem::path& path)
      : path_(path), file_(open_for_reading(path)) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    if (error) throw file_error(path, "{}", error.message());
  }

  template <class Stored>
  Stored read() {
    Stored value{};
    read_into(std::span(&value, 1));
    return value;
  }

  /// Fills `values`, each from one stored element.
  template <class Stored, class Value, class Convert>
  void read_array(std::span<Value> values, const Convert& convert) {
    std::array<Stored, kMapChunk> buffer;
    for (std::size_t first = 0; first < values.size(); first += kMapChunk) {
      const std::span<Stored> chunk(buffer.data(), std::min(kMapChunk, values.size() - first));
      read_into(chunk);
      std::transform(chunk.begin(), chunk.end(), values.data() + first, convert);
    }
  }

  /// Refuses more elements than the rest of the file can hold, so that a damaged count allocates
  /// nothing.
  void expect_room(std::uint64_t count, std::size_t bytes_each) const {
    if (count > (size_ - position_) / bytes_each) refuse("a count runs past its end");
  }

  void skip(std::uint64_t bytes) {
    std::array<char, kMapChunk> buffer;
    for (std::uint64_t done = 0; done < bytes; done += kMapChunk) {
      read_into(std::span(buffer.data(), std::min<std::uint64_t>(kMapChunk, bytes - done)));
    }
  }

  /// Reads the checksum, which must be that of all that has been read.
  void verify_checksum() {
    const std::uint32_t expected = checksum_;
    if (read<std::uint32_t>() != expected) refuse("its checksum is wrong");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw file_error(path_, "the map is damaged: {}", cause);
  }

  [[nodiscard]] std::uint64_t size() const { return size_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  template <class Stored>
  void read_into(std::span<Stored> values) {
    static_assert(std::is_trivially_copyable_v<Stored>);
    const std::size_t bytes = values.size_bytes();
    if (std::fread(values.data(), 1, bytes, file_.get()) != bytes) refuse("it ends too soon");
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(values.data()), bytes);
    position_ += bytes;
  }

  std::filesystem::path path_;
  File file_;
  std::uint64_t size_ = 0;
  std::uint64_t position_ = 0;
  std::uint32_t checksum_ = 0;
};

/// Writes to a file. Without one it only counts the bytes, which gives the header its length.
class MapOutput {
 public:
  MapOutput() = default;
  explicit MapOutput(OutputFile& file) : file_(&file) {}

  template <class Stored>
  void write(const Stored& value) {
    write_from(std::span(&value, 1));
  }

  /// Writes one stored element for each of `values`.
  template <class Stored, class Value, class Convert>
  void write_array(std::span<const Value> values, const Convert& convert) {
    if (file_ == nullptr) {
      position_ += sizeof(Stored) * values.size();
      return;
    }
    std::array<Stored, kMapChunk> buffer;
    for (std::size_t first = 0; first < values.size(); first += kMapChunk) {
      const auto chunk = values.subspan(first, std::min(kMapChunk, values.size() - first));
      std::transform(chunk.begin(), chunk.end(), buffer.begin(), convert);
      write_from(std::span<const Stored>(buffer.data(), chunk.size()));
    }
  }

  [[nodiscard]] std::uint64_t position() const { return position_; }
  /// The CRC-32 of all that has been written to the file.
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }

 private:
  template <class Stored>
  void write_from(std::span<const Stored> values) {
    static_assert(std::is_trivially_copyable_v<Stored>);
    const std::size_t bytes = values.size_bytes();
    position_ += bytes;
    if (file_ == nullptr) return;
    file_->write({reinterpret_cast<const char*>(values.data()), bytes});
    checksum_ = crc32_z(checksum_, reinterpret_cast<const Bytef*>(values.data()), bytes);
  }

  OutputFile* file_ = nullptr;
  std::uint64_t position_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace saccade::detail
