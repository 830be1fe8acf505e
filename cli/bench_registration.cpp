// Registration's rows: each pair whole, and with its first image kept as the reference.
#include <algorithm>

#include "bench_job.hpp"
#include "saccade/registration.hpp"

namespace saccade::cli {
namespace {

/// Host to host, from pinned memory.
Json measure(const Device& device, const ImagePair& pair, bool keeps_reference) {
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

}  // namespace

void bench_registration(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    for (const bool keeps_reference : {false, true}) {
      add({.input = pair.name + (keeps_reference ? ", reference kept" : ""),
           .measure = [&](const Device& device) {
             return measure(device, pair, keeps_reference);
           }});
    }
  }
}

}  // namespace saccade::cli
