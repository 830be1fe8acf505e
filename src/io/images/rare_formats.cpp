// The stills that other programs decode for us, as no library for them is worth every start-up.
#include <algorithm>
#include <cstring>

#include "core/limits.hpp"
#include "io/images/programs.hpp"
#include "io/images/samples.hpp"
#include "io/text/folder_listing.hpp"
#include "platform/outputs.hpp"
#include "platform/random_access_file.hpp"

namespace saccade::detail {
namespace {

/// Returns what ffmpeg or ffprobe prints for the file. Naming its demuxer keeps a "%d" in the path
/// from being a pattern.
std::string run_on(const std::filesystem::path& path, const RareFormat& format, const char* program,
                   std::initializer_list<const char*> last_arguments) {
  std::vector<std::string> arguments{program,
                                     "-v",
                                     "error",
                                     "-protocol_whitelist",
                                     "file",
                                     "-max_pixels",
                                     std::to_string(kMaxImagePixels),
                                     "-f",
                                     format.demuxer};
  if (arguments[0] == "ffmpeg") arguments.insert(arguments.end(), {"-nostdin", "-noautorotate"});
  arguments.insert(arguments.end(), {"-i", file_url(path)});
  arguments.insert(arguments.end(), last_arguments.begin(), last_arguments.end());
  const auto child = start_for(path, format.name, arguments);
  std::string output = read_output(*child);
  // ffmpeg fills in what a damaged file lacks, with only a complaint.
  if (const auto ending = child->finish();
      !ending.succeeded || !ending.complaints.empty() || output.empty()) {
    throw file_error(path, "the {} is damaged, or this ffmpeg cannot decode it ({})", format.name,
                     ffmpeg_error(ending, file_url(path)));
  }
  return output;
}

/// ffmpeg's conversions clip floats to 1, so the planes are taken as its decoder leaves them.
StoredImage decode_floats(const std::filesystem::path& path, const RareFormat& format) {
  const std::string probed =
      run_on(path, format, "ffprobe",
             {"-show_entries", "stream=width,height,pix_fmt", "-of", "default=noprint_wrappers=1"});
  auto facts = parse_facts(probed);
  const std::string_view pixels = facts["pix_fmt"];
  const bool is_grey = pixels.starts_with("gray");
  if ((!is_grey && !pixels.starts_with("gbr")) ||
      (!pixels.ends_with("f32le") && !pixels.ends_with("f16le"))) {
    throw file_error(path, "the {} must have float channels named Y, or R, G and B", format.name);
  }
  SampleArray array{.width = to_count(facts["width"]),
                    .height = to_count(facts["height"]),
                    .type = {SampleType::Kind::floating_point, pixels.ends_with("32le") ? 4 : 2}};
  check_image_limits(path, array.width, array.height);
  array.interleave(1);
  std::string planes = run_on(path, format, "ffmpeg", {"-frames:v", "1", "-f", "rawvideo", "-"});
  array.channel_step = array.row_step * array.height;
  if (!is_grey && std::ssize(planes) >= 3 * array.channel_step) {
    array.channels = 3;
    // They come as green, blue and red.
    std::rotate(planes.begin(), planes.begin() + 2 * array.channel_step,
                planes.begin() + 3 * array.channel_step);
  }
  return read_samples(path, planes, array);
}

/// The converter puts tiles together and turns the image, which ffmpeg does not.
StoredImage decode_heif(const std::filesystem::path& path, const RareFormat& format) {
  const TemporaryFolder folder;
  const auto child = start_for(
      path, format.name,
      {"heif-convert", std::filesystem::absolute(path).string(), folder.path() / "image.png"});
  read_output(*child);
  const ChildProcess::Ending ending = child->finish();
  const Paths written = list_folder(folder.path(), ".png");
  if (!ending.succeeded || written.empty()) {
    throw file_error(path, "the {} is damaged, or this libheif cannot decode it ({})", format.name,
                     ffmpeg_error(ending, ""));
  }
  // Its depth and gain maps, and any further images, have longer names.
  const auto length = [](const std::filesystem::path& file) { return file.native().size(); };
  const std::filesystem::path& first = *std::ranges::min_element(written, {}, length);
  StoredImage image = decode_png(first, open_for_reading(first));
  image.orientation = kUpright;
  return image;
}

std::string read_part(const RandomAccessFile& file, std::uint64_t offset, std::uint64_t most) {
  std::string bytes(std::min(most, file.size() - std::min(offset, file.size())), '\0');
  file.read(offset, bytes);
  return bytes;
}

/// Whether the boxes that describe an AVIF, which come before its pixels, tile or turn it.
bool is_assembled(const RandomAccessFile& file) {
  constexpr std::size_t kMostBytes = 1U << 20U;
  std::string boxes = read_part(file, 0, kMostBytes);
  boxes.resize(std::min(boxes.find("mdat"), boxes.size()));
  return std::ranges::any_of(std::array{"grid", "irot", "imir", "clap"},
                             [&](const char* box) { return boxes.find(box) != std::string::npos; });
}

int webp_orientation(const RandomAccessFile& file) {
  constexpr std::size_t kChunkHeaderBytes = 8;
  constexpr std::size_t kMostExifBytes = 65536;
  const std::string prefix("Exif\0\0", 6);
  std::uint32_t length = 0;
  for (std::uint64_t at = 12; at + kChunkHeaderBytes < file.size();
       at += kChunkHeaderBytes + length + length % 2) {
    const std::string header = read_part(file, at, kChunkHeaderBytes);
    std::memcpy(&length, &header[4], sizeof(length));
    if (!header.starts_with("EXIF")) continue;
    std::string exif = read_part(file, at + kChunkHeaderBytes, kMostExifBytes);
    if (!exif.starts_with(prefix)) exif.insert(0, prefix);
    return exif_orientation({reinterpret_cast<const std::uint8_t*>(exif.data()), exif.size()});
  }
  return kUpright;
}

}  // namespace

std::optional<RareFormat> rare_format_of(std::string_view start) {
  const auto has = [&](std::size_t at, std::string_view mark) {
    return start.substr(std::min(at, start.size())).starts_with(mark);
  };
  if (has(0, "RIFF") && has(8, "WEBP")) return RareFormat{"WebP", "webp_pipe"};
  if (has(0, "BM")) return RareFormat{"BMP", "bmp_pipe"};
  if (has(0, "v/1\1")) return RareFormat{"EXR", "exr_pipe"};
  if (!has(4, "ftyp")) return std::nullopt;
  if (start.find("avif") != std::string_view::npos) return RareFormat{"AVIF", "mov"};
  if (has(8, "hei") || has(8, "mif1")) return RareFormat{"HEIC", "mov"};
  return std::nullopt;
}

StoredImage decode_rare_format(const std::filesystem::path& path, const RareFormat& format) {
  const RandomAccessFile file(path, path);
  if (format.name == "EXR") return decode_floats(path, format);
  if (format.name == "HEIC" || (format.name == "AVIF" && is_assembled(file)))
    return decode_heif(path, format);
  const std::string png =
      run_on(path, format, "ffmpeg",
             {"-frames:v", "1", "-c:v", "png", "-compression_level", "0", "-f", "image2pipe", "-"});
  StoredImage image = decode_png(path, open_bytes(png));
  image.orientation = format.name == "WebP" ? webp_orientation(file) : kUpright;
  return image;
}

}  // namespace saccade::detail
