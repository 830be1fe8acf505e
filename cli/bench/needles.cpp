// The needle map's rows: that of each pair's flow.
#include "saccade/needles.hpp"

#include "bench/job.hpp"

namespace saccade::cli {
namespace {

Json measure_needles(const Device& device, const ImagePair& pair) {
  const FlowField field =
      DenseFlow(device, {.preset = FlowPreset::fast}).compute(pair.a.view(), pair.b.view());
  Json row = measure(device, [&](Placement) { return needles_workload(device, field.view()); },
                     {Placement::pageable});
  if (device.backend() != Backend::cpu) {
    NeedleMap map(device);
    row["resident_milliseconds"] = time_job([&] { map.compute(field); }).at("milliseconds");
  }
  return row;
}

}  // namespace

Workload needles_workload(const Device& device, const FlowView& field) {
  const auto run = [map = std::make_shared<NeedleMap>(device), field] {
    return map->compute(field).means().size();
  };
  return {run, [run] { return Json{{"arrows", run()}}; }};
}

void bench_needles(const AddCase& add, BenchImages images) {
  for (const ImagePair& pair : images) {
    if (pair.a.width() == pair.b.width() && pair.a.height() == pair.b.height()) {
      add({.input = pair.name,
           .measure = [&](const Device& device) { return measure_needles(device, pair); }});
    }
  }
}

}  // namespace saccade::cli
