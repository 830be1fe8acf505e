// Registration's rows: each pair whole, with its first image kept as the reference, and with its
// second image mirrored, which takes the tilted views to say "no model".
#include "saccade/registration.hpp"

#include <algorithm>

#include "bench/job.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// Host to host, from pinned memory.
Json measure(const Device& device, const ImagePair& pair, bool keeps_reference = false) {
  const std::shared_ptr<void> memory = device.allocate_pinned(pair.a.size() + pair.b.size());
  auto* pixels = static_cast<std::uint8_t*>(memory.get());
  const ImageView<std::uint8_t> first{pixels, pair.a.width(), pair.a.height()};
  const ImageView<std::uint8_t> second{pixels + pair.a.size(), pair.b.width(), pair.b.height()};
  std::ranges::copy(pair.b, std::ranges::copy(pair.a, pixels).out);

  Registration registration(device);
  registration.set_reference(first);
  Alignment fit;
  Json row = time_job([&] {
    fit = keeps_reference ? registration.align(second) : registration.align(first, second);
  });
  row["matches"] = fit.matches().size();
  row["inliers"] = fit.inliers();
  if (fit && pair.b_from_a) {
    row["corner_error"] = corner_error(fit.homography(), *pair.b_from_a, first);
  }
  return row;
}

Json save(const std::filesystem::path& folder, const ImagePair& pair) {
  write_png(folder / "a.png", pair.a.view());
  write_png(folder / "b.png", pair.b.view());
  const RegistrationOptions options;
  Json settings{{"max_features", options.max_features},
                {"threshold", options.threshold},
                {"width", pair.a.width()},
                {"height", pair.a.height()}};
  if (pair.b_from_a) settings["homography"] = *pair.b_from_a;
  return settings;
}

ImagePair with_second_mirrored(ImagePair pair) {
  for (int y = 0; y < pair.b.height(); ++y) {
    std::reverse(&pair.b(0, y), &pair.b(0, y) + pair.b.width());
  }
  pair.b_from_a.reset();
  return pair;
}

}  // namespace

void bench_registration(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    add({pair.name, [&](const Device& device) { return measure(device, pair); },
         [&](const std::filesystem::path& folder) { return save(folder, pair); }});
    add({pair.name + ", reference kept",
         [&](const Device& device) { return measure(device, pair, true); }});
    add({pair.name + ", mirrored",
         [&](const Device& device) { return measure(device, with_second_mirrored(pair)); }});
  }
}

}  // namespace saccade::cli
