// Each allocation of each job is refused in turn. The call may fail, but must then work as if it
// never had. The CPU back end's memory is the heap's.

#include <cstdlib>
#include <functional>
#include <new>

#include "features/orb/pictures.hpp"
#include "flow/dense/frames.hpp"
#include "runtime/device_context.hpp"
#include "saccade/saccade.hpp"
#include "scene/planted_matches.hpp"
#include "scene/planted_views.hpp"
#include "support/backends.hpp"
#include "support/color.hpp"

namespace {

// Smaller ones are the standard library's and the test's own, and come from memory at hand.
constexpr std::size_t kLeastRefusedBytes = 4096;
thread_local long large_allocations_to_refusal = 0;

void* allocate(std::size_t bytes, std::size_t alignment) {
  const bool refused = bytes >= kLeastRefusedBytes && --large_allocations_to_refusal == 0;
  void* memory = nullptr;
  if (refused || posix_memalign(&memory, std::max(alignment, sizeof(void*)), bytes) != 0) {
    throw std::bad_alloc();
  }
  return memory;
}

}  // namespace

// Not inlined, or the compiler sees free() meet a pointer from new.
[[gnu::noinline]] void* operator new(std::size_t bytes) {
  return allocate(bytes, alignof(std::max_align_t));
}
// A stable sort asks in this way, and a sanitizer's own version would not suit the deletes below.
[[gnu::noinline]] void* operator new(std::size_t bytes, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(bytes);
}
[[gnu::noinline]] void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return allocate(bytes, static_cast<std::size_t>(alignment));
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/,
                                       std::align_val_t /*alignment*/) noexcept {
  std::free(memory);
}

namespace saccade::test {
namespace {

/// The calls of an object's life. The second needs more memory than the first.
constexpr std::array kSteps{0, 1, 0};

template <class Value>
std::string bytes_of(const Value* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(Value)};
}

template <class Range>
std::string bytes_of(const Range& values) {
  return bytes_of(values.data(), values.size());
}

class Shortage : public BackendTest {
 protected:
  /// Runs `life` with the first allocation after `start_counting` refused, then the second...
  void refuse_each_allocation(const std::function<void(const Device&)>& life) {
    const bool on_cpu = GetParam() == Backend::cpu;
    const Device used = on_cpu ? Device({.backend = Backend::cpu, .threads = 1}) : device();
    gpu_ = detail::DeviceContext::of(used)->gpu();
    do {
      ++refused_;
      life(used);
      ASSERT_FALSE(HasFailure()) << "with allocation " << refused_ << " refused";
    } while (stop_counting());
    EXPECT_GT(failures_, 0);
    EXPECT_TRUE(on_cpu || gpu_->counters().live_bytes == 0);
  }

  void start_counting() {
    if (gpu_) {
      gpu_->counters().refused_allocation = gpu_->counters().allocations + refused_;
    } else {
      large_allocations_to_refusal = refused_;
    }
  }

  template <class Call>
  auto until_done(const Call& call) {
    try {
      return call();
    } catch (const DeviceFailure&) {
      ++failures_;
    } catch (const std::bad_alloc&) {
      EXPECT_EQ(GetParam(), Backend::cpu);
      ++failures_;
    }
    return call();
  }

  /// `call(job, step)` gives the bytes of a result.
  template <class Job, class Options, class Call>
  void expect_the_same_answers(const Options& options, const Call& call) {
    const std::array expected = [&] {
      Job job(device(), options);
      return std::array{call(job, 0), call(job, 1)};
    }();
    refuse_each_allocation([&](const Device& used) {
      Job job(used, options);
      start_counting();
      for (const int step : kSteps) {
        EXPECT_TRUE(until_done([&] { return call(job, step); }) == expected.at(step)) << step;
      }
    });
  }

  [[nodiscard]] const Grey& first(int step) const { return firsts_.at(step); }
  [[nodiscard]] const Grey& second(int step) const { return seconds_.at(step); }

 private:
  /// Returns whether an allocation was refused.
  bool stop_counting() {
    if (!gpu_) return std::exchange(large_allocations_to_refusal, 0) <= 0;
    return gpu_->counters().refused_allocation.exchange(0) <= gpu_->counters().allocations;
  }

  std::array<Grey, 2> firsts_{rectangles(100, 90), rectangles(150, 130)};
  std::array<Grey, 2> seconds_{rectangles(100, 90, 2), rectangles(150, 130, 2)};
  std::shared_ptr<detail::Gpu> gpu_;
  long refused_ = 0;
  int failures_ = 0;
};
SACCADE_TEST_ON_ALL(Shortage);

std::string bytes_of_features(const Features& features) {
  const DescriptorView rows = features.descriptors();
  return bytes_of(features.keypoints()) +
         bytes_of(static_cast<const char*>(rows.data), std::size_t{1} * rows.count * rows.length);
}

TEST_P(Shortage, Orb) {
  expect_the_same_answers<Orb>(OrbOptions{.levels = 3}, [&](Orb& orb, int step) {
    return bytes_of_features(orb.detect(first(step).view()));
  });
}

TEST_P(Shortage, Surf) {
  expect_the_same_answers<Surf>(SurfOptions{.octaves = 1}, [&](Surf& surf, int step) {
    return bytes_of_features(surf.detect(first(step).view()));
  });
}

TEST_P(Shortage, Sift) {
  expect_the_same_answers<Sift>(SiftOptions{.upscale = false}, [&](Sift& sift, int step) {
    return bytes_of_features(sift.detect(first(step).view()));
  });
}

TEST_P(Shortage, PointTracker) {
  expect_the_same_answers<PointTracker>(
      PointTrackerOptions{.max_points = 40}, [&](PointTracker& tracker, int step) {
        const std::vector<Point2> corners = tracker.detect(first(step).view());
        return bytes_of(tracker.track(first(step).view(), second(step).view(), corners).second);
      });
}

TEST_P(Shortage, PoseEstimator) {
  const std::array views{scene::plant_views({.count = 30, .inlier_share = 1}),
                         scene::plant_views({.count = 300, .inlier_share = 0.8})};
  expect_the_same_answers<PoseEstimator>(
      PoseOptions{.max_iterations = 32}, [&](PoseEstimator& estimator, int step) {
        return bytes_of(
            estimator.absolute(views.at(step).sightings, scene::ViewRecipe{}.camera).pose.rotation);
      });
}

TEST_P(Shortage, Matcher) {
  const Image<float> values = scaled<float>(noise(32, 600), 1);
  expect_the_same_answers<Matcher>(MatcherOptions{.mutual = true}, [&](Matcher& job, int step) {
    std::string bytes;
    for (const Metric metric : {Metric::hamming, Metric::l2}) {
      const int count = step == 0 ? 40 : 300;
      bytes += bytes_of(
          job.match({values.data(), count, 32, metric}, {&values(0, 20), count, 32, metric})
              .pairs());
    }
    return bytes;
  });
}

TEST_P(Shortage, Homography) {
  const std::array planted{scene::plant_matches({.count = 100, .inlier_share = 0.8}),
                           scene::plant_matches({.count = 1000, .inlier_share = 0.8})};
  expect_the_same_answers<HomographyEstimator>(
      HomographyOptions{}, [&](HomographyEstimator& estimator, int step) {
        const HomographyFit fit = estimator.estimate(planted.at(step).matches);
        return bytes_of(fit.homography()) + bytes_of(fit.mask());
      });
}

TEST_P(Shortage, Registration) {
  expect_the_same_answers<Registration>(
      RegistrationOptions{.max_features = 100}, [&](Registration& job, int step) {
        return bytes_of(job.align(first(step).view(), second(step).view()).homography());
      });
}

TEST_P(Shortage, Flow) {
  expect_the_same_answers<DenseFlow>(
      FlowOptions{.preset = FlowPreset::fast, .validity = true}, [&](DenseFlow& flow, int step) {
        return bytes_of(copied(flow.compute(first(step).view(), second(step).view())));
      });
}

TEST_P(Shortage, Needles) {
  const std::array fields{Field(40, 30, {1, 2}), Field(90, 70, {3, -1})};
  expect_the_same_answers<NeedleMap>(NeedleOptions{.cell_size = 4}, [&](NeedleMap& map, int step) {
    return bytes_of(map.compute(fields.at(step).view()).vertices());
  });
}

// A pool that cannot grow is reported as full, so the map may differ, but the scan must go on.
TEST_P(Shortage, Slam) {
  const Camera camera = scene::default_camera(96, 72);
  const std::array frames{Rgbd(0, camera), Rgbd(2, camera), Rgbd(4, camera)};
  refuse_each_allocation([&](const Device& used) {
    Slam slam(used, camera, {.voxel_size = 0.05F});
    start_counting();
    SlamResult result;
    for (const Rgbd& frame : frames) {
      result = until_done([&] { return slam.process(frame.frame()); });
    }
    EXPECT_EQ(result.status, TrackingStatus::tracked);
    EXPECT_LT(metres_apart(result.world_from_camera, true_pose(4)), 0.02);
    EXPECT_GT(until_done([&] { return slam.mesh(); }).triangles.size(), 1000);
  });
}

}  // namespace
}  // namespace saccade::test
