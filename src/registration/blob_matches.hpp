// Registration's first step with SURF or SIFT in place of ORB.
#pragma once

#include <variant>

#include "registration/stages.hpp"
#include "saccade/matching.hpp"
#include "saccade/registration.hpp"

namespace saccade::detail {

class BlobMatches {
 public:
  /// One of the options' `surf` and `sift` is set.
  BlobMatches(const Device& device, const RegistrationOptions& options);

  void set_first(const GreyView& first) { keep_first(detect({&first, 1})[0]); }
  /// A null `first` keeps the last one. The result lasts until the next call.
  const KeypointMatches& match(const GreyView* first, const GreyView& second);

 private:
  std::vector<Features> detect(std::span<const GreyView> images);
  void keep_first(Features features);

  std::variant<Surf, Sift> detector_;
  Matcher matcher_;
  Features first_;
  KeypointMatches matches_;
};

}  // namespace saccade::detail
