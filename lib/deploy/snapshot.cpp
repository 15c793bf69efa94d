#include "deploy/snapshot.hpp"

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/stateful_sets.hpp"
#include "kinds/stock.hpp"
#include "object/selector.hpp"
#include "plan/hooks.hpp"

namespace davit::deploy {
namespace {

// As a server would hold it. A claim that has been deployed has data.
Object as_live(Json body) {
  body["metadata"]["uid"] = Object(body).id().str();
  body["metadata"]["resourceVersion"] = "1";
  if (Object(body).is(kinds::claim)) body["status"]["phase"] = "Bound";
  return Object(std::move(body));
}

// The refusals that decide how a workload is changed, and that its two manifests are enough to tell.
ApiError refusal_of_update(const Object& after, const Object& live) {
  const auto selector_of = [](const Object& workload) {
    return Json{text_map_at(workload.body(), "spec.selector.matchLabels"),
                list_at(workload.body(), "spec.selector.matchExpressions")};
  };
  std::string field;
  if (after.is(kinds::stateful_set) && kinds::differ_in_claim_values(after, live)) field = "spec.volumeClaimTemplates";
  if (after.id().group == "apps" && selector_of(after) != selector_of(live)) field = "spec.selector";
  const std::string message = field + ": field is immutable";
  return field.empty() ? ApiError() : ApiError{Reason::immutable, message, "", {{field, message}}};
}

}  // namespace

class Snapshot::SnapshotReader : public Reader {
 public:
  SnapshotReader(const Snapshot& snapshot, bool is_complete) : snapshot_(snapshot), is_complete_(is_complete) {}

  bool read(plan::ClusterState& cluster) override {
    plan::Reads reads = std::exchange(cluster.wanted, {});
    bool has_read = false;
    for (const plan::Lookup& each : reads.lookups) {
      const Object* object = find_in(snapshot_.objects_, each.id);
      if (object == nullptr || !cluster.sought.insert(each.id).second) continue;
      cluster.live.insert_or_assign(each.id, *object);
      has_read = true;
    }
    for (const plan::Query& query : reads.queries) {
      Objects found = matching(query);
      if (is_complete_ || (!query.name.empty() && !found.empty()))
        has_read = cluster.answers.emplace(query, plan::Answer{std::move(found)}).second || has_read;
    }
    append(reads.dry_runs, reads.later_dry_runs);
    for (const plan::Candidate* each : reads.dry_runs) {
      const Object applied = as_live(each->body(each->live ? &*each->live : nullptr));
      cluster.dry_runs[each->id()] = {applied, each->live ? refusal_of_update(applied, *each->live) : ApiError()};
    }
    for (const std::string& name : reads.records) {
      const auto* app = find_in(snapshot_.apps_, name);
      const state::Record record = app != nullptr ? app->first : state::Record{};
      has_read = cluster.other_apps.emplace(name, plan::OtherApp{record.id, record.inventory, record.settings.members})
                     .second ||
                 has_read;
    }
    return has_read;
  }

  std::optional<state::Input> last_input(const state::Record& record, bool /*of_whole_app*/) override {
    return snapshot_.apps_.at(record.app.str()).second;
  }

 private:
  [[nodiscard]] Objects matching(const plan::Query& query) const {
    Objects found;
    for (auto each = snapshot_.objects_.lower_bound({query.kind.group, query.kind.kind, query.ns, query.name});
         each != snapshot_.objects_.end() && each->first.group_kind() == query.kind; ++each) {
      if (!is_among(query.ns, {"", each->first.ns}) || !is_among(query.name, {"", each->first.name})) break;
      if (query.labels.empty() || selects(parse_selector(query.labels), each->second.labels()))
        found.push_back(each->second);
    }
    return found;
  }

  const Snapshot& snapshot_;
  bool is_complete_;
};

Snapshot::Snapshot(const std::string& kube_version) : discovery_(kinds::stock_discovery(kube_version)) {}

observe::AppState Snapshot::state_of(const AppName& app) const {
  const auto* found = find_in(apps_, app.str());
  return {discovery_, found != nullptr ? std::optional(found->first) : std::nullopt};
}

Rendered Snapshot::render(const Request& request, const observe::AppState& app, const Rendered* earlier) const {
  SnapshotReader reader(*this, /*is_complete=*/true);
  return deploy::render(reader, request, app, earlier);
}

Prepared Snapshot::prepare(const Request& request, const Rendered& rendered) const {
  observe::AppState app = state_of(request.options.app);
  Objects known = rendered.documents;
  for (const auto& [id, entry] : app.record ? app.record->inventory : plan::Inventory()) {
    if (objects_.contains(id)) known.push_back(objects_.at(id));
  }
  app.discovery = kinds::with_assumed_kinds(std::move(app.discovery), known);
  SnapshotReader reader(*this, /*is_complete=*/false);
  plan::ClusterState cluster = observe::cluster_state_of(app, request.options.app);
  Prepared prepared = deploy::prepare(reader, request, std::move(app), rendered, std::move(cluster));
  std::erase_if(prepared.plan.findings.all, [](const plan::Finding& each) {
    return is_among(each.code, std::array{plan::Code::not_checked, plan::Code::kept_values, plan::Code::no_effect,
                                          plan::Code::history});
  });
  return prepared;
}

void Snapshot::enter(const Prepared& prepared, const plan::Members& members) {
  const plan::Plan& plan = prepared.plan;
  auto& [record, input] = apps_[plan.options.app.str()];
  input = prepared.input();
  record = {.app = plan.options.app,
            .id = plan.app_id,
            .inventory = plan.inventory,
            .settings = plan.settings,
            .revisions = record.revisions};
  record.settings.members = members;
  state::describe_chart(
      input, record.revisions.emplace_back(state::Revision{.number = std::ssize(record.revisions) + 1,
                                                           .outcome = std::string(plan::outcome_succeeded)}));
  for (const plan::Step& step : plan.steps) {
    if (step.leaves()) {
      objects_.erase(step.id());
      record.inventory.erase(step.id());
    }
    if (step.as_apply() == nullptr) continue;
    if (step.running_hook() != nullptr) record.inventory[step.id()].finished = step.marks.digest;
    if (step.running_hook() == nullptr || !plan::runs_once(step.id()))
      objects_.insert_or_assign(step.id(), as_live(step.body(nullptr)));
  }
}

}  // namespace davit::deploy
