// How the command fails: a message and an exit status.
#pragma once

#include <exception>
#include <new>
#include <string>

#include "saccade/error.hpp"

namespace saccade::cli {

inline constexpr int kExitDone = 0;
inline constexpr int kExitNoAnswer = 1;
inline constexpr int kExitBadInput = 2;
inline constexpr int kExitSystemFailure = 3;
inline constexpr int kExitSignalBase = 128;  ///< Plus the signal's number, as shells report it.

struct Failure {
  int exit_status = kExitSystemFailure;
  std::string message;
};

inline Failure to_failure(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) {
    return {kExitSystemFailure, "out of memory"};
  }
  const bool bad_input = dynamic_cast<const Error*>(&error) != nullptr &&
                         dynamic_cast<const DeviceFailure*>(&error) == nullptr;
  return {bad_input ? kExitBadInput : kExitSystemFailure, error.what()};
}

}  // namespace saccade::cli
