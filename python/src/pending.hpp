// saccade/pending.hpp: a class for each kind of result, which keeps the call's arrays alive.
#pragma once

#include "bind.hpp"

namespace saccade::python {

/// It is destroyed with the GIL held, which its lane never needs.
template <class Result>
struct PendingCall {
  std::vector<nb::object> arguments;
  Pending<Result> pending;  // It comes last, so that it is waited for before they are let go.
};

template <class Result>
struct Return<Pending<Result>> : Return<Made<PendingCall<Result>>> {
  static nb::object from(Call& call, const auto& work) {
    return call.adopt(
        class_of<PendingCall<Result>>,
        std::make_shared<PendingCall<Result>>(PendingCall<Result>{call.held(), call.run(work)}),
        Call::Lock::own);
  }
};

/// Each of a batch's results needs an owner of its own, from which it is fetched at first use.
template <class Result>
requires std::same_as<Result, FlowField> || std::same_as<Result, Features>
struct Return<std::vector<Result>> {
  static std::string type() { return Convert<std::vector<Result>>::type(Role::result); }
  static nb::object from(Call& call, const auto& work) {
    nb::list list;
    for (Result& result : call.run(work)) list.append(give(std::move(result), call.device));
    return list;
  }
};

template <class Result>
void define_pending(nb::module_& module, const char* name) {
  using Self = PendingCall<Result>;
  Class<Self>(module, name,
              "A call that is still at work. Leave its input unchanged until wait has returned.")
      .property(
          "ready", [](Self& call) { return call.pending.ready(); },
          "Whether wait would return at once.")
      .method(
          "wait", {}, [](Self& call) { return call.pending.wait(); },
          "Gives the result, or raises what the call raised.");
}

}  // namespace saccade::python
