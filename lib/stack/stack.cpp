#include "stack/stack.hpp"

#include "plan/option_table.hpp"

namespace davit::stack {

plan::Options Entry::with_keys(plan::Options options, const std::set<std::string>& given) const {
  for (const Option& each : plan::table_of(options).all) {
    const Json& value = member(keys, each.stack_key);
    if (!value.is_null() && !given.contains(long_name(each))) each.value.set(value, each.stack_key);
  }
  return options;
}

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
