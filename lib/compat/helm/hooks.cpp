#include "compat/helm/hooks.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::compat {
namespace {

constexpr std::string_view hook_annotation = "helm.sh/hook";

std::vector<std::string> words_of(const Object& object, std::string_view annotation) {
  std::vector<std::string> words = split(lower(object.annotation(annotation)), ',');
  for (std::string& word : words) word = std::string(trim(word));
  std::erase(words, "");
  return words;
}

// Such as "pre-install"; empty if it is no hook of this phase. One that is both runs once, before.
std::string event_in(const Object& object, HookPhase phase) {
  if (phase == HookPhase::none) return "";
  for (std::string event : {"pre-", "post-"}) {
    event += phase == HookPhase::install ? "install" : "upgrade";
    if (is_among(event, words_of(object, hook_annotation))) return event;
  }
  return "";
}

bool holds_others(const Object& object) {
  return object.is(kinds::crd) || object.is(kinds::name_space) || object.is(kinds::claim) || object.is(kinds::volume);
}

void run_hook(plan::Step& step, const std::string& event) {
  std::vector<std::string> policies = words_of(step.object, "helm.sh/hook-delete-policy");
  // A Job or Pod that stayed would not run again.
  if (policies.empty() || step.object.is(kinds::job) || step.object.is(kinds::pod)) {
    policies.emplace_back("before-hook-creation");
  }
  if (holds_others(step.object) || step.marks.adopted) policies.clear();
  step.policy.awaited = true;
  step.policy.is_run = true;
  step.policy.deleted_on_success = is_among("hook-succeeded", policies);
  step.policy.deleted_on_failure = is_among("hook-failed", policies);
  step.note = event + " hook";
  if (!step.live) {
    step.action = plan::Action::create;
  } else if (step.action != plan::Action::create && is_among("before-hook-creation", policies)) {
    step.action = plan::Action::replace;
    step.check = plan::Check::not_needed;
  }
}

}  // namespace

// crd-install is of Helm 2, and asks only for the order that a CRD has anyway.
bool is_hook(const Object& object) { return !is_among(object.annotation(hook_annotation), {"", "crd-install"}); }

void drop_other_hooks(Objects& documents, Diagnostics& warnings) {
  std::vector<std::string> names;
  std::erase_if(documents, [&](const Object& each) {
    if (!is_hook(each) || !event_in(each, HookPhase::install).empty() || !event_in(each, HookPhase::upgrade).empty()) {
      return false;
    }
    names.push_back(fmt::format("{} ({})", each.id().str(each.id().ns), each.annotation(hook_annotation)));
    return true;
  });
  if (!names.empty()) {
    warnings.push_back({.message = "only install and upgrade hooks run; skipped: " + some_of(names, 10)});
  }
}

void rest_hooks(plan::DesiredState& want, HookPhase phase) {
  for (const Object& manifest : want.manifests) {
    if (is_hook(manifest) && event_in(manifest, phase).empty()) want.untouched.insert(manifest.id());
  }
}

void run_hooks(plan::Plan& draft, const plan::ClusterState& cluster, HookPhase phase, bool notes_resting) {
  for (plan::Step& step : draft.steps) {
    if (step.leaves() || !is_hook(step.object)) continue;
    const std::string event = event_in(step.object, phase);
    if (event.empty()) {
      // Listing someone else's object would make it the app's to delete.
      const bool is_ours =
          !step.live || cluster.inventory.contains(step.id()) || cluster.previous_owners.contains(step.id());
      if (notes_resting && is_ours) draft.inventory[step.id()].finished = step.marks.digest;
    } else if (step.action != plan::Action::skip && step.action != plan::Action::unknown) {
      run_hook(step, event);
      draft.inventory[step.id()].finished.clear();
    }
  }
}

bool calls_for_upgrade_hooks(const plan::Plan& plan, const plan::ClusterState& cluster, bool last_succeeded) {
  const auto is_upgrade_hook = [](const plan::Step& step) {
    return !step.leaves() && !event_in(step.object, HookPhase::upgrade).empty();
  };
  const auto is_news = [&](const plan::Step& step) {
    if (!is_upgrade_hook(step)) {
      const bool only_changes_hands =
          (step.action == plan::Action::take_over && step.changes.empty()) || step.is_other_tools_record();
      return step.writes() && !only_changes_hands;
    }
    const auto entry = cluster.inventory.find(step.id());
    if (!cluster.has_record || entry == cluster.inventory.end()) return cluster.has_record;
    // A record of format 1 knows it as an ordinary object.
    const bool ran_as_object = entry->second.finished.empty() && last_succeeded && step.live &&
                               marks_of(*step.live).digest == step.marks.digest;
    return entry->second.finished != step.marks.digest && !ran_as_object;
  };
  return std::ranges::any_of(plan.steps, is_upgrade_hook) && std::ranges::any_of(plan.steps, is_news);
}

std::vector<graph::Rule> hook_order(const plan::Plan& draft, HookPhase phase) {
  // Before or after the rest, then by weight; then what runs pods, one at a time by name, after what does not.
  using Turn = std::tuple<int, long long, std::string>;
  std::map<Turn, graph::Rule> turns;
  for (graph::Node node = 0; node < draft.steps.size() && phase != HookPhase::none; ++node) {
    const Object& object = draft.steps[node].object;
    const std::string event = event_in(object, phase);
    // A hook may need a Namespace or CRD of the app, which Helm makes beforehand.
    if (draft.steps[node].leaves() ||
        (event.empty() && (is_hook(object) || object.is(kinds::crd) || object.is(kinds::name_space)))) {
      continue;
    }
    const long long weight = parse_integer(trim(object.annotation("helm.sh/hook-weight"))).value_or(0);
    graph::Rule& turn = turns[event.empty() ? Turn{}
                                            : Turn{event.starts_with("pre-") ? -1 : 1, weight,
                                                   kinds::is_workload(object.id()) ? object.id().name : ""}];
    turn.then.push_back(node);
    turn.reason = event.empty() ? "" : fmt::format("{} hook of weight {}", event, weight);
  }
  std::vector<graph::Rule> rules;
  const graph::Rule* earlier = nullptr;
  for (const auto& [turn, own] : turns) {
    if (earlier != nullptr) {
      rules.push_back({earlier->then, own.then, graph::Need::settled, graph::Strength::inferred,
                       own.reason.empty() ? earlier->reason : own.reason});
    }
    earlier = &own;
  }
  return rules;
}

}  // namespace davit::compat
