#include "stack/history.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "state/lock.hpp"

namespace davit::stack {
namespace {

bool is_app_of(const App& app, std::size_t connection) {
  return app.connection == connection && app.role != App::Role::namespaces;
}

// Other than as a part of other apps of the stack.
bool has_run_before(const Plan& plan, std::size_t index) {
  return plan.apps[index].record() != nullptr ||
         std::ranges::any_of(plan.plan_of(index)->plan.steps, [&](const plan::Step& step) {
           return step.action() == plan::Action::take_over && !plan.shares[index].moving_in.contains(step.id());
         });
}

// Such as "changed web, db; deleted old".
std::string summary_of_run(const Plan& plan, std::size_t connection, const std::function<bool(const App&)>& has_run) {
  std::map<std::string, std::vector<std::string>> names;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const App& app = plan.apps[index];
    if (!is_app_of(app, connection) || !plan.plans[index] || !plan.plan_of(index)->writes()) continue;
    const char* change = app.role == App::Role::deleted ? "deleted" : (app.record() == nullptr ? "added" : "changed");
    names[has_run(app) ? change : "did not get to"].push_back(app.entry.app.name);
  }
  const auto describe = [](const auto& each) { return each.first + " " + some_of(each.second, 3); };
  return names.empty() ? "no changes" : join(mapped(names, describe), "; ");
}

std::map<std::string, plan::Revision> copies_by_key(const state::Record& stored) {
  std::map<std::string, plan::Revision> copies;
  for (const plan::Revision& each : state::copies_in(stored)) copies[each.manifests] = each;
  return copies;
}

plan::MemberRevision member_at(const std::string& name, const plan::Member& member, const state::Record& record,
                               const Json& options) {
  const auto last = std::find_if(record.revisions.rbegin(), record.revisions.rend(),
                                 [](const plan::Revision& each) { return each.description != "delete"; });
  const plan::Revision revision = last != record.revisions.rend() ? *last : plan::Revision{};
  return {name,
          record.id,
          revision.number,
          revision.started,
          revision.chart,
          revision.chart_version,
          member.needs,
          member.is_of_helmfile,
          options.empty() ? "" : to_json(options)};
}

// Tells an earlier revision of the apps that ran outside the stack then, and of the copies that outlive a deleted app.
void note_members(plan::Revision& earlier, const std::vector<std::string>& joining,
                  const std::map<std::string, const state::Record*>& deleted) {
  for (const std::string& name : joining) {
    if (!earlier.finished.empty() && std::ranges::count(earlier.members, name, &plan::MemberRevision::app) == 0)
      earlier.members.push_back({.app = name, .is_outside = true});
  }
  for (plan::MemberRevision& member : earlier.members) {
    const plan::Revision* own = deleted.contains(member.app) ? revision_in(deleted.at(member.app), member) : nullptr;
    if (own != nullptr && own->parts > 0) std::tie(member.copy, member.parts) = std::tie(own->manifests, own->parts);
  }
}

}  // namespace

const Revisions& revisions_in(const std::optional<state::Record>& record, const std::string& target) {
  static const Revisions none;
  return record && record->stack_revisions.contains(target) ? record->stack_revisions.at(target) : none;
}

bool is_revision_due(const Plan& plan, std::size_t position, std::size_t connection) {
  const StackRecord& record = plan.records[position];
  if (!record.own_app || !plan.plans[*record.own_app] || plan.options.deletes()) return false;
  const Revisions& all =
      revisions_in(plan.apps[*record.own_app].state.record, plan.connections[connection].target.name);
  const bool is_told = !all.empty() && all.back().outcome == plan::outcome_succeeded;
  return std::ranges::any_of(record.apps, [&](std::size_t index) {
    const App& app = plan.apps[index];
    const std::string name = app.entry.app.str();
    return is_app_of(app, connection) && plan.plans[index] &&
           (!is_told || plan.plan_of(index)->writes() ||
            record.members.contains(name) != plan.needs.members[position].contains(name));
  });
}

void open_revision(state::Record& stored, const Plan& plan, std::size_t position, std::size_t connection) {
  const std::string& target = plan.connections[connection].target.name;
  Revisions& all = stored.stack_revisions[target];
  if (!all.empty() && all.back().outcome == plan::outcome_running) all.back().outcome = plan::outcome_interrupted;
  const std::int64_t* back_to = find_in(plan.options.rollback_to, target);
  plan::Revision revision{.number = all.empty() ? 1 : all.back().number + 1,
                          .by = state::this_process(),
                          .started = format_timestamp(time_now()),
                          .outcome = std::string(plan::outcome_running),
                          .summary = summary_of_run(plan, connection, [](const App&) { return true; }),
                          .message = plan.options.base.options.message,
                          .rollback_to = back_to != nullptr ? *back_to : 0};
  if (revision.message.empty() && back_to != nullptr)
    revision.message = fmt::format("rollback to revision {}", *back_to);
  std::map<std::string, const state::Record*> deleted;
  std::vector<std::string> joining;
  for (const std::size_t index : plan.records[position].apps) {
    const App& app = plan.apps[index];
    if (!plan.plans[index]) continue;
    if (is_app_of(app, connection) && app.role == App::Role::deployed && back_to == nullptr &&
        !plan.records[position].members.contains(app.entry.app.str()) && has_run_before(plan, index))
      joining.push_back(app.entry.app.str());
    if (revision.user.empty()) revision.user = plan.plan_of(index)->user;
    if (is_app_of(app, connection) && app.role == App::Role::deleted) deleted[app.entry.app.str()] = app.record();
  }
  for (plan::Revision& earlier : all) note_members(earlier, joining, deleted);
  all.push_back(std::move(revision));
}

Revisions revisions_to_copy(const state::Record& stored, const state::Record& app) {
  const std::map<std::string, plan::Revision> copies = copies_by_key(stored);
  return filtered(app.revisions, [&](const plan::Revision& each) { return copies.contains(each.manifests); });
}

Revisions close_revision(state::Record& stored, const Plan& plan, std::size_t connection,
                         const std::map<std::string, state::Record>& records, std::string_view outcome) {
  const std::string& target = plan.connections[connection].target.name;
  Revisions& all = stored.stack_revisions.at(target);
  plan::Revision& revision = all.back();
  revision.finished = format_timestamp(time_now());
  revision.outcome = outcome;
  revision.summary = summary_of_run(plan, connection, [&](const App& app) {
    const state::Record* record = find_in(records, app.entry.app.str());
    return outcome == plan::outcome_succeeded || !stored.settings.members.contains(app.entry.app.str()) ||
           (record != nullptr && (app.record() == nullptr || record->revisions != app.record()->revisions));
  });
  std::size_t most = plan::usual_history;
  for (const App& app : plan.apps) {
    const std::string name = app.entry.app.str();
    const plan::Member* member = find_in(stored.settings.members, name);
    const state::Record* record = find_in(records, name);
    // An app whose record may not be read is there all the same.
    if (!is_app_of(app, connection) || member == nullptr || app.entry.target != target ||
        (record == nullptr && !app.state.record_denied && app.errors.empty()))
      continue;
    revision.members.push_back(member_at(name, *member, record != nullptr ? *record : state::Record{}, app.entry.keys));
    if (record != nullptr) most = std::max(most, record->settings.history_max.value_or(0));
  }
  std::map<std::string, plan::Revision> expired = copies_by_key(stored);
  // The record is one ConfigMap.
  constexpr std::size_t most_members = 2'500;
  plan::trim_history(
      all, std::clamp<std::size_t>(most_members / std::max<std::size_t>(stored.settings.members.size(), 1), 2, most));
  for (const auto& [key, copy] : copies_by_key(stored)) expired.erase(key);
  return values_of(std::move(expired));
}

const plan::Revision* revision_in(const state::Record* record, const plan::MemberRevision& member) {
  if (record == nullptr || record->id != member.id) return nullptr;
  const auto found = std::ranges::find(record->revisions, member.number, &plan::Revision::number);
  return found != record->revisions.end() && found->started == member.started ? &*found : nullptr;
}

}  // namespace davit::stack
