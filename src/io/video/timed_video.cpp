// Frames come as YUV4MPEG, whose header has their size as shown. They go back as IVF, which is the
// simplest format that gives each a time.
#include "io/video/timed_video.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <sstream>
#include <utility>

#include "io/images/programs.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"
#include "io/video/encoder.hpp"

namespace saccade::detail {
namespace {

/// The numbers on either side of the one character between them. They are at least 1.
std::array<std::uint32_t, 2> parse_fraction(std::string_view text) {
  std::array<std::uint32_t, 2> parts{};
  char between = 0;
  std::istringstream(std::string(text)) >> parts[0] >> between >> parts[1];
  return parts[0] > 0 && parts[1] > 0 ? parts : std::array<std::uint32_t, 2>{1, 1};
}

std::string fact_of(const SourceVideo& source, std::string_view name) {
  return std::string(parse_facts(source.probed)[name]);
}

std::string read_header(std::FILE* stream) {
  std::array<char, 256> line{};
  return std::fgets(line.data(), line.size(), stream) != nullptr ? line.data() : "";
}

template <class Number>
std::string little_endian(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

/// AVI has one rate for all frames.
bool keeps_times(const std::filesystem::path& output) {
  return !ends_with_in_any_case(output.string(), ".avi");
}

}  // namespace

SourceVideo::SourceVideo(std::filesystem::path file)
    : path(std::move(file)), probed(probe_video(path)), facts(parse_video_facts(path, probed)) {}

PlaneDecoder::PlaneDecoder(const SourceVideo& source) : source_(source) {
  start("scale=out_range=tv,format=yuv420p", true, {});
}

PlaneDecoder::PlaneDecoder(const SourceVideo& source, int max_side,
                           const std::filesystem::path& times)
    : source_(source) {
  // An output refuses two frames at one time, so the second comes a tick later.
  start(fmt::format("scale=w=min(iw\\,{0}):h=min(ih\\,{0}):force_original_aspect_ratio=decrease:"
                    "flags=area,format=gray",
                    max_side),
        false,
        {"-map", "0:V:0", "-vf", "crop=min(iw\\,2):min(ih\\,2),setpts=max(PREV_OUTPTS+1\\,PTS)",
         "-enc_time_base", fact_of(source, "time_base"), source.facts.rate_option, "passthrough",
         "-f", "framecrc", "-y", file_url(times)});
}

void PlaneDecoder::start(const std::string& filter, bool has_chroma,
                         std::vector<std::string> other_output) {
  other_output.insert(other_output.begin(), {"ffmpeg",
                                             "-nostdin",
                                             "-v",
                                             "error",
                                             "-xerror",
                                             "-protocol_whitelist",
                                             "file",
                                             "-i",
                                             file_url(source_.path),
                                             "-map",
                                             "0:V:0",
                                             "-vf",
                                             filter + ",settb=1,setpts=N",
                                             "-enc_time_base",
                                             "1",
                                             source_.facts.rate_option,
                                             "passthrough",
                                             "-f",
                                             "yuv4mpegpipe",
                                             "pipe:1"});
  ffmpeg_ = start_for(source_.path, "video", other_output);
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  std::istringstream words(read_header(ffmpeg_->output()));
  for (std::string word; words >> word;) {
    if (word[0] == 'W') width = to_count(word.substr(1));
    if (word[0] == 'H') height = to_count(word.substr(1));
    const auto [across, down] = parse_fraction(word.substr(1));
    if (word[0] == 'A') pixel_aspect_ = 1.0 * across / down;
  }
  if (width == 0 || height == 0) {
    check_video_ending(source_.path, ffmpeg_->finish(), 0, source_.facts);
    throw file_error(source_.path, "the video has no frames");
  }
  check_image_limits(source_.path, width, height);
  planes_.emplace_back(width, height);
  for (int plane = 0; has_chroma && plane < 2; ++plane)
    planes_.emplace_back((width + 1) / 2, (height + 1) / 2);
}

bool PlaneDecoder::read() {
  const auto fill = [&](Image<std::uint8_t>& plane) {
    return std::fread(plane.data(), 1, plane.size(), ffmpeg_->output()) == plane.size();
  };
  if (read_header(ffmpeg_->output()).starts_with("FRAME") && std::ranges::all_of(planes_, fill)) {
    ++frames_read_;
    return true;
  }
  check_video_ending(source_.path, ffmpeg_->finish(), frames_read_, source_.facts);
  return false;
}

TimedEncoder::TimedEncoder(const SourceVideo& source, const std::filesystem::path& times,
                           std::filesystem::path path, OutputFile& file, int width, int height,
                           double pixel_aspect)
    : path_(std::move(path)), file_(file), times_(times) {
  read_time();
  const std::string time_base = fact_of(source, "time_base");
  const auto [ticks, per] = parse_fraction(time_base);
  // ffmpeg starts each input at 0, and must see several frames to learn their rate.
  std::vector<std::string> options{"-probesize",
                                   "128M",
                                   "-fpsprobesize",
                                   "6",
                                   "-itsoffset",
                                   fmt::format("{:.6f}", 1.0 * time_ * ticks / per),
                                   "-f",
                                   "ivf",
                                   "-i",
                                   "pipe:0",
                                   "-protocol_whitelist",
                                   "file",
                                   "-i",
                                   file_url(source.path),
                                   "-map",
                                   "0:v",
                                   "-map",
                                   "1:a?",
                                   "-map_metadata",
                                   "1",
                                   "-vf",
                                   fmt::format("setsar={}:max=10000", pixel_aspect),
                                   "-color_range",
                                   "tv"};
  const auto add = [&](const std::string& name, const std::string& value) {
    options.insert(options.end(), {name, value});
  };
  if (keeps_times(path_)) {
    add(source.facts.rate_option, "passthrough");
    add("-enc_time_base:v", time_base);
  } else {
    add("-r", fmt::format("{}", source.facts.frames_per_second));
  }
  // Another format may not hold the sound as it is, but Matroska holds any.
  const std::string extension = lower_case(path_.extension().string());
  if (extension == ".mkv" || extension == lower_case(source.path.extension().string()))
    add("-c:a", "copy");
  for (const auto& [option, name] : {std::pair("-colorspace", "color_space"),
                                     {"-color_primaries", "color_primaries"},
                                     {"-color_trc", "color_transfer"}}) {
    const std::string value = fact_of(source, name);
    // ffmpeg prints some names that it does not take. It converts RGB by the matrix of SMPTE 170M.
    const bool is_known = mentions(value, {"bt709", "smpte", "bt2020", "arib", "iec61966"}) ||
                          (value == "bt470bg" && name != std::string_view("color_transfer"));
    if (is_known || value == "gbr") add(option, is_known ? value : "smpte170m");
  }
  ffmpeg_ = start_encoder(path_, file_, std::move(options));
  send("DKIF" + little_endian<std::uint16_t>(0) + little_endian<std::uint16_t>(32) + "I420" +
       little_endian<std::uint16_t>(width) + little_endian<std::uint16_t>(height) +
       little_endian(per) + little_endian(ticks) + little_endian<std::uint64_t>(0));
}

// A line of ffmpeg's framecrc starts "stream, dts, pts,".
void TimedEncoder::read_time() {
  for (std::string line; std::getline(times_, line);) {
    if (line.starts_with('#')) continue;
    std::int64_t skipped = 0;
    char comma = 0;
    std::istringstream(line) >> skipped >> comma >> skipped >> comma >> time_;
    return;
  }
}

void TimedEncoder::send(std::string_view bytes) {
  if (!ffmpeg_->write(bytes)) fail_to_encode(path_, file_, ffmpeg_->finish());
}

void TimedEncoder::write(std::span<const Image<std::uint8_t>> planes) {
  send(little_endian<std::uint32_t>(planes[0].size() + 2 * planes[1].size()) +
       little_endian(time_));
  for (const Image<std::uint8_t>& plane : planes)
    send({reinterpret_cast<const char*>(plane.data()), plane.size()});
  read_time();
}

void TimedEncoder::finish() {
  if (const ChildProcess::Ending ending = ffmpeg_->finish(); !ending.succeeded)
    fail_to_encode(path_, file_, ending);
  file_.commit();
}

std::vector<std::string> losses_in_rewriting(const SourceVideo& source,
                                             const std::filesystem::path& output) {
  std::vector<std::string> losses;
  if (const std::string format = fact_of(source, "pix_fmt");
      format.ends_with("le") || format.ends_with("be"))
    losses.push_back(
        fmt::format("the video's pixels are {}, and the result has 8 bits a sample", format));
  if (!keeps_times(output))
    losses.emplace_back("an AVI has one rate, so frames at uneven times are repeated or dropped");
  return losses;
}

}  // namespace saccade::detail
