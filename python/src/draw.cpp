// saccade/draw.hpp.
#include "bind.hpp"

namespace saccade::python {

void define_pictures(nb::module_& module) {
  using GreyView = ImageView<std::uint8_t>;
  using Flow = std::optional<float>;
  Class<Figure>(module, "Figure", "A drawing that can become pixels or an SVG.")
      .method("image", {}, &Figure::image, "Its pixels, as red, green and blue.")
      .method("write", {"path"}, &Figure::write,
              "Writes an SVG if the name ends in .svg, and otherwise a PNG.");

  define_function(module, "draw_keypoints", {"image", "keypoints"}, draw_keypoints,
                  "A circle for each row of keypoint_dtype, over a grey uint8 image.");
  const auto matches = [](GreyView a, GreyView b, std::span<const Correspondence<double>> rows,
                          std::optional<std::span<const bool>> mask) {
    if (!mask) return draw_matches(a, b, rows);
    return draw_matches(a, b, rows, std::vector<std::uint8_t>(mask->begin(), mask->end()));
  };
  define_function(module, "draw_matches", {"a", "b", "matches", "mask"}, +matches,
                  "Two grey uint8 images side by side, with a line for each row of x1, y1, x2, y2. "
                  "Those that the mask has as false are faint and grey.");
  const auto flow = [](FlowView field, Flow max_flow) {
    return draw_flow(field, max_flow.value_or(0));
  };
  define_function(
      module, "draw_flow", {"field", "max_flow"}, +flow,
      "Middlebury's colour code. max_flow pixels get the full colour; by default the fastest.");
  const auto needles = [](const Needles& map, FrameView frame, Flow max_flow) {
    return std::make_shared<Figure>(draw_needles(map, frame, max_flow.value_or(0)));
  };
  define_function(module, "draw_needles", {"needles", "frame", "max_flow"}, +needles,
                  "The arrows over a grey frame of the field's size. max_flow pixels get the full "
                  "length; by default the needles' own.");
  const auto mesh = [](const Mesh& shape, const std::optional<Trajectory>& trajectory,
                       const std::optional<Camera>& camera, std::optional<int> threads) {
    return draw_mesh(shape, trajectory.value_or(Trajectory()), camera.value_or(Camera()),
                     usable_threads(threads.value_or(0)));
  };
  define_function(
      module, "draw_mesh", {"mesh", "trajectory", "camera", "threads"}, +mesh,
      "The mesh from above and behind the cameras, with their path. Give the camera that "
      "scanned it if a focal length may be negative.");
  const auto path = [](const Trajectory& estimate, const std::optional<Trajectory>& truth) {
    return std::make_shared<Figure>(draw_trajectory(estimate, truth.value_or(Trajectory())));
  };
  define_function(
      module, "draw_trajectory", {"estimate", "truth"}, +path,
      "The path beside the true one, aligned as for the ATE, and their distance over time.");
}

}  // namespace saccade::python
