#include "app/inspect.hpp"

#include "app/observe.hpp"
#include "app/planning.hpp"
#include "kinds/names.hpp"
#include "kinds/readiness.hpp"

namespace davit::app {
namespace {

Inspected describe(const Object& live, const std::string& app_id) {
  Inspected row{live.id(), "deleting", "", text_at(live.body(), "metadata.creationTimestamp")};
  if (live.terminating()) {
    row.detail = kinds::deletion_blocker(live);
    return row;
  }
  const kinds::Readiness readiness = kinds::readiness(live);
  row.state = readiness.state == kinds::Readiness::State::pending ? "pending" : "failed";
  if (readiness.ready()) row.state = "ready";
  row.detail = readiness.detail;
  const auto add = [&](const std::string& note) { row.detail += (row.detail.empty() ? "" : "; ") + note; };
  if (marks_of(live).adopted) add("adopted");
  if (live.label(app_label) != app_id) add("not marked as this app's");
  return row;
}

}  // namespace

std::vector<Inspected> inspect(kube::Client& client, const AppName& app) {
  const Situation situation = survey(client, app);
  const Record& record = existing_record(situation, app);
  plan::Snapshot snapshot = snapshot_of(situation);
  look_up(client, plan::first_lookups({}, snapshot), snapshot);

  std::vector<Inspected> rows;
  for (const auto& [id, entry] : record.inventory) {
    if (const Object* live = snapshot.find(id)) {
      rows.push_back(describe(*live, record.id));
    } else if (const auto unreadable = snapshot.unreadable.find(id); unreadable != snapshot.unreadable.end()) {
      rows.push_back(
          {id, "unknown", unreadable->second.is(Cause::denied) ? "you may not read it" : unreadable->second.message});
    } else if (!snapshot.sought.contains(id) && snapshot.catalog.unavailable().contains(id.group)) {
      rows.push_back({id, "unknown", "its API server does not answer"});
    } else {
      rows.push_back(entry.finished.empty() ? Inspected{id, "missing"}
                                            : Inspected{id, "finished", "it deleted itself"});
    }
  }
  std::ranges::sort(rows, {}, [](const Inspected& row) { return std::tie(row.id.ns, row.id.kind, row.id.name); });
  return rows;
}

}  // namespace davit::app
