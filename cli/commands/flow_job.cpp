#include "commands/flow_job.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "common/console.hpp"
#include "common/files.hpp"

namespace saccade::cli {
namespace {

void check_name(const std::filesystem::path& path, std::string_view what, std::string_view one,
                std::string_view other) {
  if (!path.empty() && !has_extension(path, one) && !has_extension(path, other)) {
    throw bad_file(path, fmt::format("the name of {} must end in {} or {}", what, one, other));
  }
}

}  // namespace

void add_needle_flags(const Flags& flags, NeedleOptions& options) {
  const Flags pictures = flags.group("Pictures");
  pictures.integer("--cell-size", "The side of each arrow's cell, in pixels", options.cell_size);
  pictures.number("--max-flow", "PX", "What gets full length or colour; 0 for the fastest",
                  options.max_flow);
}

void check_field_name(const std::filesystem::path& path) {
  check_name(path, "a flow field", ".flo", ".png");
}
void check_figure_name(const std::filesystem::path& path) {
  check_name(path, "a needle map", ".svg", ".png");
}

FrameSize size_of(const GreyImage& frame) {
  return std::visit(
      [](const auto& image) {
        return FrameSize{image.width(), image.height()};
      },
      frame);
}

void check_size(const std::filesystem::path& path, FrameSize file, FrameSize flow) {
  if (file.width != flow.width || file.height != flow.height) {
    throw bad_file(path, fmt::format("this is {}x{}, but the flow is {}x{}", file.width,
                                     file.height, flow.width, flow.height));
  }
}

void Magnitudes::add(const Magnitudes& more) {
  sum += more.sum;
  max = std::max(max, more.max);
  count += more.count;
}

Magnitudes magnitudes_of(const Image<FlowVector>& field) {
  Magnitudes all;
  for (const FlowVector flow : field) {
    if (is_known(flow)) {
      const double length = std::sqrt(flow.u * flow.u + flow.v * flow.v);
      all.add({length, length, 1});
    }
  }
  return all;
}

void report_magnitudes(const Magnitudes& magnitudes, Report& report) {
  report.json["mean_magnitude"] = magnitudes.mean();
  report.json["max_magnitude"] = magnitudes.max;
  report.text += summary_line("flow", fmt::format("{:.3f} px on average, and {:.3f} px at most",
                                                  magnitudes.mean(), magnitudes.max));
}

Image<FlowVector> copy_of(const FlowField& field) {
  Image<FlowVector> copy(field.width(), field.height());
  field.copy_to(copy.data(), copy.width(), copy.height());
  return copy;
}

std::ptrdiff_t count_arrows(const Needles& needles) {
  return std::ranges::count_if(needles.means(), is_known);
}

}  // namespace saccade::cli
