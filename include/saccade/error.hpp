// The exceptions that Saccade throws. A message names the thing, its value and the way out.
// "Tracking lost" and the like are results with a reason, not exceptions.
#pragma once

#include <stdexcept>

namespace saccade {

/// The base of everything that Saccade throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An option or an input that the call cannot work with.
class InvalidArgument : public Error {
 public:
  using Error::Error;
};

/// A file that is missing, cut short or not what its name promises.
class BadFile : public Error {
 public:
  using Error::Error;
};

/// A failure outside the input: no such back end, a driver's error, no memory, a full disk.
class DeviceFailure : public Error {
 public:
  using Error::Error;
};

/// An input beyond one of the stated limits.
class LimitExceeded : public Error {
 public:
  using Error::Error;
};

}  // namespace saccade
