#include "io/video/ffmpeg.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "io/images/stored_image.hpp"
#include "io/text/text_table.hpp"

namespace saccade::detail {
namespace {

static_assert(sizeof(Rgb) == 3);

/// One of the short lines that ffprobe prints or that head a PPM image; empty at the end.
std::string read_line(std::FILE* stream) {
  std::array<char, 256> line{};
  const std::string text =
      std::fgets(line.data(), line.size(), stream) != nullptr ? line.data() : "";
  return text.substr(0, text.find('\n'));
}

/// The numbers on either side of `separator`; 0 for one that is not there.
std::array<double, 2> number_pair(std::string_view text, char separator) {
  const std::size_t middle = text.find(separator);
  return {parse_number(text.substr(0, middle)).value_or(0),
          parse_number(text.substr(middle + 1)).value_or(0)};
}

/// 0 for what is not a number, or is out of all reason.
std::uint32_t to_count(double number) {
  return number > 0 && number < UINT32_MAX ? std::llround(number) : 0;
}

}  // namespace

std::string file_url(const std::filesystem::path& path) { return "file:" + path.string(); }

std::unique_ptr<ChildProcess> start_for_video(const std::filesystem::path& path,
                                              const std::vector<std::string>& arguments) {
  try {
    return std::make_unique<ChildProcess>(arguments);
  } catch (const std::system_error& error) {
    throw file_error<DeviceFailure>(
        path, "video needs the program {}, which cannot be run ({}); install ffmpeg", arguments[0],
        error.code().message());
  }
}

std::string ffmpeg_error(const ChildProcess::Ending& ending, const std::string& url) {
  std::string_view text = ending.complaints;
  if (text.starts_with(url + ": ")) {
    text.remove_prefix(url.size() + 2);
  }
  while (text.starts_with('[') && text.find("] ") != std::string_view::npos) {
    text.remove_prefix(text.find("] ") + 2);
  }
  return text.empty() ? "it gave no reason" : std::string(text.substr(0, text.find('\n')));
}

VideoTiming parse_video_facts(const std::filesystem::path& path, std::string_view facts) {
  std::map<std::string_view, std::string_view> values;
  while (!facts.empty()) {
    const std::string_view line = take_line(facts);
    values[line.substr(0, line.find('='))] = line.substr(line.find('=') + 1);
  }
  // As "tty", ffmpeg would make a film of a text file.
  if (!values.contains("width") || values["format_name"] == "tty") {
    throw file_error(path, "there is no video in this file");
  }
  const auto number = [&](const char* name) { return parse_number(values[name]).value_or(0); };
  check_image_limits(path, to_count(number("width")), to_count(number("height")));

  VideoTiming timing;
  const auto [frames, seconds] = number_pair(values["avg_frame_rate"], '/');
  if (frames > 0 && seconds > 0) {
    timing.frames_per_second = frames / seconds;
  }
  timing.expected_frames =
      to_count(number("nb_frames") > 0 ? number("nb_frames")
                                       : number("duration") * timing.frames_per_second);
  return timing;
}

bool read_video_frame(const std::filesystem::path& path, std::FILE* stream, Image<Rgb>& frame) {
  if (read_line(stream) != "P6") {
    return false;
  }
  const std::array<double, 2> sides = number_pair(read_line(stream), ' ');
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

VideoDecoder::VideoDecoder(std::filesystem::path path) : path_(std::move(path)) {
  if (!is_file(path_)) {
    throw file_error(path_, "cannot be read: there is no such file");
  }
  const std::string facts = probe();
  timing_ = parse_video_facts(path_, facts);
  // The option has had its new name since ffmpeg 5.1, and libavformat 60 is that of ffmpeg 6.
  const char* rate_mode = facts.find("ident=Lavf5") != std::string::npos ? "-vsync" : "-fps_mode";
  // "V" passes over cover pictures, and "passthrough" neither repeats nor drops frames. Each comes
  // as a PPM image, whose header has its size after turning.
  ffmpeg_ = start_for_video(path_, {"ffmpeg",      "-nostdin", "-v",
                                    "error",       "-xerror",  "-protocol_whitelist",
                                    "file",        "-i",       file_url(path_),
                                    "-map",        "0:V:0",    rate_mode,
                                    "passthrough", "-pix_fmt", "rgb24",
                                    "-c:v",        "ppm",      "-f",
                                    "image2pipe",  "pipe:1"});
}

std::string VideoDecoder::probe() const {
  constexpr const char* kEntries =
      "stream=width,height,avg_frame_rate,nb_frames:format=format_name,duration:"
      "library_version=ident";
  const auto ffprobe = start_for_video(
      path_, {"ffprobe", "-v", "error", "-protocol_whitelist", "file", "-select_streams", "V:0",
              "-show_entries", kEntries, "-of", "default=noprint_wrappers=1", file_url(path_)});
  std::string facts;
  for (std::string line; !(line = read_line(ffprobe->output())).empty();) {
    facts += line + '\n';
  }
  if (const ChildProcess::Ending ending = ffprobe->finish(); !ending.succeeded) {
    throw file_error(path_, "this is not a video, or it is cut short (ffmpeg: {})",
                     ffmpeg_error(ending, file_url(path_)));
  }
  return facts;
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
  // ffmpeg survives some cuts with only a complaint. It also complains of some whole files, and
  // the count in others is too high, so it takes both to tell.
  if (!ending.succeeded || (!ending.complaints.empty() && frames_read_ < timing_.expected_frames)) {
    throw file_error(path_, "the video is cut short or damaged after {} frames (ffmpeg: {})",
                     frames_read_, ffmpeg_error(ending, file_url(path_)));
  }
}

}  // namespace saccade::detail
