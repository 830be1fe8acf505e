// The needle map's rows: that of each pair's flow.
#include "saccade/needles.hpp"

#include "bench/job.hpp"

namespace saccade::cli {
namespace {

Json measure(const Device& device, const ImagePair& pair) {
  const FlowField field =
      DenseFlow(device, {.preset = FlowPreset::fast}).compute(pair.a.view(), pair.b.view());
  NeedleMap map(device);
  std::size_t arrows = 0;
  Json row = time_job([&] { arrows = map.compute(field.view()).means().size(); });
  if (device.backend() != Backend::cpu) {
    row["resident_milliseconds"] = time_job([&] { map.compute(field); })["milliseconds"];
  }
  row["arrows"] = arrows;
  return row;
}

}  // namespace

void bench_needles(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    if (pair.a.width() == pair.b.width() && pair.a.height() == pair.b.height()) {
      add({.input = pair.name,
           .measure = [&](const Device& device) { return measure(device, pair); }});
    }
  }
}

}  // namespace saccade::cli
