#include "doctor/records.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "object/field_managers.hpp"
#include "object/marks.hpp"
#include "observe/reads.hpp"
#include "plan/foreign_objects.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"

namespace davit::doctor {
namespace {

using diagnosis::Code;
using state::Record;

struct Report {
  diagnosis::Findings findings;
  std::vector<Repair> repairs;

  void add(Code code, const ObjectId& object, std::string text, diagnosis::Advice advice) {
    findings.push_back({plan::Severity::warning,
                        object,
                        {.text = std::move(text), .cause = diagnosis::Cause{code}, .advice = {std::move(advice)}}});
  }
};

CommandLine fix_in(const std::string& ns) { return {"davit", "doctor", "-n", ns, "--fix"}; }

std::string app_text(const AppName& app) { return fmt::format("The app {} in {}", app.name, app.ns); }

// Under the lock, which is taken at once if it is still as it was seen.
Repair record_edit(std::string text, const Record& seen, std::function<void(Record&)> edit) {
  return {.text = std::move(text),
          .make = [app = seen.app, dead = seen.lock, edit = std::move(edit)](kube::Client& client) {
            state::Lock lock(client);
            Record record = state::lock_record(client, lock, app, {}, dead);
            edit(record);
            if (const ApiError error = lock.unlock(record)) throw kube::error_from(error, "save the app's record");
          }};
}

void report_dead_lock(const Record& record, Report& report) {
  report.add(Code::dead_lock, plan::record_id(record.app),
             fmt::format("{} is locked by a run that is dead: {}, since {}", app_text(record.app), record.lock.holder,
                         record.lock.since),
             {"The next run takes the lock over, after a short wait. To free it now:", {fix_in(record.app.ns)}});
  report.repairs.push_back(record_edit("free the lock of the app " + record.app.str(), record, [](Record& locked) {
    if (!locked.revisions.empty() && locked.revisions.back().outcome == plan::outcome_running)
      locked.revisions.back().outcome = plan::outcome_interrupted;
  }));
}

// Whoever stopped it may have meant to, so --fix does not finish it.
void check_last_run(const Record& record, Report& report) {
  const AppName& app = record.app;
  const ObjectId id = plan::record_id(app);
  if (const std::optional<AppName> to = app_named(record.renamed_to)) {
    report.add(
        Code::unfinished_run, id, fmt::format("{} was being renamed to {}", app_text(app), to->str()),
        {"To finish that:",
         {{"davit", "rename", "-a", app.name, "-n", app.ns, "--new-name", to->name, "--new-namespace", to->ns}}});
  }
  if (record.revisions.empty() || record.revisions.back().outcome == plan::outcome_succeeded) return;
  const state::Revision& last = record.revisions.back();
  const bool was_deleting = last.description == "delete";
  if (!was_deleting && last.outcome == plan::outcome_failed) return;
  diagnosis::Advice advice{"Run that deploy again. It goes on from there."};
  if (was_deleting) advice = {"To finish it:", {{"davit", "delete", "-a", app.name, "-n", app.ns}}};
  if (app.name.starts_with(plan::stack_prefix)) advice = {"Run that command for the stack again."};
  report.add(Code::unfinished_run, id,
             fmt::format("{} has a {} that did not finish: revision {}, of {}", app_text(app),
                         was_deleting ? "delete" : "deploy", last.number, last.started),
             std::move(advice));
}

void check_revisions(const Record& record, plan::ClusterState& listed, plan::ClusterState& fresh, Report& report) {
  std::set<std::string> keys;
  std::vector<std::string> numbers;
  for (const state::Revision& revision : record.revisions) {
    // The list is older than the record, so what it lacks is asked for again.
    const auto is_gone = [&](const ObjectId& part) { return listed.get(part).is_absent && fresh.get(part).is_absent; };
    if (std::ranges::none_of(plan::parts_of(record.app, revision), is_gone)) continue;
    keys.insert(revision.manifests);
    numbers.push_back(std::to_string(revision.number));
  }
  if (keys.empty()) return;
  const std::string which = fmt::format("revision{} {}", keys.size() == 1 ? "" : "s", some_of(numbers, 10));
  report.add(
      Code::missing_revision, plan::record_id(record.app),
      fmt::format("{} has lost the Secrets of {}, so there is no rolling back to that", app_text(record.app), which),
      {"If no backup has them, let the history say so:", {fix_in(record.app.ns)}});
  report.repairs.push_back(record_edit(fmt::format("mark {} of the app {} as not stored", which, record.app.str()),
                                       record, [keys](Record& locked) {
                                         for (state::Revision& each : locked.revisions) {
                                           if (!keys.contains(each.manifests)) continue;
                                           each.manifests.clear();
                                           each.parts = 0;
                                         }
                                       }));
}

void check_iam_links(const Record& record, const diagnosis::Scope& scope, plan::ClusterState& cluster, Report& report) {
  for (const auto& [id, remembered] : record.settings.accounts) {
    const bool is_meant =
        scope.objects.empty() ? is_among(scope.ns, {"", id.ns, record.app.ns}) : scope.objects.contains(id);
    const Object* live = is_meant ? cluster.get(id).object : nullptr;
    for (const auto& [key, value] : remembered.annotations) {
      if (live == nullptr || live->terminating() || !is_among(key, kinds::iam_annotations()) ||
          live->annotation(key) == value)
        continue;
      const std::string link = fmt::format("{}={}", key, value);
      const std::string now = live->annotation(key).empty() ? "" : "; it has " + live->annotation(key);
      report.add(
          Code::iam_link, id,
          fmt::format("{} has lost its link {}, which the app {} remembers{}", id.str(), link, record.app.str(), now),
          {"Pods that start without it have no access. To restore it:",
           {diagnosis::kubectl(id.ns, {"annotate", "serviceaccount", id.name, link, "--overwrite"})}});
      Json patch = {{"metadata", {{"uid", live->uid()}}}};
      patch["metadata"]["annotations"][key] = value;
      report.repairs.push_back(
          {fmt::format("annotate {} with {}", id.str(), link), id.str() + " would get the rights of " + value,
           [account = id, patch](kube::Client& client) {
             const ApiError error =
                 client.call(kube::merge_patch(kinds::resource_of(kinds::service_account), account, patch)).error;
             if (error) throw kube::error_from(error, "annotate " + account.str());
           }});
    }
  }
}

// Controllers and people copy marks. What davit wrote has its fields, unless the app was restored from a backup.
plan::Inventory inventory_from_marks(const AppName& app, const std::vector<const Object*>& marked) {
  plan::Inventory written;
  plan::Inventory restored;
  for (const Object* each : marked) {
    if (marks_of(*each).owner != app.str() || each->terminating()) continue;
    const plan::InventoryEntry entry{.adopted = marks_of(*each).adopted, .uid = each->uid()};
    if (!applied_fields(*each).empty()) written[each->id()] = entry;
    if (!has(each->body(), "metadata.ownerReferences")) restored[each->id()] = entry;
  }
  return written.empty() ? restored : written;
}

void check_lost_record(const AppName& app, const std::string& id, const diagnosis::Scope& scope,
                       plan::ClusterState& cluster, Report& report) {
  const plan::Found home = cluster.get(kinds::namespace_id(app.ns));
  if (!cluster.get(plan::record_id(app)).is_absent || (home.object != nullptr && home.object->terminating())) return;
  const std::string selector = fmt::format("{}={}", app_label, id);
  std::vector<const Object*> marked = cluster.everything_in("", selector);
  if (!scope.ns.empty()) append(marked, cluster.everything_in(scope.ns, selector));
  const plan::Inventory inventory = inventory_from_marks(app, marked);
  if (inventory.empty()) return;
  std::vector<std::string> names;
  for (const auto& [object, entry] : inventory) names.push_back(object.str(app.ns));
  diagnosis::Advice advice{"Its history is lost, but its marks tell what it has. To rebuild the record:",
                           {scope.ns.empty() ? CommandLine{"davit", "doctor", "-A", "--fix"} : fix_in(scope.ns)}};
  if (home.is_absent)
    advice.commands.insert(advice.commands.begin(), diagnosis::kubectl("", {"create", "namespace", app.ns}));
  report.add(Code::missing_record, plan::record_id(app),
             fmt::format("{} has no record, although its marks are on {}", app_text(app), some_of(names)),
             std::move(advice));
  if (home.is_absent) return;
  report.repairs.push_back(
      {.text = fmt::format("rebuild the record of the app {}, with {}", app.str(), some_of(names, 20)),
       .make = [app, id, inventory](kube::Client& client) {
         const std::string now = format_timestamp(time_now());
         // With a revision that has succeeded, the next deploy is an upgrade, and runs no install hook.
         Record record{.app = app,
                       .id = id,
                       .inventory = inventory,
                       .revisions = {{1, state::this_process(), now, now, std::string(plan::outcome_succeeded),
                                      "record rebuilt from the marks"}}};
         if (const ApiError error = state::write_record(client, record, {}))
           throw kube::error_from(error, "rebuild the record of " + app.str());
       }});
}

// By the owner that they name. An app that is being renamed is known by its id.
std::map<std::string, std::string> marks_without_record(const std::vector<Record>& records,
                                                        const diagnosis::Scope& scope, plan::ClusterState& cluster) {
  std::set<std::string> known;
  for (const Record& each : records) known.insert({each.id, each.app.str()});
  std::map<std::string, std::string> ids;
  for (const Object* each : diagnosis::objects_in(scope, cluster)) {
    const Marks marks = marks_of(*each);
    if (marks.present() && !known.contains(marks.app_id) && !known.contains(marks.owner) &&
        is_label_value(marks.app_id))
      ids.emplace(marks.owner, marks.app_id);
  }
  return ids;
}

void report_unfinished_fix(const Record& record, Report& report) {
  std::vector<std::string> names;
  for (const auto& [id, entry] : record.inventory) names.push_back(id.str(record.app.ns));
  report.add(Code::unfinished_fix, plan::record_id(record.app),
             "A fix has not taken away what it brought back for a while: " + some_of(names),
             {"Unless that fix is still running:", {fix_in(record.app.ns)}});
}

bool is_in(const diagnosis::Scope& scope, const Record& record) {
  if (!scope.objects.empty()) return false;
  return scope.ns.empty() || scope.ns == record.app.ns ||
         (is_of_fix(record) && record.settings.record_labels.at(fix_label) == scope.ns);
}

}  // namespace

diagnosis::Findings check_records(kube::Client& client, const std::vector<Record>& records,
                                  const diagnosis::Scope& scope, plan::ClusterState& cluster, Repairs& repairs,
                                  const Notice& on_notice) {
  std::vector<const Record*> locked;
  for (const Record& each : records) {
    if (is_in(scope, each) && !each.lock.token.empty() && !is_of_fix(each)) locked.push_back(&each);
  }
  if (!locked.empty())
    on_notice(fmt::format("Watching {}, to see whether a run still renews {}.", count_of(locked.size(), "lock"),
                          locked.size() == 1 ? "it" : "them"));
  const std::vector<const Record*> dead = state::dead_locks(client, locked);
  const std::map<std::string, std::string> lost = marks_without_record(records, scope, cluster);

  plan::ClusterState fresh{cluster.discovery};
  Report report = observe::until_answered(client, fresh, [&] {
    Report found;
    for (const Record& record : records) {
      const bool is_running = !record.lock.token.empty() && !is_among(&record, dead);
      if (is_of_fix(record) || is_running) continue;
      check_iam_links(record, scope, fresh, found);
      if (!is_in(scope, record)) continue;
      if (!record.lock.token.empty()) report_dead_lock(record, found);
      check_last_run(record, found);
      check_revisions(record, cluster, fresh, found);
    }
    for (const auto& [owner, id] : lost) {
      if (const std::optional<AppName> app = app_named(owner)) check_lost_record(*app, id, scope, fresh, found);
    }
    return found;
  });
  for (const Record& record : records) {
    if (!is_of_fix(record) || !is_in(scope, record)) continue;
    report_unfinished_fix(record, report);
    repairs.fixes.push_back(record.app);
  }
  repairs.of_records = std::move(report.repairs);
  return std::move(report.findings);
}

}  // namespace davit::doctor
