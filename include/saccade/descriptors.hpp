// What feature detectors give and the matcher takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "saccade/image.hpp"

namespace saccade {

/// How two descriptors are compared.
enum class Metric {
  hamming,   ///< Bytes; the number of bits that differ.
  hamming2,  ///< Bytes; the number of two-bit cells that differ, for ORB with WTA_K 3 or 4.
  l2,        ///< Floats; the Euclidean distance.
};

/// Rows of descriptors that somebody else owns, such as Features, a cv::Mat or a tensor.
struct DescriptorView {
  const void* data = nullptr;
  int count = 0;
  int length = 0;  ///< Of one descriptor: bytes for the Hamming metrics, floats for L2.
  Metric metric = Metric::hamming;
  std::size_t stride_bytes = 0;  ///< From one row's start to the next; 0 means no padding.
  Memory memory = Memory::host;
  /// Optional, for L2: each row's Keypoint::sign, with no padding, in the same kind of memory as
  /// `data`. A negative row is never compared with a positive one; 0 is compared with both.
  const std::int8_t* signs = nullptr;
};

}  // namespace saccade
