// Messages and progress.
#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>

#include "saccade/trajectory.hpp"

namespace saccade::cli {

/// Spells out control characters, so that a file's name cannot steer the terminal.
std::string printable(std::string_view text);

/// A line of a subcommand's summary, with the value in a column of its own.
std::string summary_line(std::string_view label, std::string_view value);

/// Each prints one line, in place of the progress bar if one is showing.
void print_warning(std::string_view message);
void print_error(std::string_view message);

/// Prints a row of TUM's format to stdout and flushes, for a program that is waiting for it. Throws
/// DeviceFailure.
void print_pose(const StampedPose& pose, std::string_view timestamp_text);

/// Shows only on a terminal, and leaves nothing behind.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  /// Cheap enough for every frame: it redraws ten times a second at most. A total of 0 is unknown,
  /// and past the total only the count shows.
  void update(std::size_t frames_done, std::size_t total_frames);

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point next_draw_ = start_;
};

}  // namespace saccade::cli
