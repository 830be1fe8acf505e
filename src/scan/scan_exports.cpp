#include "scan/scan_exports.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "io/text/text_table.hpp"
#include "model/floor.hpp"
#include "model/planner_files.hpp"
#include "model/textured_mesh.hpp"
#include "platform/file.hpp"
#include "saccade/error.hpp"
#include "tracking/kernels/solver.h"
#include "volume/free_space.hpp"

namespace saccade::detail {
namespace {

constexpr int kMinTriangles = 100;
constexpr int kMaxTriangles = 2'000'000;
// It is the share of the memory budget that the photos may take.
constexpr std::size_t kPhotoShare = 4;

void check_name(const std::optional<std::filesystem::path>& path, std::string_view what,
                std::initializer_list<const char*> extensions) {
  if (path && std::ranges::none_of(extensions, [&](const char* extension) {
        return ends_with_in_any_case(path->string(), extension);
      }))
    throw file_error(*path, "end the name of {} in {}", what, *extensions.begin());
}

}  // namespace

ScanExports::ScanExports(Device device, const Sequence& sequence, const ScanOptions& options,
                         ScanResult& result, ScanLog& log)
    : device_(std::move(device)), options_(options), result_(result), log_(log) {
  check_name(options.distance_field, "a distance field", {".npy"});
  check_name(options.occupancy, "an occupancy map", {".yaml", ".yml"});
  check_name(options.textured, "a textured model", {".glb"});
  if (options.max_triangles < kMinTriangles || options.max_triangles > kMaxTriangles) {
    throw InvalidArgument(fmt::format("max_triangles is {}; give {} to {}", options.max_triangles,
                                      kMinTriangles, kMaxTriangles));
  }
  const auto [low, high] = options.obstacle_heights;
  if (!std::isfinite(low + high) || low >= high)
    throw InvalidArgument(
        fmt::format("obstacle_heights are {} and {}; give the lesser first, in metres", low, high));
  if (const std::optional<Box>& box = options.slam.bounds;
      box && (options.distance_field || options.occupancy)) {
    const double side = free_cell_size(options.slam.max_depth);
    checked_grid_cells({std::ceil((box->high.x - box->low.x) / side),
                        std::ceil((box->high.y - box->low.y) / side),
                        std::ceil((box->high.z - box->low.z) / side)});
  }
  if (!options.textured) return;
  if (!options.color) throw InvalidArgument("a textured model needs colour, which is turned off");
  // A pipe tells only as its frames come.
  if (sequence.size() > 0 && !sequence.color())
    throw InvalidArgument("a textured model needs colour, and the recording has none");
  photos_.emplace(DeviceContext::of(device_), sequence.camera(),
                  options.slam.memory_budget / kPhotoShare);
}

std::vector<std::filesystem::path> ScanExports::paths() const {
  std::vector<std::filesystem::path> all;
  for (const auto& path : {options_.distance_field, options_.occupancy, options_.textured}) {
    if (path) all.push_back(*path);
  }
  if (options_.occupancy) all.push_back(floor_map_image_path(*options_.occupancy));
  return all;
}

void ScanExports::add(const SequenceFrame& frame) {
  const FrameRecord& record = log_.records().back();
  if (photos_ && record.anchor.segment >= 0)
    photos_->add(frame, log_.records().size() - 1, record.world_from_camera);
}

std::vector<std::function<void()>> ScanExports::steps(TsdfVolume& volume) {
  std::vector<std::function<void()>> all;
  if (options_.distance_field) all.emplace_back([this, &volume] { write_distance_field(volume); });
  if (options_.occupancy) all.emplace_back([this, &volume] { write_occupancy(volume); });
  if (options_.textured) all.emplace_back([this] { write_model(); });
  return all;
}

void ScanExports::write_distance_field(TsdfVolume& volume) {
  OccupancyGrid grid = volume.occupancy(options_.slam.bounds);
  DistanceField field(device_);
  field.compute(grid);
  write_npy(*options_.distance_field, field.distances(), grid.size);
  result_.occupancy = std::move(grid);
}

void ScanExports::write_occupancy(TsdfVolume& volume) {
  const Pose floor = floor_from_mesh(*options_.occupancy);
  const FloorMap map =
      flatten(volume.occupancy(options_.slam.bounds), floor, options_.obstacle_heights);
  write_floor_map(*options_.occupancy, map);
  if (std::ranges::count(map.pixels, kFreeGrey) == 0)
    log_.warn("the occupancy map has no free space, as none was seen just above the floor");
}

void ScanExports::write_model() {
  const Pose floor = floor_from_mesh(*options_.textured);
  std::vector<Photo> photos = photos_->take();
  std::erase_if(
      photos, [&](const Photo& photo) { return log_.records()[photo.frame].anchor.segment != 0; });
  if (photos.empty() || result_.mesh.colors.empty())
    throw InvalidArgument(fmt::format("{} was not written, as no frame in the map has colour",
                                      options_.textured->string()));
  const float focal_factor =
      result_.refined_camera ? result_.refined_camera->fx / result_.camera.fx : 1;
  for (Photo& photo : photos) {
    photo.world_from_depth = mesh_from_world() * log_.records()[photo.frame].world_from_camera;
    const FrameRecord& before = log_.records()[std::max<std::size_t>(photo.frame, 1) - 1];
    if (before.anchor.segment == 0) {
      const Twist step = twist_of(to_rigid(inverse(before.world_from_camera) *
                                           log_.records()[photo.frame].world_from_camera));
      photo.color_from_depth =
          photo.color_from_depth * to_pose(cayley_map(scaled_twist(step, -photo.delay)));
    }
    for (Camera* camera : {&photo.camera, &photo.depth_camera}) {
      camera->fx *= focal_factor;
      camera->fy *= focal_factor;
    }
  }
  write_glb(*options_.textured,
            make_textured_mesh(DeviceContext::of(device_)->pool(), result_.mesh,
                               result_.slam.voxel_size, options_.max_triangles, std::move(photos)),
            floor);
}

Pose ScanExports::floor_from_mesh(const std::filesystem::path& output) {
  if (result_.mesh.triangles.empty())
    throw InvalidArgument(fmt::format("{} was not written, as the map is empty", output.string()));
  if (!result_.floor_from_world) {
    std::vector<Pose> poses(result_.trajectory.size());
    std::ranges::transform(result_.trajectory, poses.begin(), &StampedPose::world_from_camera);
    const Floor floor = find_floor(result_.mesh, result_.camera, poses, result_.up);
    if (!floor.is_level) {
      log_.warn(
          "neither gravity nor a level surface says which way is up, so the top of the pictures is "
          "taken");
    } else if (!floor.was_seen && options_.occupancy) {
      log_.warn("no floor was seen, so the occupancy map's heights are from the lowest surface");
    }
    result_.floor_from_world = floor.floor_from_mesh * mesh_from_world();
  }
  return *result_.floor_from_world * inverse(mesh_from_world());
}

}  // namespace saccade::detail
