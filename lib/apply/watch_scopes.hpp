// Where the waits of a plan look: in the whole cluster for a kind that is spread widely, else in each namespace.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

class WatchScopes {
 public:
  // Runs the loop if the server has to be asked, so it is not for use inside a callback.
  WatchScopes(kube::Client& client, const plan::Plan& plan);

  // The namespace to watch for objects of `resource` in `ns`: that one, or "" for all.
  [[nodiscard]] std::string scope_of(const ApiResource& resource, const std::string& ns) const;

 private:
  std::set<GroupKind> everywhere_;
};

}  // namespace davit::apply
