// The plan of a stack: the plan of each app, and the order among them.
#pragma once

#include "stack/order.hpp"
#include "stack/ownership.hpp"

namespace davit::stack {

struct Promotion {
  plan::Findings findings;
  Awaited awaited;
};

struct Plan {
  Stack stack;
  Options options;
  Connections connections;
  StackRecords records;
  Apps apps;
  std::vector<Share> shares;  // These have the positions of the apps.
  Needs needs;
  AppPlans plans;
  Schedule schedule;
  plan::Findings findings;  // About no one app's plan.
  Awaited awaited;

  [[nodiscard]] const deploy::Prepared* plan_of(std::size_t app) const {
    const std::optional<deploy::Prepared>& own = plans[app];
    return own ? &*own : nullptr;
  }
  [[nodiscard]] bool changes_objects(std::size_t app) const { return plans[app] && plan_of(app)->plan.writes(); }

  // A lock that a killed run has left is taken away, so that no later run waits for it.
  [[nodiscard]] bool writes(std::size_t record) const {
    return needs.members[record] != records[record].members ||
           std::ranges::any_of(records[record].apps, [&](std::size_t app) {
             const deploy::Prepared* own = plan_of(app);
             return own != nullptr &&
                    (own->writes() || (app == records[record].own_app && !own->app.dead_lock.token.empty()));
           });
  }
  [[nodiscard]] bool writes() const {
    return std::ranges::any_of(std::views::iota(std::size_t{0}, needs.members.size()),
                               [&](std::size_t record) { return writes(record); });
  }
};

}  // namespace davit::stack
