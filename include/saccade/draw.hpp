// Pictures of results. Input must be in host memory; anything else throws InvalidArgument.
#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <span>

#include "saccade/features.hpp"
#include "saccade/flow.hpp"
#include "saccade/geometry.hpp"
#include "saccade/homography.hpp"
#include "saccade/image.hpp"
#include "saccade/needles.hpp"
#include "saccade/trajectory.hpp"

namespace saccade {

namespace detail {
struct Drawing;
}

/// A drawing that can become pixels or an SVG. Copies share it, and it never changes.
class Figure {
 public:
  [[nodiscard]] Image<Rgb> image() const;
  /// Writes an SVG if the name ends in ".svg", and otherwise a PNG. Errors are as in io.hpp.
  void write(const std::filesystem::path& path) const;

 private:
  friend struct detail::Drawing;
  explicit Figure(std::shared_ptr<const detail::Drawing> drawing);
  std::shared_ptr<const detail::Drawing> drawing_;
};

/// A circle for each keypoint, with a radius along its angle and a colour for its octave. An image
/// over 4,096 pixels a side is shown shrunk, here and in draw_matches().
Image<Rgb> draw_keypoints(const ImageView<std::uint8_t>& image,
                          std::span<const Keypoint> keypoints);

/// The images side by side, with a line for each match in the colour of its place in `a`: right
/// matches then carry a smooth rainbow across. `mask` is empty, or has a value for each match;
/// those with 0 are faint and grey.
Image<Rgb> draw_matches(const ImageView<std::uint8_t>& a, const ImageView<std::uint8_t>& b,
                        std::span<const Correspondence<double>> matches,
                        std::span<const std::uint8_t> mask = {});
Image<Rgb> draw_matches(const ImageView<std::uint8_t>& a, const ImageView<std::uint8_t>& b,
                        std::span<const Correspondence<float>> matches,
                        std::span<const std::uint8_t> mask = {});

/// Middlebury's colour code (Baker et al. 2011): the hue is the direction, and white is no motion.
/// A flow of `max_flow` pixels gets the full colour; 0 takes the fastest in the field. Faster flow
/// is darker, and unknown flow is black.
Image<Rgb> draw_flow(const FlowView& field, float max_flow = 0);

/// An arrow from the centre of each cell whose flow is known, over the dimmed `frame`, which has
/// the field's size. A flow of `max_flow` pixels gets the full length, as the key in the corner
/// says; 0 takes Needles::max_flow().
Figure draw_needles(const Needles& needles, const FrameView& frame, float max_flow = 0);

/// The mesh, shaded and upright, from above and behind the cameras, with their path drawn over it.
/// Surfaces that face away are left out, so a room's near walls do not hide it. Either may be
/// empty. Give the `camera` that scanned it if a focal length may be negative, which mirrors the
/// world. `threads` is from 0 to 1024, and 0 means one for each core.
Image<Rgb> draw_mesh(const Mesh& mesh, const Trajectory& trajectory = {}, const Camera& camera = {},
                     int threads = 0);

/// Both paths, aligned as for the ATE and seen along the axis on which they move least, and the
/// distance between them over time. With no ATE it shows the estimate alone, which must have at
/// least one finite pose.
Figure draw_trajectory(const Trajectory& estimate, const Trajectory& truth = {});

/// Disparities in host memory, from blue for far to red for near, and black for holes.
Image<Rgb> draw_disparity(const ImageView<float>& disparity);

}  // namespace saccade
