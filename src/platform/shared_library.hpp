// Drivers are opened at run time, so that one binary starts on machines that have none.
#pragma once

#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

#include "saccade/error.hpp"

// Two steps, so that a name which its header maps to a versioned symbol is expanded first.
#define SACCADE_QUOTE(name) #name
/// Declares a member that holds the function `name` of the SharedLibrary `library`.
// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a name that is being declared.
#define SACCADE_IMPORT(name) \
  decltype(&::name) name = library.function<decltype(&::name)>(SACCADE_QUOTE(name))
// NOLINTEND(bugprone-macro-parentheses)

namespace saccade::detail {

/// Never closed: drivers leave threads and exit handlers behind.
class SharedLibrary {
 public:
  /// `what` is its name for users, such as "NVIDIA driver".
  SharedLibrary(const char* file, std::string_view what)
      : what_(what), handle_(dlopen(file, RTLD_NOW | RTLD_LOCAL)) {
    if (handle_ == nullptr) throw DeviceFailure(fmt::format("no {} ({})", what_, dlerror()));
  }

  template <class Function>
  Function function(const char* name) const {
    void* address = dlsym(handle_, name);
    if (address == nullptr) {
      throw DeviceFailure(fmt::format("the {} is too old: it lacks {}", what_, name));
    }
    return reinterpret_cast<Function>(address);
  }

 private:
  std::string_view what_;
  void* handle_;
};

}  // namespace saccade::detail
