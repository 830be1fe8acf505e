// SURF as OpenCV's CPU version defines it, written plainly, and how near a result comes to it.
#pragma once

#include <gtest/gtest.h>

#include "features/orb/pictures.hpp"

namespace saccade::test {

/// A result in a form that compares with ==.
struct Blobs {
  Blobs() = default;
  explicit Blobs(const Features& features);

  friend bool operator==(const Blobs&, const Blobs&) = default;

  std::vector<Keypoint> keypoints;
  std::vector<std::vector<float>> descriptors;
};

inline Blobs find_blobs(const Device& device, const SurfOptions& options, const Grey& image,
                        const Grey& mask = {}) {
  return Blobs(Surf(device, options).detect(image.view(), mask.view()));
}

Blobs reference_blobs(const SurfOptions& options, const Grey& image, const Grey& mask = {});
Blobs reference_description(const SurfOptions& options, const Grey& image,
                            const std::vector<Keypoint>& keypoints);

/// Both have about as many keypoints. 99% of those expected are found within 0.1 px, with their
/// size, octave and sign; 99% of those within 1 degree; and the median distance between
/// descriptors is under 0.02.
testing::AssertionResult are_interchangeable(const Blobs& found, const Blobs& expected);

}  // namespace saccade::test
