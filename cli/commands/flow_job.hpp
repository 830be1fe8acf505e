// The subcommands on flow as functions, which the demo calls too, and what they share. An empty
// path leaves that file out.
#pragma once

#include <cstddef>
#include <filesystem>

#include "common/command.hpp"
#include "common/flags.hpp"
#include "saccade/flow.hpp"
#include "saccade/io.hpp"
#include "saccade/needles.hpp"

namespace saccade::cli {

struct FlowRequest {
  std::filesystem::path a;  ///< Without `b`, a video or a folder.
  std::filesystem::path b;
  std::filesystem::path output;
  std::filesystem::path needles;
  std::filesystem::path color;
  std::filesystem::path validity;
  std::filesystem::path truth;
  std::string field_extension = ".flo";  ///< In a folder of fields.
  FlowOptions flow;
  NeedleOptions map;
  int repeat = 1;
};

Report flow_of_pair(const Device& device, const FlowRequest& request);
Report flow_of_stream(const Device& device, const FlowRequest& request);

/// --cell-size and --max-flow.
void add_needle_flags(const Flags& flags, NeedleOptions& options);

/// Each throws BadFile for a name that would mislead.
void check_field_name(const std::filesystem::path& path);
void check_figure_name(const std::filesystem::path& path);

struct FrameSize {
  int width = 0;
  int height = 0;
};

FrameSize size_of(const GreyImage& frame);

/// Throws BadFile unless the file's size is that of the flow.
void check_size(const std::filesystem::path& path, FrameSize file, FrameSize flow);

/// The lengths in pixels of known vectors.
struct Magnitudes {
  double sum = 0;
  double max = 0;
  std::size_t count = 0;

  void add(const Magnitudes& more);
  [[nodiscard]] double mean() const { return count > 0 ? sum / static_cast<double>(count) : 0; }
};

Magnitudes magnitudes_of(const Image<FlowVector>& field);
void report_magnitudes(const Magnitudes& magnitudes, Report& report);

Image<FlowVector> copy_of(const FlowField& field);

/// The cells whose flow is known.
std::ptrdiff_t count_arrows(const Needles& needles);

}  // namespace saccade::cli
