// What feature detectors give and the matcher takes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "saccade/image.hpp"

namespace saccade {

/// How two descriptors are compared.
enum class Metric {
  /// Descriptors are bytes, and the distance is the number of bits that differ.
  hamming,
  /// Descriptors are bytes, and the distance is the number of two-bit cells that differ. It is for
  /// ORB with WTA_K 3 or 4.
  hamming2,
  /// Descriptors are floats, and the distance is Euclidean.
  l2,
};

/// Rows of descriptors that somebody else owns, such as Features, a cv::Mat or a tensor.
struct DescriptorView {
  /// The address of the first row. For L2 it must be a multiple of 4.
  const void* data = nullptr;
  /// The number of rows, from 0 to 2^22. The whole set may take up to 1 GiB.
  int count = 0;
  /// The length of one descriptor, from 1 to 1,024: bytes for the Hamming metrics, and floats for
  /// L2.
  int length = 0;
  /// The metric also decides whether the rows hold bytes or floats.
  Metric metric = Metric::hamming;
  /// The bytes from one row's start to the next: at least a row's, and a multiple of 4 for L2. 0
  /// means that the rows have no padding.
  std::size_t stride_bytes = 0;
  /// Whether `data` and `signs` point into host or CUDA memory.
  Memory memory = Memory::host;
  /// For L2 only, this may point to each row's Keypoint::sign, with no padding. A negative row is
  /// never compared with a positive one, which saves time and wrong matches; 0 is compared with
  /// both.
  const std::int8_t* signs = nullptr;
};

}  // namespace saccade
