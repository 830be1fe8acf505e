// Netpbm's PGM, PPM and PFM, and NumPy's NPY: a short header, and then the samples as they are.
// ffmpeg would rescale a PGM's values, which are a sensor's depths.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "io/images/programs.hpp"
#include "io/images/samples.hpp"
#include "io/text/text_table.hpp"
#include "platform/random_access_file.hpp"

namespace saccade::detail {
namespace {

using Kind = SampleType::Kind;

constexpr std::string_view kBlanks = " \t\r\n";
// Headers take a few dozen bytes.
constexpr std::size_t kMaxHeaderBytes = 65536;

std::string read_start(const RandomAccessFile& file, std::uint64_t most) {
  std::string bytes(std::min(file.size(), most), '\0');
  file.read(0, bytes);
  return bytes;
}

/// The file, as far as its samples can reach. The limits are checked before it is read.
std::string read_through(const RandomAccessFile& file, const SampleArray& array, int sample_bytes) {
  constexpr std::uint64_t kMostChannels = 4;
  check_image_limits(file.name(), array.width, array.height);
  return read_start(file,
                    kMaxHeaderBytes + kMostChannels * sample_bytes * array.width * array.height);
}

/// Removes the next word from the text, after any blanks and comments.
std::string_view take_word(std::string_view& text) {
  for (;; take_line(text)) {
    text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
    if (!text.starts_with('#')) break;
  }
  const std::string_view word = text.substr(0, text.find_first_of(kBlanks));
  text.remove_prefix(word.size());
  return word;
}

StoredImage read_decimal_samples(const RandomAccessFile& file, SampleArray array) {
  constexpr int kMostCharacters = 8;
  const std::string text = read_through(file, array, kMostCharacters);
  std::string_view rest = std::string_view(text).substr(array.first);
  std::string bytes;
  for (std::string_view word; !(word = take_word(rest)).empty();) {
    const double value = parse_number(word).value_or(-1);
    if (!(value >= 0 && value < 1U << 8U * array.type.bytes))
      throw file_error(file.name(), "'{:.40}' is not one of its samples", word);
    for (int byte = array.type.bytes; byte-- > 0;)
      bytes += static_cast<char>(static_cast<unsigned>(value) >> 8U * byte);
  }
  array.first = 0;
  return read_samples(file.name(), bytes, array);
}

/// The value of a key of NPY's header, which is a Python dictionary, and all that follows it.
std::string_view value_of(std::string_view header, std::string_view key) {
  const std::size_t colon = header.find(':', header.find(key));
  return header.substr(std::min(header.find_first_not_of(": '(", colon), header.size()));
}

}  // namespace

StoredImage decode_netpbm(const std::filesystem::path& path) {
  const RandomAccessFile file(path, path);
  const std::string header = read_start(file, kMaxHeaderBytes);
  std::string_view rest = header;
  const std::string_view magic = take_word(rest);
  SampleArray array{.width = to_count(take_word(rest)), .height = to_count(take_word(rest))};
  const double scale = parse_number(take_word(rest)).value_or(0);
  const bool is_float = magic == "Pf" || magic == "PF";
  if (!std::isnormal(scale) || (!is_float && (scale < 1 || scale > UINT16_MAX)) || rest.empty())
    throw file_error(path, "the header must give a width, a height and the largest value");
  array.type = is_float ? SampleType{Kind::floating_point, 4, scale > 0}
                        : SampleType{Kind::unsigned_integer, scale > UINT8_MAX ? 2 : 1, true};
  array.interleave(magic == "PF" || magic == "P3" || magic == "P6" ? 3 : 1);
  array.first = std::ssize(header) - std::ssize(rest) + 1;
  if (magic == "P2" || magic == "P3") return read_decimal_samples(file, array);
  const std::string bytes = read_through(file, array, array.type.bytes);
  // One blank ends the header, but Windows writes two. The length tells which it is.
  if (rest.starts_with("\r\n") && array.first + array.row_step * array.height < std::ssize(bytes))
    ++array.first;
  // A PFM starts with its bottom row.
  if (is_float) {
    array.first += array.row_step * (std::int64_t{array.height} - 1);
    array.row_step *= -1;
  }
  return read_samples(path, bytes, array);
}

StoredImage decode_npy(const std::filesystem::path& path) {
  const RandomAccessFile file(path, path);
  const std::string start = read_start(file, kMaxHeaderBytes);
  const std::size_t opening = std::min(start.find("{'"), start.size());
  const std::size_t end = start.find('\n', opening);
  const std::string_view header = std::string_view(start).substr(opening, end - opening);
  const std::string_view type = value_of(header, "descr").substr(0, 4);
  const std::size_t kind = type.size() == 4 ? std::string_view("uifb").find(type[1]) : SIZE_MAX;
  const int bytes = kind != SIZE_MAX && type[3] == '\'' ? type[2] - '0' : 0;
  if (end == std::string::npos || (bytes != 1 && bytes != 2 && bytes != 4 && bytes != 8) ||
      type.substr(1, 2) == "f1") {
    throw file_error(path, "the array must hold integers or floats");
  }
  const std::string_view shape = value_of(header, "shape");
  std::vector<std::string_view> sides = split_fields(shape.substr(0, shape.find(')')));
  // A network's output often has a batch of one in front.
  while (sides.size() > 2 && sides[0] == "1" && to_count(sides.back()) > 4)
    sides.erase(sides.begin());
  const std::uint32_t samples = sides.size() == 3 ? to_count(sides[2]) : 1;
  if (sides.size() < 2 || sides.size() > 3 || samples < 1 || samples == 2 || samples > 4) {
    throw file_error(path, "the array's shape is ({:.40}); an image's is (height, width)",
                     shape.substr(0, shape.find(')')));
  }
  SampleArray array{.width = to_count(sides[1]),
                    .height = to_count(sides[0]),
                    .type = {static_cast<Kind>(kind % 3), bytes, type[0] == '>'},
                    .first = static_cast<std::int64_t>(end) + 1};
  const std::string whole = read_through(file, array, bytes);
  array.interleave(static_cast<int>(samples));
  if (value_of(header, "fortran_order").starts_with("True")) {
    array.row_step = bytes;
    array.column_step = array.row_step * array.height;
    array.channel_step = array.column_step * array.width;
  }
  return read_samples(path, whole, array);
}

}  // namespace saccade::detail
