#include "deploy/documents.hpp"

#include "base/text.hpp"
#include "compat/policies.hpp"
#include "deploy/chart.hpp"
#include "plan/hooks.hpp"
#include "source/load.hpp"

namespace davit::deploy {
namespace {

using plan::HookPhase;

// Those that the record says there are, and that are still to run.
std::vector<std::string> expected_hooks(const plan::Settings& settings, HookPhase phase) {
  std::vector<std::string> names;
  for (const plan::Hook::When when : {plan::Hook::When::before, plan::Hook::When::after}) {
    if (plan::has_ended({phase, when}, settings)) continue;
    const std::string event = plan::name_of({phase, when}) + " ";
    for (const std::string& each : settings.stored_hooks.value_or(std::set<std::string>{})) {
      if (each.starts_with(event) && !is_among(each.substr(event.size()), names))
        names.push_back(each.substr(event.size()));
    }
  }
  return names;
}

void add_stored_hooks(kube::Client& client, const state::Record& record, HookPhase phase, Request& request) {
  const std::vector<std::string> expected = expected_hooks(record.settings, phase);
  if (record.settings.stored_hooks && expected.empty()) return;
  std::optional<state::Input> stored;
  try {
    stored = state::last_input(client, record, /*of_whole_app=*/true);
  } catch (const Error& error) {
    if (phase == HookPhase::test) throw;
    if (!expected.empty())
      throw Error(fmt::format("the app has delete hooks, but davit {}", error.what()),
                  std::string(plan::delete_without_hooks));
  }
  if (stored) {
    request.documents = std::move(stored->documents);
    request.options.placement.default_ns = stored->options.placement.default_ns;
    request.options.placement.into_ns = stored->options.placement.into_ns;
    request.options.placement.map_ns = stored->options.placement.map_ns;
  } else if (!expected.empty() || phase == HookPhase::test) {
    request.findings.add(
        phase == HookPhase::test ? plan::Severity::error : plan::Severity::warning, plan::Code::missing_hooks,
        {.message = expected.empty()
                        ? "the app's manifests are not stored, so its tests are not known"
                        : fmt::format("the app's manifests are not stored, so these {} cannot run: {}",
                                      phase == HookPhase::test ? "tests" : "delete hooks", some_of(expected, 10)),
         .hint = "Deploy it again first, with --history-max 1 or more and the right to create Secrets."});
  }
}

std::vector<Json> hooks_for_later(const Objects& documents) {
  std::vector<Json> bodies;
  for (const Object& each : documents) {
    const plan::Hook hook = compat::hook_in(each).value_or(plan::Hook{});
    if (std::ranges::any_of(hook.events, plan::runs_from_revision)) bodies.push_back(each.body());
  }
  return bodies;
}

}  // namespace

Request with_documents(kube::Client* client, Request request, observe::AppState& app) {
  const plan::Options& options = request.options;
  const HookPhase phase = options.goal == plan::Goal::delete_app ? HookPhase::delete_app : options.hook_phase;
  const bool runs_stored_hooks =
      (phase == HookPhase::delete_app || phase == HookPhase::test) && options.runs_hooks && !options.kapp.is_partial();
  if (request.to_render) {
    add_chart(client, *request.to_render, app, request);
  } else if (client != nullptr && app.record && runs_stored_hooks) {
    add_stored_hooks(*client, *app.record, phase, request);
  }
  source::name_hooks(request.documents);
  return request;
}

bool differs_from_stored(kube::Client& client, const Request& request, observe::AppState& app) {
  if (!app.record || request.options.kapp.is_partial()) return false;
  const state::Record& record = *app.record;
  const state::Revision& last = state::last_deployed(record);
  // Later stages go by that, to tell whether the release got through this one.
  if (last.rollback_to != 0 && !request.options.remembered.stack.empty()) return true;
  const state::RenderedChart chart = request.chart.value_or(state::RenderedChart{});
  if (last.chart != chart.name || last.chart_version != chart.version) return true;
  const std::vector<Json> hooks = hooks_for_later(request.documents);
  const std::set<ObjectId>& elsewhere = request.options.owned_by_others;
  const bool gives_objects =
      std::ranges::any_of(elsewhere, [&](const ObjectId& id) { return record.inventory.contains(id); });
  if (!request.chart && hooks.empty() && !gives_objects) return false;
  const std::optional<state::Input>& stored = observe::last_input(client, app);
  // Hooks are worth storing as soon as that can be done.
  if (!stored) return !hooks.empty() && request.options.remembered.history_max > 0;
  // Otherwise the warning about what was kept would come again and again.
  const bool files_count = request.to_render && request.to_render->has_unstable_values;
  const state::RenderedChart earlier = stored->chart.value_or(state::RenderedChart{});
  return earlier.values != chart.values || (files_count && earlier.digest != chart.digest) ||
         hooks_for_later(stored->documents) != hooks || (gives_objects && stored->options.owned_by_others != elsewhere);
}

}  // namespace davit::deploy
