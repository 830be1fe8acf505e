// The names of the RANSAC estimator's public enumerations.
#include "saccade/homography.hpp"

namespace saccade {

std::string_view to_string(MotionModel model) {
  if (model == MotionModel::translation) return "translation";
  if (model == MotionModel::similarity) return "similarity";
  return model == MotionModel::affine ? "affine" : "homography";
}

std::string_view to_string(FitMethod method) {
  if (method == FitMethod::lmeds) return "lmeds";
  return method == FitMethod::ransac ? "ransac" : "auto";
}

std::string_view to_string(FitStatus status) {
  if (status == FitStatus::found) return "found";
  return status == FitStatus::out_of_iterations ? "out of iterations" : "no model";
}

std::string_view to_string(FitReason reason) {
  switch (reason) {
    case FitReason::too_few_matches:
      return "too few matches";
    case FitReason::degenerate:
      return "the points coincide, lie on a line or fold the plane";
    case FitReason::chance_support:
      return "no more support than chance gives";
    case FitReason::low_coverage:
      return "the best model fits only a small part of the overlap";
    case FitReason::ambiguous:
      return "ambiguous: two different models fit alike";
    case FitReason::pure_rotation:
      return "pure rotation: the camera only turned, or moved too little to tell";
    case FitReason::flat_scene:
      return "flat scene: the points lie on one plane, or show too little parallax";
    case FitReason::none:
      break;
  }
  return "";
}

}  // namespace saccade
