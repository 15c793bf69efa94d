#include "deploy/render.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "compat/policies.hpp"
#include "plan/hooks.hpp"
#include "source/load.hpp"
#include "state/saved_plan.hpp"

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

Rendered stored_hooks(Reader& reader, const plan::Options& options, const observe::AppState& app) {
  const HookPhase phase = options.goal == plan::Goal::delete_app ? HookPhase::delete_app : options.hook_phase;
  if (!app.record || !options.runs_hooks || options.kapp.is_partial()) return {};
  const std::vector<std::string> expected = expected_hooks(app.record->settings, phase);
  if (app.record->settings.stored_hooks && expected.empty()) return {};
  try {
    if (std::optional<state::Input> stored = reader.last_input(*app.record, /*of_whole_app=*/true))
      return {{std::move(stored->documents)}, stored->options.placement};
  } catch (const Error& error) {
    if (phase == HookPhase::test) throw;
    if (!expected.empty())
      throw Error(fmt::format("the app has delete hooks, but davit {}", error.what()),
                  std::string(plan::delete_without_hooks));
  }
  Rendered none;
  if (expected.empty() && phase != HookPhase::test) return none;
  none.findings.add(
      phase == HookPhase::test ? plan::Severity::error : plan::Severity::warning, plan::Code::missing_hooks,
      {.message = expected.empty()
                      ? "the app's manifests are not stored, so its tests are not known"
                      : fmt::format("the app's manifests are not stored, so these {} cannot run: {}",
                                    phase == HookPhase::test ? "tests" : "delete hooks", some_of(expected, 10)),
       .hint = "Deploy it again first, with --history-max 1 or more and the right to create Secrets."});
  return none;
}

chart::Context context_for(Reader& reader, const Request& request, const Sources& sources,
                           const observe::AppState& app) {
  const observe::AppState& history = request.predecessor && !app.record ? *request.predecessor : app;
  plan::ClusterState cluster = observe::cluster_state_of(history, request.options.app);
  cluster.discovery = app.discovery;
  return {request.options,
          sources.regenerated,
          sources.documents,
          std::move(cluster),
          last_input(reader, history),
          request.rest_of_stack.objects,
          [&reader](plan::ClusterState& asked) { return reader.read(asked); }};
}

Rendered of_sources(Reader& reader, const Request& request, const Sources& sources, const observe::AppState& app) {
  Rendered all{{sources.documents}};
  if (sources.render_again && request.options.goal == plan::Goal::deploy && !app.discovery.git_version.empty())
    all = {chart::with_kept_values(sources.documents, sources.render_again, sources.traits,
                                   context_for(reader, request, sources, app))};
  for (const Diagnostic& each : sources.warnings) all.findings.warn(plan::Code::renderer, each);
  if (!sources.chart) return all;
  for (const Json& each : sources.chart->secret_values()) reader.secrets().learn_value(each);
  chart::Rendered own = chart::render(*sources.chart, context_for(reader, request, sources, app));
  append(all.documents, std::move(own.documents));
  append(all.findings.all, std::move(own.findings.all));
  return {{std::move(all.documents), std::move(own.chart), std::move(all.findings), std::move(own.notes)}};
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

Rendered render(Reader& reader, const Request& request, const observe::AppState& app, const Rendered* earlier) {
  const Sources* sources = std::get_if<Sources>(&request.source);
  const Documents* given = std::get_if<Documents>(&request.source);
  if (earlier != nullptr && given == nullptr && earlier->of_revision == state::revision_of(app.record) &&
      (sources == nullptr || !sources->chart || !earlier->chart ||
       chart::is_current(*earlier->chart, earlier->documents, context_for(reader, request, *sources, app),
                         *sources->chart)))
    return *earlier;
  Rendered rendered = sources != nullptr ? of_sources(reader, request, *sources, app)
                      : given != nullptr ? Rendered{{given->objects, given->chart}}
                                         : stored_hooks(reader, request.options, app);
  source::name_hooks(rendered.documents);
  rendered.of_revision = state::revision_of(app.record);
  return rendered;
}

const std::optional<state::Input>& last_input(Reader& reader, const observe::AppState& app) {
  if (app.last_input) return *app.last_input;
  std::optional<state::Input> input;
  try {
    if (app.record) input = reader.last_input(*app.record, /*of_whole_app=*/false);
  } catch (const Error&) {
    input.reset();  // Whoever asks can do without, and says so where it matters.
  }
  return *(app.last_input = std::make_shared<const std::optional<state::Input>>(std::move(input)));
}

bool differs_from_stored(Reader& reader, const state::Input& input, const observe::AppState& app) {
  if (!app.record || input.options.kapp.is_partial()) return false;
  const state::Record& record = *app.record;
  const state::Revision& last = state::last_deployed(record);
  const state::RenderedChart chart = input.chart.value_or(state::RenderedChart{});
  if (last.chart != chart.name || last.chart_version != chart.version) return true;
  // The next run counts on from the revision that the chart has seen.
  if (chart.release_revision > std::max<std::int64_t>(last.release_revision, 1) && last_input(reader, app)) return true;
  const std::vector<Json> hooks = hooks_for_later(input.documents);
  const std::set<ObjectId>& owned_by_others = input.options.owned_by_others;
  const bool gives_objects =
      std::ranges::any_of(owned_by_others, [&](const ObjectId& id) { return record.inventory.contains(id); });
  if (!input.chart && hooks.empty() && !gives_objects) return false;
  const std::optional<state::Input>& stored = last_input(reader, app);
  // Hooks are worth storing as soon as that can be done.
  if (!stored) return !hooks.empty() && input.options.remembered.history_max > 0;
  const state::RenderedChart earlier = stored->chart.value_or(state::RenderedChart{});
  return earlier.values != chart.values || hooks_for_later(stored->documents) != hooks ||
         (gives_objects && stored->options.owned_by_others != owned_by_others);
}

}  // namespace davit::deploy
