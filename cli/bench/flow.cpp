// Dense flow's rows: each pair under each preset.
#include "saccade/flow.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "bench/job.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// The mean over the pixels that the true homography keeps in the frame.
double endpoint_error(const FlowView& field, const Matrix3& truth) {
  double sum = 0;
  int count = 0;
  for (int y = 0; y < field.height; ++y) {
    for (int x = 0; x < field.width; ++x) {
      const auto row = [&](int first) {
        return truth.at(first) * x + truth.at(first + 1) * y + truth.at(first + 2);
      };
      const double to_x = row(0) / row(6);
      const double to_y = row(3) / row(6);
      if (to_x < 0 || to_y < 0 || to_x > field.width - 1 || to_y > field.height - 1) continue;
      const FlowVector found = field.data[y * field.width + x];
      sum += std::hypot(x - to_x + found.u, y - to_y + found.v);
      ++count;
    }
  }
  return sum / count;
}

Json save(const ImagePair& pair, FlowPreset preset, const std::filesystem::path& folder) {
  write_png(folder / "a.png", pair.a.view());
  write_png(folder / "b.png", pair.b.view());
  Json settings{{"preset", to_string(preset)}};
  if (pair.b_from_a) settings["homography"] = Json::array(*pair.b_from_a);
  return settings;
}

}  // namespace

Workload flow_workload(const Device& device, Placement placement, const ImagePair& pair,
                       FlowPreset preset) {
  const auto compute = [flow = std::make_shared<DenseFlow>(device, FlowOptions{.preset = preset}),
                        a = PlacedBytes(device, placement, pair.a),
                        b = PlacedBytes(device, placement, pair.b),
                        &pair] { return flow->compute(a.view_as(pair.a), b.view_as(pair.b)); };
  return {[compute, placement] {
            const FlowField field = compute();
            if (placement != Placement::resident) static_cast<void>(field.view());
            return field.width() * field.height();
          },
          [compute, &pair] {
            if (!pair.b_from_a) return Json();
            return Json{{"endpoint_error", endpoint_error(compute().view(), *pair.b_from_a)}};
          }};
}

void bench_flow(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    // Other jobs take two views of any sizes.
    if (pair.a.width() != pair.b.width() || pair.a.height() != pair.b.height()) continue;
    for (const FlowPreset preset : {FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine}) {
      add({.input = fmt::format("{}, {}", pair.name, to_string(preset)),
           .measure =
               [&](const Device& device) {
                 return measure(device,
                                [&](Placement placement) {
                                  return flow_workload(device, placement, pair, preset);
                                },
                                {Placement::pinned, Placement::pageable, Placement::resident});
               },
           .save = [&](const std::filesystem::path& to) { return save(pair, preset, to); }});
    }
  }
}

}  // namespace saccade::cli
