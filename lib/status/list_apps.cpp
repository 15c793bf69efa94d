#include "status/list_apps.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/marks.hpp"
#include "plan/foreign_objects.hpp"
#include "state/record_store.hpp"

namespace davit::status {
namespace {

std::string label_in(const state::Record& record) {
  return record.settings.kapp_label.empty() ? fmt::format("{}={}", app_label, record.id) : record.settings.kapp_label;
}

std::vector<std::string> namespaces_in(const state::Record& record) {
  std::set<std::string> names;
  for (const auto& [id, entry] : record.inventory) names.insert(id.ns.empty() ? "(cluster)" : id.ns);
  return {names.begin(), names.end()};
}

state::KappChange change_of(const state::Record& record, const state::Revision& revision) {
  return {fmt::format("{}-change-{}", record.app.name, revision.number),
          revision.started,
          revision.finished,
          succeeded(revision),
          revision.description.empty() ? "update: " + revision.summary : revision.description,
          namespaces_in(record)};
}

AppSummary with_record(AppSummary app, const std::map<std::string, std::string>& labels, const std::string& created) {
  app.record = Object(Json{{"metadata", {{"labels", labels}, {"creationTimestamp", created}}}});
  return app;
}

}  // namespace

std::optional<bool> succeeded(const state::Revision& revision) {
  if (revision.outcome.empty() || revision.outcome == plan::outcome_running) return std::nullopt;
  return revision.outcome == plan::outcome_succeeded;
}

std::vector<AppSummary> list_apps(kube::Client& client, const std::string& ns, Diagnostics& warnings) {
  std::map<std::pair<std::string, std::string>, AppSummary> apps;
  for (const state::KappApp& app : state::list_kapp_apps(client, ns, warnings)) {
    state::Revision last{.started = app.last.started,
                         .outcome = std::string(app.last.started.empty() ? "" : plan::outcome_running),
                         .summary = "deployed by kapp"};
    if (app.last.successful) last.outcome = *app.last.successful ? plan::outcome_succeeded : plan::outcome_failed;
    apps[{app.name.ns, app.name.name}] =
        with_record({.name = app.name, .label = app.label, .namespaces = app.last.namespaces, .last = last},
                    app.record_labels, text_at(app.record.body(), "metadata.creationTimestamp"));
  }
  for (const state::Record& record : state::list_records(client, ns, warnings)) {
    if (plan::record_of_stack(app_named(record.settings.stack).value_or(AppName{})).str() == record.app.str()) continue;
    apps[{record.app.ns, record.app.name}] =
        with_record({.name = record.app,
                     .label = label_in(record),
                     .objects = record.object_count,
                     .namespaces = namespaces_in(record),
                     .last = record.revisions.empty() ? state::Revision{} : record.revisions.back()},
                    record.settings.record_labels, record.created);
  }
  return values_of(std::move(apps));
}

std::string label_of(const observe::AppState& app_state) {
  if (app_state.record) return label_in(*app_state.record);
  return app_state.kapp ? app_state.kapp->label : "";
}

std::vector<state::KappChange> changes_of(kube::Client& client, const observe::AppState& app_state) {
  std::vector<state::KappChange> changes;
  if (app_state.record) {
    for (const state::Revision& revision : app_state.record->revisions) {
      changes.push_back(change_of(*app_state.record, revision));
    }
    std::ranges::reverse(changes);
  } else if (app_state.kapp && app_state.kapp->name.has_record()) {
    changes = state::list_kapp_changes(client, *app_state.kapp);
  }
  return changes;
}

Json kapp_metadata(const state::Record& record) {
  const std::vector<std::string> label = split(label_in(record), '=');
  const state::KappChange last =
      change_of(record, record.revisions.empty() ? state::Revision{} : record.revisions.back());
  Json metadata = {{"labelKey", label.front()},
                   {"labelValue", label.back()},
                   {"lastChangeName", last.name},
                   {"usedGKs", Json::array()}};
  metadata["lastChange"] = {
      {"startedAt", last.started}, {"description", last.description}, {"namespaces", last.namespaces}};
  if (last.successful) metadata["lastChange"].update({{"finishedAt", last.finished}, {"successful", *last.successful}});
  std::set<GroupKind> used;
  for (const auto& [id, entry] : record.inventory) used.insert(id.group_kind());
  for (const GroupKind& kind : used) metadata["usedGKs"].push_back({{"Group", kind.group}, {"Kind", kind.kind}});
  return metadata;
}

}  // namespace davit::status
