// The public Tracker: checks its input, and hands it to the device's back end.
#include "imgproc/surface_storage.hpp"
#include "saccade/error.hpp"
#include "saccade/tracking.hpp"
#include "tracking/cpu_tracker.hpp"
#include "tracking/gpu_tracker.hpp"
#include "tracking/request.hpp"
#include "tracking/result.hpp"

namespace saccade {
namespace detail {

class TrackerBackend {
 public:
  TrackerBackend(const Device& device, const Camera& camera, const TrackerOptions& options)
      : context_(DeviceContext::of(device)), camera_(camera), options_(options) {}
  TrackerBackend(const TrackerBackend&) = delete;
  TrackerBackend& operator=(const TrackerBackend&) = delete;
  virtual ~TrackerBackend() = default;

  TrackingResult track(const DepthView& depth, const SurfaceStorage& model,
                       const std::optional<Pose>& prior) {
    check_depth(depth, camera_, context_->backend());
    if (model.context != context_) {
      throw InvalidArgument("the model comes from another Device; give both objects the same one");
    }
    const Pose guess =
        prior ? inverse(model.world_from_camera) * checked_pose(*prior, "the prior") : Pose{};
    const TrackRequest request = make_track_request(depth, camera_, options_, model.camera, guess);
    return make_tracking_result(request, search(depth, request, model), model.world_from_camera);
  }

  SurfaceMap surface(const DepthView& depth, const Pose& world_from_camera) {
    check_depth(depth, camera_, context_->backend());
    auto storage =
        surfaces_.acquire(tracking_camera(camera_), checked_pose(world_from_camera, "the pose"));
    shape(depth, make_track_request(depth, camera_, options_, storage->camera, {}), *storage);
    return SurfaceStorage::publish(std::move(storage));
  }

 protected:
  [[nodiscard]] DeviceContext& context() const { return *context_; }

 private:
  virtual TrackReport search(const DepthView& depth, const TrackRequest& request,
                             const SurfaceStorage& model) = 0;
  /// Stores the pyramid's finest level.
  virtual void shape(const DepthView& depth, const TrackRequest& request, SurfaceStorage& into) = 0;

  std::shared_ptr<DeviceContext> context_;
  Camera camera_;
  TrackerOptions options_;
  SurfacePool surfaces_{context_};
};

namespace {

class TrackerOnGpu final : public TrackerBackend {
 public:
  TrackerOnGpu(const Device& device, const Camera& camera, const TrackerOptions& options)
      : TrackerBackend(device, camera, options) {
    for (Plan* plan : {&search_plan_, &shape_plan_}) {
      depth_.record_upload(*plan);
      tracker_.record_preprocess(*plan, depth_);
    }
    tracker_.record_search(search_plan_, model_, motion_);
  }

 private:
  TrackReport search(const DepthView& depth, const TrackRequest& request,
                     const SurfaceStorage& model) override {
    // The plan is bound to our own buffer, and a copy costs less than binding it anew.
    model_.copy_from(*model.on_gpu, pixel_count(model.camera));
    run(search_plan_, depth, request);
    return tracker_.report();
  }

  void shape(const DepthView& depth, const TrackRequest& request, SurfaceStorage& into) override {
    run(shape_plan_, depth, request);
    into.on_gpu->copy_from(tracker_.pyramid(), pixel_count(into.camera));
  }

  void run(Plan& plan, const DepthView& depth, const TrackRequest& request) {
    depth_.set(depth);
    tracker_.prepare(request);
    plan.run();
  }

  Stream stream_{context().gpu()};
  GpuDepth depth_{stream_};
  GpuTracker tracker_{stream_};
  Buffer<Surfel> model_{stream_};
  Buffer<Motion> motion_{stream_};
  Plan search_plan_{stream_};
  Plan shape_plan_{stream_};
};

class TrackerOnCpu final : public TrackerBackend {
 public:
  using TrackerBackend::TrackerBackend;

 private:
  TrackReport search(const DepthView& depth, const TrackRequest& request,
                     const SurfaceStorage& model) override {
    preprocess(depth, request);
    return tracker_.search(request, model.on_cpu);
  }

  void shape(const DepthView& depth, const TrackRequest& request, SurfaceStorage& into) override {
    preprocess(depth, request);
    shape_surface(context().pool(), tracker_.finest_depths(), request.levels[0].camera,
                  into.on_cpu);
  }

  void preprocess(const DepthView& depth, const TrackRequest& request) {
    convert_depth(context().pool(), depth, request.depth, metres_);
    tracker_.preprocess(request, metres_);
  }

  Plane metres_;
  CpuTracker tracker_{context().pool()};
};

}  // namespace
}  // namespace detail

Tracker::Tracker(const Device& device, const Camera& camera, const TrackerOptions& options) {
  detail::check_camera(camera);
  detail::check_depth_range(options.min_depth, options.max_depth);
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
