// Registers a cv::Mat with an Eigen matrix, neither of which is copied, and checks the shift.
#include <Eigen/Core>
#include <cmath>
#include <opencv2/core.hpp>
#include <saccade/registration.hpp>

int main() {
  using Pixels = Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  constexpr int kBlock = 5;
  cv::Mat_<std::uint8_t> blocks(60, 80);
  cv::randu(blocks, 0, 256);
  cv::Mat_<std::uint8_t> scene(kBlock * blocks.rows, kBlock * blocks.cols);
  scene.forEach(
      [&](std::uint8_t& pixel, const int* at) { pixel = blocks(at[0] / kBlock, at[1] / kBlock); });

  // Both are crops, so their rows have gaps between them.
  const cv::Mat a = scene(cv::Rect(0, 0, 320, 240));
  const Pixels whole = Eigen::Map<Pixels>(scene.data, scene.rows, scene.cols);
  const auto b = whole.block(7, 12, 240, 320);

  saccade::Registration registration(saccade::Device({.backend = saccade::Backend::cpu}));
  const saccade::Alignment fit =
      registration.align({a.data, a.cols, a.rows, a.step},
                         {b.data(), static_cast<int>(b.cols()), static_cast<int>(b.rows()),
                          static_cast<std::size_t>(b.outerStride())});
  const Eigen::Map<const Eigen::Matrix<double, 3, 3, Eigen::RowMajor>> b_from_a(
      fit.homography().data());
  return fit && std::hypot(b_from_a(0, 2) + 12, b_from_a(1, 2) + 7) < 0.1 ? 0 : 1;
}
