#include "stack/stack.hpp"

namespace davit::stack {

Entries Target::entries_in(const std::string& usual_ns, Entry::State state) const {
  throw_if_any(problems);
  Entries found = filtered(entries.get(), [&](const Entry& each) { return each.state == state; });
  for (Entry& each : found) {
    if (each.app.ns.empty()) each.app.ns = ns.empty() ? usual_ns : ns;
  }
  return found;
}

std::shared_future<Entries> known(Entries entries) {
  std::promise<Entries> promise;
  promise.set_value(std::move(entries));
  return promise.get_future().share();
}

const Target* Stack::find_target(const std::string& target) const {
  const auto found = std::ranges::find(targets, target, &Target::name);
  return found == targets.end() ? nullptr : &*found;
}

}  // namespace davit::stack
