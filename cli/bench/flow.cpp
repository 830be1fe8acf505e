// Dense flow's rows: each pair under each preset.
#include "saccade/flow.hpp"

#include <fmt/core.h>

#include <array>
#include <cmath>

#include "bench/job.hpp"
#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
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

Json measure(const Device& device, const ImagePair& pair, FlowPreset preset) {
  std::vector<std::uint8_t> pageable(pair.a.begin(), pair.a.end());
  pageable.insert(pageable.end(), pair.b.begin(), pair.b.end());
  const std::shared_ptr<void> pinned = device.allocate_pinned(pageable.size());
  std::ranges::copy(pageable, static_cast<std::uint8_t*>(pinned.get()));

  DenseFlow flow(device, {.preset = preset});
  const auto compute = [&](const void* frames, Memory memory = Memory::host) {
    const ImageView<std::uint8_t> a{static_cast<const std::uint8_t*>(frames), pair.a.width(),
                                    pair.a.height(), 0, memory};
    ImageView<std::uint8_t> b = a;
    b.data += pair.a.size();
    return flow.compute(a, b);
  };
  const auto host_to_host = [&](const void* frames) {
    return time_job([&] { static_cast<void>(compute(frames).view()); });
  };
  Json row = host_to_host(pinned.get());
  if (device.backend() != Backend::cpu) {
    row["pageable_milliseconds"] = host_to_host(pageable.data())["milliseconds"];
    // OpenCL takes no frames on the device, so there only the field stays on it.
    const bool is_cuda = device.backend() == Backend::cuda;
    detail::Buffer<std::uint8_t> resident(detail::Stream(detail::DeviceContext::of(device)->gpu()));
    resident.write(pageable);
    row["resident_milliseconds"] = time_job([&] {
      is_cuda ? compute(resident.storage()->memory.get(), Memory::cuda) : compute(pinned.get());
    })["milliseconds"];
  }
  if (pair.b_from_a) {
    row["endpoint_error"] = endpoint_error(compute(pinned.get()).view(), *pair.b_from_a);
  }
  return row;
}

Json save(const ImagePair& pair, FlowPreset preset, const std::filesystem::path& folder) {
  write_png(folder / "a.png", pair.a.view());
  write_png(folder / "b.png", pair.b.view());
  Json settings{{"preset", to_string(preset)}};
  if (pair.b_from_a) settings["homography"] = *pair.b_from_a;
  return settings;
}

}  // namespace

void bench_flow(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    // Other jobs take two views of any sizes.
    if (pair.a.width() != pair.b.width() || pair.a.height() != pair.b.height()) continue;
    for (const FlowPreset preset : {FlowPreset::fast, FlowPreset::balanced, FlowPreset::fine}) {
      add({.input = fmt::format("{}, {}", pair.name, to_string(preset)),
           .measure = [&](const Device& device) { return measure(device, pair, preset); },
           .save = [&](const std::filesystem::path& to) { return save(pair, preset, to); }});
    }
  }
}

}  // namespace saccade::cli
