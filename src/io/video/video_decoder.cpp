#include "io/video/video_decoder.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/images/programs.hpp"
#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

static_assert(sizeof(Rgb) == 3);

/// One of the short lines that head a PPM image; empty at the end.
std::string read_line(std::FILE* stream) {
  std::array<char, 256> line{};
  const std::string text =
      std::fgets(line.data(), line.size(), stream) != nullptr ? line.data() : "";
  return text.substr(0, text.find('\n'));
}

/// The text on either side of `separator`.
std::array<std::string_view, 2> split_at(std::string_view text, char separator) {
  const std::size_t middle = text.find(separator);
  return {text.substr(0, middle), text.substr(middle + 1)};
}

/// Nothing unless both parts are above 0.
std::optional<double> parse_ratio(std::string_view text, char separator) {
  const auto [above, below] = split_at(text, separator);
  if (to_count(above) == 0 || to_count(below) == 0) return std::nullopt;
  return static_cast<double>(to_count(above)) / to_count(below);
}

}  // namespace

std::string probe_video(const std::filesystem::path& path) {
  if (!is_file(path)) throw file_error(path, "cannot be read: there is no such file");
  constexpr const char* kEntries =
      "stream=width,height,avg_frame_rate,nb_frames,sample_aspect_ratio,time_base,pix_fmt,"
      "color_space,color_primaries,color_transfer:format=format_name,duration:library_version="
      "ident";
  const auto ffprobe =
      start_for(path, "video",
                {"ffprobe", "-v", "error", "-protocol_whitelist", "file", "-select_streams", "V:0",
                 "-show_entries", kEntries, "-of", "default=noprint_wrappers=1", file_url(path)});
  std::string facts = read_output(*ffprobe);
  if (const ChildProcess::Ending ending = ffprobe->finish(); !ending.succeeded) {
    throw file_error(path, "this is not a video, or it is cut short (ffmpeg: {})",
                     ffmpeg_error(ending, file_url(path)));
  }
  return facts;
}

void check_video_ending(const std::filesystem::path& path, const ChildProcess::Ending& ending,
                        std::size_t frames_read, const VideoFacts& facts) {
  // ffmpeg survives some cuts with only a complaint. It also complains of some whole files, and
  // the count in others is too high, so it takes both to tell.
  if (!ending.succeeded || (!ending.complaints.empty() && frames_read < facts.expected_frames)) {
    throw file_error(path, "the video is cut short or damaged after {} frames (ffmpeg: {})",
                     frames_read, ffmpeg_error(ending, file_url(path)));
  }
}

VideoFacts parse_video_facts(const std::filesystem::path& path, std::string_view text) {
  auto values = parse_facts(text);
  // As "tty", ffmpeg would make a film of a text file.
  if (!values.contains("width") || values["format_name"] == "tty") {
    throw file_error(path, "there is no video in this file");
  }
  check_image_limits(path, to_count(values["width"]), to_count(values["height"]));

  VideoFacts facts{.width = static_cast<int>(to_count(values["width"])),
                   .height = static_cast<int>(to_count(values["height"]))};
  facts.frames_per_second =
      parse_ratio(values["avg_frame_rate"], '/').value_or(facts.frames_per_second);
  facts.pixel_aspect = parse_ratio(values["sample_aspect_ratio"], ':').value_or(1);
  const double by_duration = parse_number(values["duration"]).value_or(0) * facts.frames_per_second;
  facts.expected_frames = to_count(values["nb_frames"]);
  if (facts.expected_frames == 0 && by_duration > 0 && by_duration < UINT32_MAX)
    facts.expected_frames = std::llround(by_duration);
  // The option has had its new name since ffmpeg 5.1, and libavformat 60 is that of ffmpeg 6.
  facts.rate_option = contains(text, "ident=Lavf5") ? "-vsync" : "-fps_mode";
  return facts;
}

bool read_video_frame(const std::filesystem::path& path, std::FILE* stream, Image<Rgb>& frame) {
  if (read_line(stream) != "P6") {
    return false;
  }
  const std::string line = read_line(stream);
  const auto sides = split_at(line, ' ');
  const std::uint32_t width = to_count(sides[0]);
  const std::uint32_t height = to_count(sides[1]);
  // A stream need not have the size that its container states.
  check_image_limits(path, width, height);
  if (std::cmp_not_equal(frame.width(), width) || std::cmp_not_equal(frame.height(), height)) {
    frame = Image<Rgb>(static_cast<int>(width), static_cast<int>(height));
  }
  return frame.size() > 0 && read_line(stream) == "255" &&
         std::fread(frame.data(), sizeof(Rgb), frame.size(), stream) == frame.size();
}

VideoDecoder::VideoDecoder(std::filesystem::path path, Turning turning) : path_(std::move(path)) {
  facts_ = parse_video_facts(path_, probe_video(path_));
  // Only decoding tells the first frame's size, once it has been turned.
  if (Image<Rgb> first;
      read_video_frame(path_, start(turning, {"-frames:v", "1"})->output(), first)) {
    if (first.width() != facts_.width && first.width() == facts_.height)
      facts_.pixel_aspect = 1 / facts_.pixel_aspect;
    facts_.width = first.width();
    facts_.height = first.height();
  }
  // ffmpeg would stretch a frame of another size to the first's, so this crop fails on one. The
  // frames are then numbered, as the output refuses two at one time.
  const std::string filters = fmt::format(
      "crop=w=iw*eq(iw\\,{})*eq(ih\\,{}):exact=1,settb=1,setpts=N", facts_.width, facts_.height);
  // "passthrough" neither repeats nor drops frames.
  ffmpeg_ =
      start(turning, {"-vf", filters, "-enc_time_base", "1", facts_.rate_option, "passthrough"});
}

// "V" passes over cover pictures. Each frame comes as a PPM image, whose header has its size.
std::unique_ptr<ChildProcess> VideoDecoder::start(
    Turning turning, std::initializer_list<std::string> options) const {
  std::vector<std::string> arguments{
      "ffmpeg", "-nostdin", "-v", "error", "-xerror", "-protocol_whitelist", "file"};
  if (turning == Turning::as_stored) arguments.emplace_back("-noautorotate");
  arguments.insert(arguments.end(), {"-i", file_url(path_), "-map", "0:V:0"});
  arguments.insert(arguments.end(), options);
  arguments.insert(arguments.end(),
                   {"-pix_fmt", "rgb24", "-c:v", "ppm", "-f", "image2pipe", "pipe:1"});
  return start_for(path_, "video", arguments);
}

bool VideoDecoder::read(Image<Rgb>& frame) {
  if (!ffmpeg_) {
    return false;
  }
  if (read_video_frame(path_, ffmpeg_->output(), frame)) {
    ++frames_read_;
    return true;
  }
  check_ending();
  return false;
}

void VideoDecoder::check_ending() {
  const ChildProcess::Ending ending = std::exchange(ffmpeg_, nullptr)->finish();
  if (contains(ending.complaints, "non positive size for width")) {
    throw file_error(path_,
                     "frame {} is not {}x{}, as those before it are; frames must have one size",
                     frames_read_, facts_.width, facts_.height);
  }
  check_video_ending(path_, ending, frames_read_, facts_);
}

}  // namespace saccade::detail
