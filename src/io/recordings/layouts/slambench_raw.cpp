#include "io/recordings/layouts/slambench_raw.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <cstring>
#include <string>

#include "core/limits.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"
#include "platform/file.hpp"
#include "platform/system.hpp"

namespace saccade::detail {
namespace {

static_assert(std::endian::native == std::endian::little, "records are read as they are");

/// What SLAMBench assumes for a file.
constexpr Camera kKinect{531.15F, 531.15F, 320, 240, 640, 480};

/// Fewer than a header's bytes if the file ends there.
std::string read_header(std::FILE* file, std::size_t offset) {
  std::string bytes(kRawHeaderBytes, '\0');
  bytes.resize(seek_to(file, offset) ? std::fread(bytes.data(), 1, bytes.size(), file) : 0);
  return bytes;
}

class RawReader final : public FrameReader {
 public:
  explicit RawReader(const RawFormat& format) : format_(format) {}

  [[nodiscard]] DepthShape depth_shape(const FrameFile& /*frame*/) const override {
    return {format_.size};
  }

  void read_depth(const FrameFile& frame, const Camera& /*camera*/, float /*depth_scale*/,
                  std::uint16_t* pixels) const override {
    read_image(frame, 0, pixels);
  }

  [[nodiscard]] Image<Rgb> read_color(const std::filesystem::path& /*file*/,
                                      const FrameFile& frame) const override {
    Image<Rgb> image(format_.size.width, format_.size.height);
    read_image(frame, format_.depth_bytes(), image.data());
    return image;
  }

 private:
  template <class Pixel>
  void read_image(const FrameFile& frame, std::size_t offset_in_record, Pixel* pixels) const {
    const File file = open_for_reading(frame.path);
    format_.check_header(
        read_header(file.get(), frame.index * format_.record_bytes() + offset_in_record), frame);
    const std::size_t count = format_.size.pixels();
    if (std::fread(pixels, sizeof(Pixel), count, file.get()) != count) {
      throw file_error(frame.path, "frame {} is cut short", frame.index);
    }
  }

  RawFormat format_;
};

}  // namespace

std::optional<FrameSize> parse_raw_header(std::string_view bytes) {
  std::array<std::int32_t, 2> sides{};
  if (bytes.size() < kRawHeaderBytes) {
    return std::nullopt;
  }
  std::memcpy(sides.data(), bytes.data(), kRawHeaderBytes);
  const auto [least, most] = std::minmax(sides[0], sides[1]);
  if (least < 1 || most > kMaxImageSide) {
    return std::nullopt;
  }
  return FrameSize{sides[0], sides[1]};
}

void RawFormat::decide_color(std::string_view bytes) {
  const std::array<std::int32_t, 2> header{size.width, size.height};
  has_color = !bytes.empty() && std::memcmp(bytes.data(), header.data(), bytes.size()) != 0;
}

void RawFormat::check_header(std::string_view bytes, const FrameFile& frame) const {
  if (parse_raw_header(bytes) != size) {
    throw file_error(frame.path,
                     "frame {} does not start with the first frame's size, {}x{}: the file is "
                     "damaged, or its images change size",
                     frame.index, size.width, size.height);
  }
}

Recording read_slambench_raw(const std::filesystem::path& path) {
  const File file = open_for_reading(path);
  const std::optional<FrameSize> size = parse_raw_header(read_header(file.get(), 0));
  if (!size) {
    throw file_error(
        path, "{}",
        ends_with_in_any_case(path.string(), ".raw")
            ? "this is not SLAMBench's .raw, which starts with a width and a height"
            : "this is a file; give the folder that holds the recording, a bag or a .raw");
  }
  check_depth_limits(path, size->width, size->height);
  RawFormat format{*size};
  format.decide_color(read_header(file.get(), format.telling_offset()));
  const std::size_t bytes = std::filesystem::file_size(path);
  const std::size_t count = bytes / format.record_bytes();
  const std::size_t left_over = bytes % format.record_bytes();
  if (count == 0) {
    throw file_error(path, "the first frame is cut short after {} bytes", bytes);
  }
  if (count > kMaxRawFrames) {
    throw file_error<LimitExceeded>(path, "there are {} frames of {}x{}; the limit is {}", count,
                                    size->width, size->height, kMaxRawFrames);
  }

  Recording recording{
      .layout = "slambench-raw",
      .reader = std::make_shared<RawReader>(format),
      .read_camera =
          [](FrameSize) {
            return ImpliedCamera{
                kKinect,
                {"a .raw does not tell the camera, so it is taken to be "
                 "SLAMBench's default; for ICL-NUIM give --camera 481.2,480,320,240"}};
          },
      .find_color =
          [path, format](const auto& frames) {
            return Paths(format.has_color ? frames.size() : 0, path);
          }};
  for (std::size_t frame = 0; frame < count; ++frame) {
    recording.frames.push_back({static_cast<double>(frame), path});
  }
  if (left_over != 0) {
    recording.warnings.push_back(
        fmt::format("{}: the last frame, {}, has only {} of its {} bytes, and is skipped",
                    path.string(), count, left_over, format.record_bytes()));
  }
  return recording;
}

}  // namespace saccade::detail
