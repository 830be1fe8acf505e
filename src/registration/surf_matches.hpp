// Registration's first step with SURF in place of ORB.
#pragma once

#include "registration/stages.hpp"
#include "saccade/matching.hpp"

namespace saccade::detail {

class SurfMatches {
 public:
  SurfMatches(const Device& device, const SurfOptions& surf, const MatcherOptions& matcher)
      : surf_(device, surf), matcher_(device, matcher) {}

  void set_first(const GreyView& first) { keep_first(surf_.detect(first)); }
  /// A null `first` keeps the last one. The result lasts until the next call.
  const KeypointMatches& match(const GreyView* first, const GreyView& second);

 private:
  void keep_first(Features features);

  Surf surf_;
  Matcher matcher_;
  Features first_;
  KeypointMatches matches_;
};

}  // namespace saccade::detail
