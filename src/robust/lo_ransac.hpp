// The host's loop of LO-RANSAC (Chum, Matas and Kittler 2003), for any model.
#pragma once

#include <algorithm>
#include <numeric>

#include "robust/kernels/ransac.h"
#include "runtime/interrupt.hpp"

namespace saccade::detail {

/// Samples are drawn in rounds, which double from the first size to the greatest.
struct Rounds {
  int first_size = 0;
  int max_size = 0;
  int max_iterations = 0;
};

/// Searches until the model is confident or the iterations run out, and returns the samples drawn.
/// The model keeps its best result, and has:
///
///   draw(first, end, score_to_beat)   solves and scores those samples, and returns a range of the
///                                     best hypotheses, each with a `score`, the highest first
///   optimize_locally(hypothesis)
///   is_confident(samples_drawn)       the stopping rule
template <class Model>
int lo_ransac(Model& model, const Rounds& rounds, InterruptWatch* watch = nullptr) {
  int drawn = 0;
  float best_score = 0;
  while (!model.is_confident(drawn) && drawn < rounds.max_iterations &&
         (watch == nullptr || !watch->is_interrupted())) {
    const int end = std::min(drawn + std::clamp(drawn, rounds.first_size, rounds.max_size),
                             rounds.max_iterations);
    for (const auto& hypothesis : model.draw(drawn, end, kMinLoScoreRatio * best_score)) {
      if (hypothesis.score <= kMinLoScoreRatio * best_score) break;
      best_score = std::max(best_score, hypothesis.score);
      model.optimize_locally(hypothesis);
    }
    drawn = end;
  }
  return drawn;
}

/// A step near the golden section and coprime with `count`. Any run of matches that are taken by it
/// draws evenly on all, so scoring can bail out early.
inline std::size_t shuffling_step(std::size_t count) {
  std::size_t step = count * 382 / 1000 + 1;
  while (std::gcd(step, count) != 1) ++step;
  return step;
}

}  // namespace saccade::detail
