// Unpacks what bags compress: their chunks, their messages and their whole files.
#pragma once

#include <optional>

#include "io/bags/bytes.hpp"
#include "platform/random_access_file.hpp"

namespace saccade::detail {

enum class Compression { none, zstd, lz4, bzip2 };

/// By MCAP's or ROS 1's name for it. Throws BadFile for any other.
Compression compression_named(const std::filesystem::path& file, std::string_view name);

bool starts_as_zstd(std::string_view bytes);

/// Throws LimitExceeded if a chunk or a message of that size is past the limit.
void check_record_size(const std::filesystem::path& file, std::uint64_t bytes);

/// Memory for that many bytes, which `fill` is given.
template <class Fill>
Bytes make_bytes(const std::filesystem::path& file, std::uint64_t size, const Fill& fill) {
  check_record_size(file, size);
  const std::shared_ptr<char[]> memory(new char[size]);
  fill(std::span(memory.get(), size));
  return {memory, {memory.get(), size}};
}

/// If the size is not given, or the bytes were `cut` off, it is as much as they unpack to.
Bytes unpack(const std::filesystem::path& file, Compression compression, std::string_view packed,
             std::optional<std::uint64_t> size, bool is_cut = false);

/// Unpacks a zstd file into a new one, as far as it goes.
void unpack_file(const RandomAccessFile& packed, const std::filesystem::path& to);

}  // namespace saccade::detail
