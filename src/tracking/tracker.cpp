// The public Tracker: checks its input, and hands it to the device's back end.
#include "rgbd/surface_storage.hpp"
#include "saccade/error.hpp"
#include "saccade/tracking.hpp"
#include "tracking/cpu_tracker.hpp"
#include "tracking/gpu_tracker.hpp"
#include "tracking/result.hpp"
#include "tracking/setup.hpp"

namespace saccade {
namespace detail {

class TrackerBackend {
 public:
  TrackerBackend(const Device& device, const Camera& camera, const TrackerOptions& options)
      : context_(DeviceContext::of(device)), setup_(camera, options) {}
  TrackerBackend(const TrackerBackend&) = delete;
  TrackerBackend& operator=(const TrackerBackend&) = delete;
  virtual ~TrackerBackend() = default;

  TrackingResult track(const DepthView& depth, const SurfaceStorage& model,
                       const std::optional<Pose>& prior) {
    check_depth(depth, setup_.camera(), context_->backend());
    if (model.context != context_) {
      throw InvalidArgument("the model comes from another Device; give both objects the same one");
    }
    const Pose guess =
        prior ? inverse(model.world_from_camera) * checked_pose(*prior, "the prior") : Pose{};
    const TrackParams params = setup_.params_for(depth, model.camera, guess);
    return make_tracking_result(params, search(depth, params, model), model.world_from_camera);
  }

  SurfaceMap surface(const DepthView& depth, const Pose& world_from_camera) {
    check_depth(depth, setup_.camera(), context_->backend());
    auto storage =
        surfaces_.acquire(setup_.tracking_camera(), checked_pose(world_from_camera, "the pose"));
    compute_surface(depth, setup_.params_for(depth, storage->camera, {}), *storage);
    return SurfaceStorage::publish(std::move(storage));
  }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *context_; }
  [[nodiscard]] const TrackerSetup& setup() const { return setup_; }

 private:
  virtual TrackReport search(const DepthView& depth, const TrackParams& params,
                             const SurfaceStorage& model) = 0;
  /// Stores the depths and normals of the pyramid's finest level.
  virtual void compute_surface(const DepthView& depth, const TrackParams& params,
                               SurfaceStorage& into) = 0;

  std::shared_ptr<DeviceContext> context_;
  TrackerSetup setup_;
  SurfacePool surfaces_{context_};
};

namespace {

class TrackerOnGpu final : public TrackerBackend {
 public:
  TrackerOnGpu(const Device& device, const Camera& camera, const TrackerOptions& options)
      : TrackerBackend(device, camera, options) {
    for (Plan* plan : {&search_plan_, &surface_plan_}) {
      depth_.record_upload(*plan, is_distorted(camera));
      tracker_.record_preprocess(*plan, depth_);
    }
    tracker_.record_search(search_plan_, model_, motion_);
  }

 private:
  TrackReport search(const DepthView& depth, const TrackParams& params,
                     const SurfaceStorage& model) override {
    // The plan is bound to our own buffer, and a copy costs less than binding it anew.
    model_.copy_from(*model.on_gpu, pixel_count(model.camera));
    run(search_plan_, depth, params);
    return tracker_.report();
  }

  void compute_surface(const DepthView& depth, const TrackParams& params,
                       SurfaceStorage& into) override {
    run(surface_plan_, depth, params);
    into.on_gpu->copy_from(tracker_.pyramid(), pixel_count(into.camera));
  }

  void run(Plan& plan, const DepthView& depth, const TrackParams& params) {
    depth_.set(depth, setup().camera(), params.depth.nearest, params.depth.farthest);
    tracker_.prepare(params);
    plan.run();
  }

  Stream stream_{context().gpu()};
  GpuDepth depth_{stream_};
  GpuTracker tracker_{stream_, setup()};
  Buffer<Surfel> model_{stream_};
  Buffer<Motion> motion_{stream_};
  Plan search_plan_{stream_};
  Plan surface_plan_{stream_};
};

class TrackerOnCpu final : public TrackerBackend {
 public:
  using TrackerBackend::TrackerBackend;

 private:
  TrackReport search(const DepthView& depth, const TrackParams& params,
                     const SurfaceStorage& model) override {
    tracker_.preprocess(params, depth);
    return tracker_.search(params, model.on_cpu);
  }

  void compute_surface(const DepthView& depth, const TrackParams& params,
                       SurfaceStorage& into) override {
    tracker_.preprocess(params, depth);
    compute_surfels(context().pool(), tracker_.finest_depths(), params.levels[0].camera,
                    into.on_cpu);
  }

  CpuTracker tracker_{context().pool(), setup()};
};

}  // namespace
}  // namespace detail

Tracker::Tracker(const Device& device, const Camera& camera, const TrackerOptions& options) {
  if (device.backend() == Backend::cpu) {
    backend_ = std::make_unique<detail::TrackerOnCpu>(device, camera, options);
  } else {
    backend_ = std::make_unique<detail::TrackerOnGpu>(device, camera, options);
  }
}
Tracker::Tracker(Tracker&& other) noexcept = default;
Tracker& Tracker::operator=(Tracker&& other) noexcept = default;
Tracker::~Tracker() = default;

TrackingResult Tracker::track(const DepthView& depth, const SurfaceMap& model,
                              const std::optional<Pose>& prior) {
  return backend_->track(depth, detail::SurfaceStorage::of(model), prior);
}

SurfaceMap Tracker::surface(const DepthView& depth, const Pose& world_from_camera) {
  return backend_->surface(depth, world_from_camera);
}

}  // namespace saccade
