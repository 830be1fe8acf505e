#include "saccade/needles.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <random>
#include <vector>

#include "runtime/buffer.hpp"
#include "runtime/device_context.hpp"
#include "support/backends.hpp"

namespace saccade::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;
using Field = Image<FlowVector>;

using NeedleMaps = BackendTest;
using TinyNeedleMaps = BackendTest;
using CudaNeedleMaps = BackendTest;
using GpuNeedleMaps = BackendTest;
SACCADE_TEST_ON_ALL(NeedleMaps);
SACCADE_TEST_ON_ALL(TinyNeedleMaps);
SACCADE_TEST_ON(CudaNeedleMaps, Backend::cuda);
SACCADE_TEST_ON_GPUS(GpuNeedleMaps);

template <class Element>
std::vector<Element> copied(std::span<const Element> elements) {
  return {elements.begin(), elements.end()};
}

/// A noisy vortex, with unknown vectors of every kind: scattered, and filling the top left corner.
Field whirl(int width, int height) {
  std::mt19937 random(width);
  std::uniform_real_distribution<float> noise(-1, 1);
  const std::vector<FlowVector> unknown{kUnknownFlow, {NAN, 1}, {1, -INFINITY}, {0, -2e9F}};
  Field field(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) {
      field(x, y) = {0.1F * (height / 2.0F - y) + noise(random),
                     0.1F * (x - width / 2.0F) + noise(random)};
      if (random() % 5 == 0 || x + y < 32) field(x, y) = unknown[random() % unknown.size()];
    }
  }
  return field;
}

FlowVector plain_mean(const Field& field, int left, int top, int side) {
  double u = 0;
  double v = 0;
  int count = 0;
  for (int y = top; y < top + side; ++y) {
    for (int x = left; x < left + side; ++x) {
      if (!is_known(field(x, y))) continue;
      u += field(x, y).u;
      v += field(x, y).v;
      ++count;
    }
  }
  return count == 0 ? kUnknownFlow
                    : FlowVector{static_cast<float>(u / count), static_cast<float>(v / count)};
}

/// The usual formula for a hue in degrees, at full saturation and value.
Vec3 pure_hue(double degrees) {
  const auto channel = [degrees](double offset) {
    const double k = std::fmod(offset + (degrees + 360) / 60, 6);
    return static_cast<float>(1 - std::clamp(std::min(k, 4 - k), 0.0, 1.0));
  };
  return {channel(5), channel(3), channel(1)};
}

double distance(const Vec3& a, const Vec3& b) {
  return std::hypot(a.x - b.x, a.y - b.y, a.z - b.z);
}

void expect_needle(const Needles& needles, int cell, float x_scale, float y_scale) {
  constexpr double kQuarterTurn = std::numbers::pi / 2;
  const FlowVector mean = is_known(needles.means()[cell]) ? needles.means()[cell] : FlowVector{};
  const double side = needles.cell_size();
  const double angle = std::atan2(mean.v, mean.u);
  const double speed = std::hypot(mean.u, mean.v);
  const double length = speed > 0 ? 14 * side / 16 * std::min(speed / needles.max_flow(), 1.0) : 0;
  const double half_width = std::min(length, 2.5 * side / 16);
  const std::array<double, 6> reach{0, half_width, length, length, half_width, 0};
  const std::array<double, 6> turn{0, -kQuarterTurn, 0, 0, kQuarterTurn, 0};
  const int row = cell / needles.columns();
  for (int corner = 0; corner < 6; ++corner) {
    const Vec3 vertex = needles.vertices()[6 * cell + corner];
    EXPECT_NEAR(
        vertex.x / x_scale,
        (cell % needles.columns() + 0.5) * side + reach[corner] * std::cos(angle + turn[corner]),
        1e-3);
    EXPECT_NEAR(vertex.y / y_scale,
                (row + 0.5) * side + reach[corner] * std::sin(angle + turn[corner]), 1e-3);
    EXPECT_EQ(vertex.z, corner % 5 == 0 ? 1 : 0.7F);
    EXPECT_LT(distance(needles.colors()[6 * cell + corner],
                       pure_hue(angle * 180 / std::numbers::pi - 180)),
              1e-4);
  }
}

void expect_map_of(const Field& field, const NeedleOptions& options, const Needles& needles) {
  const int side = options.cell_size;
  ASSERT_EQ(needles.columns(), field.width() / side);
  ASSERT_EQ(needles.rows(), field.height() / side);
  const int cells = needles.columns() * needles.rows();
  ASSERT_EQ(needles.means().size(), cells);
  ASSERT_EQ(needles.vertices().size(), 6 * cells);
  ASSERT_EQ(needles.colors().size(), 6 * cells);
  float fastest = 0;
  for (int cell = 0; cell < cells; ++cell) {
    const FlowVector mean =
        plain_mean(field, cell % needles.columns() * side, cell / needles.columns() * side, side);
    EXPECT_NEAR(needles.means()[cell].u, mean.u, 1e-4);
    EXPECT_NEAR(needles.means()[cell].v, mean.v, 1e-4);
    fastest = std::max(fastest, is_known(mean) ? std::hypot(mean.u, mean.v) : 0);
    expect_needle(needles, cell, options.x_scale != 0 ? options.x_scale : 1.0F / field.width(),
                  options.y_scale != 0 ? options.y_scale : 1.0F / field.height());
    ASSERT_FALSE(testing::Test::HasFailure()) << "cell " << cell << " of size " << side;
  }
  EXPECT_NEAR(needles.max_flow(), options.max_flow != 0 ? options.max_flow : fastest, 1e-4);
}

TEST_P(TinyNeedleMaps, FollowTheDefinition) {
  const Field field = whirl(270, 35);
  expect_map_of(field, {}, NeedleMap(device()).compute(field.view()));
}

TEST_P(NeedleMaps, FollowTheDefinitionAtAnyCellSize) {
  const Field field = whirl(1101, 259);
  for (const int side : {2, 7, 16, 17, 100, 129, 256}) {
    const NeedleOptions options{.cell_size = side};
    expect_map_of(field, options, NeedleMap(device(), options).compute(field.view()));
  }
}

TEST_P(NeedleMaps, TakeAGivenMaxFlowAndScales) {
  const Field field = whirl(75, 50);
  const NeedleOptions options{.cell_size = 1, .max_flow = 2, .x_scale = 1, .y_scale = -2};
  expect_map_of(field, options, NeedleMap(device(), options).compute(field.view()));
}

TEST_P(NeedleMaps, EveryArrowOfAConstantFieldIsExactlyThatFlow) {
  for (const int side : {16, 7}) {
    NeedleMap map(device(), {.cell_size = side});
    for (const FlowVector flow : {FlowVector{0.1F, -3.3F}, {-1234.567F, 1e-3F}, {2, 0}}) {
      Field field(203, 77, flow);
      EXPECT_THAT(copied(map.compute(field.view()).means()), Each(flow));
      for (std::size_t pixel = 0; pixel < field.size(); pixel += 3)
        field.data()[pixel] = kUnknownFlow;
      EXPECT_THAT(copied(map.compute(field.view()).means()), Each(flow));
    }
  }
}

TEST_P(NeedleMaps, AStillOrUnknownFieldGivesNeedlesOfNoLength) {
  for (const FlowVector flow : {FlowVector{}, kUnknownFlow}) {
    const Field field(64, 48, flow);
    const Needles needles = NeedleMap(device()).compute(field.view());
    EXPECT_EQ(needles.max_flow(), 0);
    expect_map_of(field, {}, needles);
  }
}

TEST_P(NeedleMaps, OneObjectTakesAnySizesAndItsResultsOutliveIt) {
  std::vector<Field> fields;
  std::vector<Needles> results;
  {
    NeedleMap map(device());
    for (const auto& [width, height] :
         {std::pair{64, 48}, {1, 1}, {333, 251}, {200, 15}, {15, 200}, {64, 48}, {16, 16}}) {
      fields.push_back(whirl(width, height));
      EXPECT_EQ(map.compute(whirl(80, 80).view()).means().size(), 25);
      results.push_back(map.compute(fields.back().view()));
    }
  }
  for (std::size_t i = 0; i < fields.size(); ++i) expect_map_of(fields[i], {}, results[i]);
  EXPECT_TRUE(Needles().vertices().empty());
}

TEST_P(NeedleMaps, ACroppedViewAndAnyThreadCountGiveTheSameBits) {
  const Field field = whirl(150, 100);
  Field crop(101, 70);
  for (int y = 0; y < crop.height(); ++y) std::copy_n(&field(3, 5 + y), crop.width(), &crop(0, y));
  const Needles packed =
      NeedleMap(Device({.backend = GetParam(), .threads = 1})).compute(crop.view());
  const Needles strided =
      NeedleMap(device()).compute(FlowView{&field(3, 5), 101, 70, 150 * sizeof(FlowVector)});
  EXPECT_EQ(copied(packed.means()), copied(strided.means()));
  EXPECT_EQ(copied(packed.vertices()), copied(strided.vertices()));
}

TEST_P(NeedleMaps, AComputedFieldGivesWhatItsViewDoesFromAnyDevice) {
  std::mt19937 random(1);
  Image<std::uint8_t> scene(70, 50);
  std::ranges::generate(scene, [&] { return random() % 256; });
  NeedleMap map(device());
  for (const Device& source : {device(), Device({.backend = Backend::cpu})}) {
    DenseFlow flow(source, {.preset = FlowPreset::fast});
    for (int shift = 0; shift < 3; ++shift) {
      const FlowField field = flow.compute(ImageView<std::uint8_t>{scene.data(), 66, 50, 70},
                                           ImageView<std::uint8_t>{&scene(shift, 0), 66, 50, 70});
      const std::vector<Vec3> chained = copied(map.compute(field).vertices());
      EXPECT_EQ(chained, copied(map.compute(field.view()).vertices()));
    }
  }
  EXPECT_THROW(map.compute(FlowField()), InvalidArgument);
}

TEST_P(NeedleMaps, BadInputIsNamed) {
  const auto is_refused = [](const char* words) {
    return ThrowsMessage<InvalidArgument>(HasSubstr(words));
  };
  const Field field(32, 32);
  const auto computing = [&](NeedleOptions options, FlowView view) {
    return [=, this] { NeedleMap(device(), options).compute(view); };
  };
  EXPECT_THAT(computing({.cell_size = 0}, field.view()), is_refused("cell size is 0"));
  EXPECT_THAT(computing({.cell_size = 257}, field.view()), is_refused("1 to 256"));
  EXPECT_THAT(computing({.max_flow = -1}, field.view()), is_refused("max flow is -1"));
  EXPECT_THAT(computing({.max_flow = NAN}, field.view()), is_refused("max flow is nan"));
  EXPECT_THAT(computing({.y_scale = INFINITY}, field.view()), is_refused("scales"));
  EXPECT_THAT(computing({}, {}), is_refused("empty"));
  EXPECT_THAT(computing({}, {field.data(), 32, 32, 32}), is_refused("stride"));
  EXPECT_THAT(computing({}, {field.data(), 32, 32, 0, Memory::cuda}), is_refused("CUDA memory"));
  EXPECT_THAT(computing({.cell_size = 1}, {field.data(), 4000, 4000}),
              ThrowsMessage<LimitExceeded>(HasSubstr("larger cell size")));
}

TEST_P(GpuNeedleMaps, TheSteadyStateAllocatesNothingAndWaitsOnce) {
  const Field field = whirl(64, 48);
  NeedleMap map(device());
  Needles needles;
  for (int run = 0; run < 4; ++run) needles = map.compute(field.view());
  const detail::GpuCounters& counters = detail::DeviceContext::of(device())->gpu()->counters();
  const long allocations = counters.allocations;
  const long waits = counters.waits;
  for (int run = 0; run < 4; ++run) needles = map.compute(field.view());
  EXPECT_EQ(counters.allocations, allocations);
  EXPECT_EQ(counters.waits, waits + 4);
}

TEST_P(CudaNeedleMaps, ReadAndLeaveTheirArraysOnTheGpu) {
  const Field field = whirl(150, 100);
  const detail::Stream stream(detail::DeviceContext::of(device())->gpu());
  detail::Buffer<FlowVector> resident(stream);
  resident.write({field.data(), field.size()});
  const auto* const first = static_cast<const FlowVector*>(resident.storage()->memory.get());
  constexpr std::size_t kStride = 150 * sizeof(FlowVector);
  NeedleMap map(device());
  for (int left = 0; left < 3; ++left) {
    const Needles needles = map.compute(FlowView{first + left, 140, 100, kStride, Memory::cuda});
    const Needles expected = map.compute(FlowView{field.data() + left, 140, 100, kStride});
    for (const auto& [on_gpu, on_host] : {std::pair{needles.device_vertices(), expected.vertices()},
                                          std::pair{needles.device_colors(), expected.colors()}}) {
      std::vector<Vec3> fetched(on_host.size());
      const detail::Storage borrowed{{resident.storage(), const_cast<Vec3*>(on_gpu)}};
      stream.queue->read(fetched.data(), borrowed, on_host.size_bytes());
      EXPECT_EQ(fetched, copied(on_host));
    }
  }
}

}  // namespace
}  // namespace saccade::test
