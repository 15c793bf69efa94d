// Puts the steps of a stack's run in order: its targets, its apps, and what they prune late.
#pragma once

#include <ranges>

#include "stack/needs.hpp"

namespace davit::stack {

struct Plan;

using AppPlans = std::vector<std::optional<deploy::Prepared>>;

struct Step {
  enum class Kind : std::uint8_t {
    app,
    prunes,
    target,  // Makes its Namespaces, and locks the stack's record.
  };

  Kind kind = Kind::app;
  std::size_t index = 0;  // Of an app, or of a connection.
  plan::PruneStage stage{};
};

struct Schedule {
  std::vector<Step> steps;  // The first are the apps', in their positions.
  graph::Dag order;
  plan::Findings findings;
};

// Whether the app has prunes, which wait until the others have succeeded and are done with what it prunes.
bool prunes_late(const Plan& plan, std::size_t app);

// The apps must have their plans.
Schedule schedule_of(const Plan& plan);

// A plan with a step for each selected app, as the kind App, to be shown like any other order.
plan::Plan order_as_plan(const Plan& plan, bool of_delete);

}  // namespace davit::stack
