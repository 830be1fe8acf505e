// The stated limits on input. Past them a call throws LimitExceeded before it allocates.
#pragma once

#include <cstdint>

namespace saccade::detail {

/// The longest side of a depth frame, in pixels. Pixel indices then fit a float exactly.
inline constexpr int kMaxDepthSide = 4096;
/// The frames in a .raw file: nine hours at 30 a second.
inline constexpr int kMaxRawFrames = 1'000'000;
/// A bag's chunk or message, once unpacked. It holds ten 4K colour images.
inline constexpr std::size_t kMaxBagRecordBytes = std::size_t{256} << 20U;
/// Of a frame's colour, padding included.
inline constexpr std::size_t kMaxColorBytes = std::size_t{1} << 30U;

/// The cells of a dense grid along one side, and in all: it then takes 4 GiB.
inline constexpr int kMaxDenseSide = 1 << 16;
inline constexpr std::int64_t kMaxDenseCells = std::int64_t{1} << 31;

/// The same for an occupancy grid, whose squared distances then fit an int.
inline constexpr int kMaxGridSide = 1 << 14;
inline constexpr std::int64_t kMaxGridCells = std::int64_t{1} << 28;

/// The descriptors in a set. A row's number and its Hamming distance then share a 32-bit key.
inline constexpr int kMaxDescriptors = 1 << 22;
/// In bytes, or floats for L2.
inline constexpr int kMaxDescriptorLength = 1024;
inline constexpr int kMaxDescriptorSetBytes = 1 << 30;

/// The matches of one robust fit, whose count then fits a float exactly, and its samples.
inline constexpr int kMaxFitMatches = 1 << 22;
inline constexpr int kMaxFitIterations = 100'000'000;

/// The longest side of a still, in pixels, and the most pixels that one may have.
inline constexpr int kMaxImageSide = 32767;
inline constexpr std::int64_t kMaxImagePixels = std::int64_t{1} << 28;

/// The same for dense flow: twice 8K. A float frame's bytes then fit an int.
inline constexpr int kMaxFlowSide = 16384;
inline constexpr std::int64_t kMaxFlowPixels = std::int64_t{1} << 26;

/// The longest side of a stereo image, and the bytes of its blocks' costs at all disparities.
inline constexpr int kMaxStereoSide = 8192;
inline constexpr std::int64_t kMaxStereoCosts = std::int64_t{1} << 31;

/// The cells of a needle map, whose arrays then take 640 MB.
inline constexpr int kMaxNeedleCells = 1 << 22;

/// The keypoints of each image that Registration matches.
inline constexpr int kMaxRegistrationFeatures = 16384;

/// The images of one mosaic.
inline constexpr std::size_t kMaxStitchedImages = 1000;

}  // namespace saccade::detail
