#include "common/console.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "io/text/trajectory_file.hpp"
#include "platform/system.hpp"
#include "saccade/error.hpp"

namespace saccade::cli {
namespace {

constexpr std::size_t kBarWidth = 30;
constexpr std::chrono::milliseconds kRedrawPeriod{100};

bool on_terminal() {
  static const bool terminal = detail::is_terminal(stderr);
  return terminal;
}

/// A failure is ignored: there is nowhere left to report it.
void replace_line(const std::string& text) {
  static_cast<void>(std::fputs(((on_terminal() ? "\r\x1b[K" : "") + text).c_str(), stderr));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    result += code < ' ' || code == 0x7F ? fmt::format("\\x{:02x}", code) : std::string(1, c);
  }
  return result;
}

std::string summary_line(std::string_view label, std::string_view value) {
  return fmt::format("{:<11}{}\n", label, printable(value));
}

void print_warning(std::string_view message) {
  replace_line("saccade: warning: " + printable(message) + '\n');
}

void print_error(std::string_view message) {
  replace_line("saccade: error: " + printable(message) + '\n');
}

void print_pose(const StampedPose& pose, std::string_view timestamp_text) {
  if (std::fputs(detail::trajectory_row(pose, timestamp_text).c_str(), stdout) < 0 ||
      std::fflush(stdout) != 0) {
    throw DeviceFailure("cannot write to standard output");
  }
}

ProgressBar::~ProgressBar() { replace_line(""); }

void ProgressBar::update(std::size_t frames_done, std::size_t total_frames) {
  const Clock::time_point now = Clock::now();
  if (!on_terminal() || now < next_draw_ || frames_done == 0) {
    return;
  }
  next_draw_ = now + kRedrawPeriod;
  const double rate =
      static_cast<double>(frames_done) / std::chrono::duration<double>(now - start_).count();
  if (frames_done > total_frames) {
    replace_line(fmt::format("{} frames, {:.0f} a second", frames_done, rate));
    return;
  }
  replace_line(fmt::format("[{:<{}}] {}/{} frames, {:.0f} a second, {:.0f} s left",
                           std::string(kBarWidth * frames_done / total_frames, '#'), kBarWidth,
                           frames_done, total_frames, rate,
                           static_cast<double>(total_frames - frames_done) / rate));
}

}  // namespace saccade::cli
