// Times the robust fit on generated matches, and scores it against the map that made them.
#include "saccade/homography.hpp"

#include <fmt/format.h>

#include "bench/job.hpp"
#include "platform/file.hpp"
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

Json measure_one(const Device& device, const PlantedMatches& planted) {
  HomographyEstimator estimator(device);
  HomographyFit fit;
  Json row = time_job([&] { fit = estimator.estimate(planted.matches); });
  row.update(score(fit, planted));
  return row;
}

/// The score is that of the first problem.
Json measure_batch(const Device& device, const std::vector<PlantedMatches>& batch) {
  std::vector<FitProblem<float>> problems;
  problems.reserve(batch.size());
  for (const PlantedMatches& planted : batch) problems.push_back({planted.matches});
  HomographyEstimator estimator(device);
  std::vector<HomographyFit> fits;
  Json row = time_job([&] { fits = estimator.estimate_batch(problems); });
  row.update(score(fits.front(), batch.front()));
  row["per_second"] = 1000.0 * kBatchSize / row["milliseconds"].get<double>();
  return row;
}

Json save(const PlantedMatches& planted, const std::filesystem::path& folder) {
  std::string text = "x1,y1,x2,y2\n";
  for (const auto& [x1, y1, x2, y2] : planted.matches) {
    text += fmt::format("{},{},{},{}\n", x1, y1, x2, y2);
  }
  detail::OutputFile file(folder / "matches.csv");
  file.write(text);
  file.commit();
  return {{"threshold", HomographyOptions{}.threshold},
          {"width", PlantedMatches::kSide},
          {"height", PlantedMatches::kSide},
          {"homography", planted.truth}};
}

}  // namespace

void bench_homography(const AddCase& add, BenchImages /*images*/) {
  for (const int percent : {50, 25, 10}) {
    const PlantedMatches planted = scene::plant_matches({.inlier_share = percent / 100.0});
    add({fmt::format("{} matches, {}% inliers", planted.matches.size(), percent),
         [&](const Device& device) { return measure_one(device, planted); },
         [&](const std::filesystem::path& folder) { return save(planted, folder); }});
  }
  std::vector<PlantedMatches> batch(kBatchSize);
  for (std::uint32_t seed = 0; seed < batch.size(); ++seed) {
    batch[seed] = scene::plant_matches({.seed = seed});
  }
  add({fmt::format("{} x {} matches, 25% inliers", kBatchSize, batch.front().matches.size()),
       [&](const Device& device) { return measure_batch(device, batch); }});
}

}  // namespace saccade::cli
