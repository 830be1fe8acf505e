// Times the pose's fits on generated matches, and scores them against the pose that made those.
#include "saccade/pose.hpp"

#include <fmt/format.h>

#include "bench/job.hpp"
#include "common/files.hpp"
#include "scene/planted_views.hpp"

namespace saccade::cli {
namespace {

Json save(const std::filesystem::path& folder, const scene::PlantedViews& views,
          const Camera& camera, bool is_absolute) {
  std::string text = is_absolute ? "x,y,X,Y,Z\n" : "x1,y1,x2,y2\n";
  for (std::size_t index = 0; index < views.matches.size(); ++index) {
    const auto [x1, y1, x2, y2] = views.matches[index];
    const auto [x, y, z] = views.sightings[index].point;
    text += is_absolute ? fmt::format("{},{},{},{},{}\n", x2, y2, x, y, z)
                        : fmt::format("{},{},{},{}\n", x1, y1, x2, y2);
  }
  write_file(folder / "rows.csv", text);
  const PoseOptions options;
  return {{"threshold", is_absolute ? options.reprojection_threshold : options.epipolar_threshold},
          {"camera", Json::array(std::array{camera.fx, camera.fy, camera.cx, camera.cy})},
          {"rotation", Json::array(views.second_from_first.rotation)}};
}

}  // namespace

Workload pose_workload(const Device& device, const scene::PlantedViews& views, const Camera& camera,
                       bool is_absolute) {
  const auto fit = std::make_shared<PoseFit>();
  return {[estimator = std::make_shared<PoseEstimator>(device), &views, camera, is_absolute, fit] {
            *fit = is_absolute ? estimator->absolute(views.sightings, camera)
                               : estimator->relative(views.matches, camera, camera);
            return static_cast<std::size_t>(fit->inliers);
          },
          [&views, fit] {
            Json row{{"matches", views.matches.size()},
                     {"inliers", fit->inliers},
                     {"iterations", fit->iterations}};
            if (*fit)
              row["rotation_error"] = scene::rotation_error(fit->pose, views.second_from_first);
            return row;
          }};
}

void bench_pose(const AddCase& add, BenchImages /*images*/) {
  for (const bool is_absolute : {false, true}) {
    for (const int percent : {70, 25}) {
      const scene::ViewRecipe recipe{.inlier_share = percent / 100.0};
      const scene::PlantedViews views = scene::plant_views(recipe);
      add({fmt::format("{}, {} matches, {}% inliers", is_absolute ? "PnP" : "relative",
                       recipe.count, percent),
           [&](const Device& device) {
             return measure(device,
                            [&](Placement) {
                              return pose_workload(device, views, recipe.camera, is_absolute);
                            },
                            {Placement::pageable});
           },
           [&](const std::filesystem::path& folder) {
             return save(folder, views, recipe.camera, is_absolute);
           }});
    }
  }
}

}  // namespace saccade::cli
