// Registration's search when the first try leaves doubt. It takes guesses from one source after
// another, cheapest first, tests each on its overlap, and stops at one that is beyond doubt.
#pragma once

#include <functional>

#include "registration/keypoint_guesses.hpp"
#include "registration/overlap_check.hpp"
#include "registration/shift_search.hpp"

namespace saccade::detail {

/// The guesses that the search cannot make for itself.
struct GivenGuesses {
  std::optional<Matrix3> from_caller;
  std::vector<Matrix3> from_keypoints;
  std::vector<Matrix3> from_correlation;
  std::function<std::vector<Matrix3>()> from_tilted_views;
};

struct SearchResult {
  std::optional<Candidate> found;
  /// Why nothing was found. It is FitReason::chance_support unless some guess had real support.
  FitReason reason = FitReason::none;
  bool made_later_tries = false;
};

class ModelSearch {
 public:
  ModelSearch(const Device& device, const RegistrationOptions& options);

  SearchResult search(const PyramidPair& images, const GivenGuesses& given);
  [[nodiscard]] const OverlapCheck& check() const { return check_; }

 private:
  struct Guesses {
    std::vector<Matrix3> maps;
    std::vector<Candidate> checked;  ///< It has one for each map, or none.
  };

  /// Spare threads check all of the guesses before it is known which are needed. No result depends
  /// on that.
  [[nodiscard]] Guesses check_ahead(const PyramidPair& images, std::vector<Matrix3> maps) const;
  /// Tests guesses until one is beyond doubt, and returns whether one was.
  bool test(const PyramidPair& images, Guesses guesses, GuessSource source);
  bool test(const PyramidPair& images, std::vector<Matrix3> maps, GuessSource source);
  bool follow_guess(const PyramidPair& images, const Matrix3& guess);
  void make_later_tries(const PyramidPair& images, const GivenGuesses& given);
  KeypointGuesses& keypoints();
  [[nodiscard]] const Candidate* best() const;
  [[nodiscard]] FitReason reason_for_none() const;

  Device device_;
  RegistrationOptions options_;
  ThreadPool& pool_;
  bool has_spare_threads_;
  OverlapCheck check_;
  ShiftSearch shifts_;
  ShiftSearch turns_;  ///< It may run at the same time as `shifts_`.
  std::optional<KeypointGuesses> keypoints_;
  std::vector<Candidate> candidates_;
};

}  // namespace saccade::detail
