// Registration's rows: each pair whole, with its first image kept as the reference, and with its
// second image mirrored, which takes every try to say "no model".
#include "saccade/registration.hpp"

#include <algorithm>

#include "bench/job.hpp"
#include "saccade/io.hpp"

namespace saccade::cli {
namespace {

/// Host to host, from pinned memory.
Json measure_pair(const Device& device, const ImagePair& pair, bool keeps_reference = false) {
  return measure(device,
                 [&](Placement placement) {
                   return registration_workload(device, placement, pair, keeps_reference);
                 },
                 {Placement::pinned});
}

Json save(const std::filesystem::path& folder, const ImagePair& pair) {
  write_png(folder / "a.png", pair.a.view());
  write_png(folder / "b.png", pair.b.view());
  const RegistrationOptions options;
  Json settings{{"max_features", options.max_features},
                {"threshold", options.threshold},
                {"width", pair.a.width()},
                {"height", pair.a.height()}};
  if (pair.b_from_a) settings["homography"] = Json::array(*pair.b_from_a);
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

Workload registration_workload(const Device& device, Placement placement, const ImagePair& pair,
                               bool keeps_reference) {
  const PlacedBytes a(device, placement, pair.a);
  const PlacedBytes b(device, placement, pair.b);
  const auto registration = std::make_shared<Registration>(device);
  if (keeps_reference) registration->set_reference(a.view_as(pair.a));
  const auto fit = std::make_shared<Alignment>();
  return {[registration, a, b, &pair, keeps_reference, fit] {
            *fit = keeps_reference ? registration->align(b.view_as(pair.b))
                                   : registration->align(a.view_as(pair.a), b.view_as(pair.b));
            return fit->inliers();
          },
          [fit, &pair] {
            Json score{{"matches", fit->matches().size()}, {"inliers", fit->inliers()}};
            if (*fit && pair.b_from_a) {
              score["corner_error"] =
                  corner_error(fit->homography(), *pair.b_from_a, pair.a.view());
            }
            return score;
          }};
}

void bench_registration(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    add({pair.name, [&](const Device& device) { return measure_pair(device, pair); },
         [&](const std::filesystem::path& folder) { return save(folder, pair); }});
    add({pair.name + ", reference kept",
         [&](const Device& device) { return measure_pair(device, pair, true); }});
    add({pair.name + ", mirrored",
         [&](const Device& device) { return measure_pair(device, with_second_mirrored(pair)); }});
  }
}

}  // namespace saccade::cli
