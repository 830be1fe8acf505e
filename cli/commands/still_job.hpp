// What the subcommands on images and matches share: flags, timing, checks and reports.
#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "common/command.hpp"
#include "common/flags.hpp"
#include "common/timing.hpp"
#include "saccade/homography.hpp"
#include "saccade/io.hpp"
#include "saccade/matching.hpp"
#include "saccade/video.hpp"

namespace saccade::cli {

void add_matcher_flags(const Flags& flags, MatcherOptions& options);
/// The flags that the estimator and the registration have in common.
void add_fit_flags(const Flags& flags, MotionModel& model, float& threshold, std::uint32_t& seed);
void add_estimator_flags(const Flags& flags, HomographyOptions& options);
void add_repeat_flag(const Flags& flags, int& repeat);

/// A Run::core_seconds for a job that takes so long for each pixel of its inputs. A file's pixels
/// are guessed from its length. It is infinite for what is no file, and for a job that is repeated,
/// since that is being timed.
double guess_core_seconds(const std::vector<std::filesystem::path>& inputs, double nanoseconds,
                          int repeat);

/// A subcommand's files. Empty paths are those that were not asked for.
struct StillFiles {
  std::vector<std::filesystem::path> inputs;
  std::filesystem::path table;
  std::vector<std::filesystem::path> pictures;
  std::vector<std::filesystem::path> others;  ///< Outputs whose names the subcommand checks.

  /// Throws BadFile, before any work is done, for an output that cannot be written, that has a
  /// misleading name or that would replace another of the files.
  void check() const;
  /// The summary's line about the outputs, if there are any.
  [[nodiscard]] std::string written() const;
};

PointMatches to_points(const Features& a, const Features& b, const Matches& matches);

/// That image's mask, or an empty one if `mask` names no file.
Image<std::uint8_t> read_mask_of(const std::filesystem::path& image,
                                 const std::filesystem::path& mask);

/// Empty at the end, and also at a bad frame or an interrupt, which it notes in `failure`.
std::optional<GreyImage> next_frame(VideoReader& source, std::optional<Failure>& failure);

/// The summary's line for the time and the device.
std::string time_line(const Device& device, double milliseconds, int repeat);

/// What a fit has when it finds a model.
struct FoundModel {
  std::array<double, 9> homography;
  int inliers;
  std::size_t matches;
  double residual;
  double threshold;
};

void report_model(const FoundModel& model, Report& report);
void report_no_model(FitStatus status, FitReason reason, Report& report);
/// Adds the reason, and the exit status that goes with it.
void report_reason(FitStatus status, FitReason reason, Report& report);

}  // namespace saccade::cli
