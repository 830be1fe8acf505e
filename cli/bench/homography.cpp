// Times the robust fit on generated matches, and scores it against the map that made them.
#include "saccade/homography.hpp"

#include <fmt/format.h>

#include "bench/job.hpp"
#include "common/files.hpp"
#include "scene/planted_matches.hpp"

namespace saccade::cli {
namespace {

using scene::PlantedMatches;

constexpr int kBatchSize = 256;

Json score(const HomographyFit& fit, const PlantedMatches& planted) {
  Json row{{"matches", planted.matches.size()},
           {"inliers", fit.inliers()},
           {"iterations", fit.iterations()}};
  if (fit) row["corner_error"] = scene::corner_error(fit.homography(), planted.truth);
  return row;
}

Json measure_fits(const Device& device, std::span<const PlantedMatches> problems) {
  Json row = measure(device, [&](Placement) { return fit_workload(device, problems); },
                     {Placement::pageable});
  if (problems.size() > 1)
    row["per_second"] = 1000.0 * problems.size() / row.at("milliseconds").number();
  return row;
}

Json save(const PlantedMatches& planted, const std::filesystem::path& folder) {
  std::string text = "x1,y1,x2,y2\n";
  for (const auto& [x1, y1, x2, y2] : planted.matches) {
    text += fmt::format("{},{},{},{}\n", x1, y1, x2, y2);
  }
  write_file(folder / "matches.csv", text);
  return {{"threshold", HomographyOptions{}.threshold},
          {"width", PlantedMatches::kSide},
          {"height", PlantedMatches::kSide},
          {"homography", Json::array(planted.truth)}};
}

}  // namespace

Workload fit_workload(const Device& device, std::span<const PlantedMatches> problems) {
  std::vector<FitProblem<float>> batch;
  batch.reserve(problems.size());
  for (const PlantedMatches& planted : problems) batch.push_back({planted.matches});
  const auto fit = std::make_shared<HomographyFit>();
  return {[estimator = std::make_shared<HomographyEstimator>(device), batch, fit] {
            *fit = batch.size() == 1 ? estimator->estimate(batch.front().matches)
                                     : estimator->estimate_batch(batch).front();
            return fit->inliers();
          },
          [fit, problems] { return score(*fit, problems.front()); }};
}

void bench_homography(const AddCase& add, BenchImages /*images*/) {
  for (const int percent : {50, 25, 10}) {
    const PlantedMatches planted = scene::plant_matches({.inlier_share = percent / 100.0});
    add({fmt::format("{} matches, {}% inliers", planted.matches.size(), percent),
         [&](const Device& device) {
           return measure_fits(device, {&planted, 1});
         },
         [&](const std::filesystem::path& folder) { return save(planted, folder); }});
  }
  std::vector<PlantedMatches> batch(kBatchSize);
  for (std::uint32_t seed = 0; seed < batch.size(); ++seed) {
    batch[seed] = scene::plant_matches({.seed = seed});
  }
  add({fmt::format("{} x {} matches, 25% inliers", kBatchSize, batch.front().matches.size()),
       [&](const Device& device) { return measure_fits(device, batch); }});
}

}  // namespace saccade::cli
