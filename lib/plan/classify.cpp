#include "plan/classify.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "kinds/webhooks.hpp"
#include "kinds/workloads.hpp"
#include "object/field_managers.hpp"
#include "plan/autoscaling.hpp"
#include "plan/required_rights.hpp"

namespace davit::plan {
namespace {

class Drafter {
 public:
  Drafter(const DesiredState& want, const ClusterState& cluster)
      : want_(want),
        options_(want.options),
        cluster_(cluster),
        plan_{.options = want.options,
              .app_id = cluster.app_id,
              .settings = want.settings,
              .warnings = want.warnings,
              .problems = want.problems} {}

  Plan run() && {
    if (options_.goal == Goal::delete_objects) {
      for (const Object& manifest : want_.manifests) {
        if (!want_.untouched.contains(manifest.id())) add_leaving(manifest);
      }
      return std::move(plan_);
    }
    for (const Object& manifest : want_.manifests) add_wanted(manifest);
    for (const auto& [id, entry] : cluster_.inventory) {
      if (plan_.inventory.contains(id)) continue;
      if (want_.retained.contains(id) || may_be_skipped(id)) {
        plan_.inventory[id] = entry;
      } else {
        add_leaving(Object(id));
      }
    }
    if (options_.goal == Goal::deploy && options_.app.has_record()) check_record_namespace();
    return std::move(plan_);
  }

 private:
  // A manifest that is not served may name its object by a group of the past, or with a slip of the pen.
  [[nodiscard]] bool may_be_skipped(const ObjectId& id) const {
    return std::ranges::any_of(want_.skipped, [&](const ObjectId& skipped) {
      if (skipped.name != id.name || (skipped.ns != id.ns && !skipped.ns.empty() && !id.ns.empty())) return false;
      return lower(skipped.kind) == lower(id.kind) ||
             (skipped.group == id.group && want_.discovery.preferred(skipped.group_kind()) == nullptr &&
              skipped.ns == id.ns);
    });
  }

  void add_wanted(const Object& manifest) {
    const ObjectId& id = manifest.id();
    Step step{.action = Action::create,
              .object = manifest,
              .resource = *want_.discovery.find(id.group_kind(), version_of(manifest.api_version())),
              .marks = {cluster_.app_id, options_.app.str(), digest_of(manifest.body())},
              .policy = {.awaited = options_.wait}};
    const Object* live = cluster_.find(id);
    if (live != nullptr) step.live = *live;
    if (want_.untouched.contains(id)) {
      step.action = live == nullptr && want_.expected.contains(id) ? Action::await : Action::skip;
      if (cluster_.inventory.contains(id)) plan_.inventory[id] = cluster_.inventory.at(id);
      if (live != nullptr) wanted_uids_.insert(live->uid());
      plan_.steps.push_back(std::move(step));
      return;
    }
    InventoryEntry& entry = plan_.inventory[id];
    if (const auto listed = cluster_.inventory.find(id); listed != cluster_.inventory.end()) entry = listed->second;
    if (const auto unreadable = cluster_.unreadable.find(id); unreadable != cluster_.unreadable.end()) {
      judge_unreadable(step, unreadable->second);
    } else if (live != nullptr && !is_going(*live)) {
      judge_existing(step, *live);
      wanted_uids_.insert(live->uid());
    } else if (want_.partial.contains(id)) {
      plan_.problems.push_back(
          manifest.problem("--sa-annotation names it, but it is in neither the manifests nor the cluster",
                           "Check its name and namespace. An annotation is remembered until you pass NAME:KEY-."));
    } else if (kinds::deletes_itself(manifest) && entry.finished == step.marks.digest) {
      step.action = Action::keep;
      step.live.reset();
    } else if (live != nullptr) {
      step.check = Check::deferred;
      step.note = "the old one is still being deleted";
    } else if (options_.check_creates) {
      step.check = Check::due;
    }
    if (step.action == Action::create) entry.finished.clear();
    if (want_.faulty.contains(id)) step.check = Check::not_needed;
    plan_.steps.push_back(std::move(step));
  }

  [[nodiscard]] bool is_going(const Object& live) const {
    const Object* its_namespace = cluster_.find(kinds::namespace_id(live.id().ns));
    return live.terminating() || (its_namespace != nullptr && its_namespace->terminating());
  }

  void judge_own(Step& step, const Object& live) const {
    const Marks marks = marks_of(live);
    step.action = Action::update;
    step.marks.adopted = marks.adopted;

    if (!marks.adopted) step.hand_edits = hand_edits(live, step.object);
    if (options_.revert_edits && !step.hand_edits.empty()) {
      step.claim = FieldTakeover::hand_edits;
      step.hand_edits.clear();
    } else if (marks.app_id == cluster_.app_id && marks.digest == step.marks.digest &&
               owns_all_fields(live.body(), step.object.body())) {
      step.action = Action::keep;
      step.check = Check::not_needed;
    }
  }

  void judge_existing(Step& step, const Object& live) {
    const Marks marks = marks_of(live);
    const bool takes_over = options_.take_over && !want_.partial.contains(live.id());
    step.check = Check::due;
    // Under the flag alone, nothing that holds data is replaced.
    const bool holds_data = live.is(kinds::claim) || live.is(kinds::volume);
    if (!holds_data || options_.update == UpdateStrategy::skip) step.policy.update = options_.update;
    if (is_own(live, options_.app, cluster_) && (!marks.adopted || !takes_over)) {
      judge_own(step, live);
      return;
    }
    step.previous_owner = previous_owner_of(live.id());
    step.claim = takes_over ? FieldTakeover::earlier_tool : FieldTakeover::nothing;
    step.marks.adopted = !takes_over && !step.previous_owner;
    step.action = step.marks.adopted ? Action::adopt : Action::take_over;
    if (step.previous_owner) return;
    std::string owner;
    if (marks.present() && marks.app_id != cluster_.app_id) owner = "the app " + marks.owner;
    if (const auto tool = cluster_.other_tools.find(live.id()); tool != cluster_.other_tools.end()) {
      owner = tool->second;
    }
    if (owner.empty()) return;
    step.check = Check::not_needed;
    if (marks.present() && marks.owner.ends_with("/" + options_.app.name)) {
      plan_.problems.push_back(
          step.object.problem("it belongs to " + owner,
                              "If that is this app, pass --app-namespace " + split(marks.owner, '/').front() + "."));
      return;
    }
    plan_.problems.push_back(step.object.problem(
        "it belongs to " + owner,
        "Leave it out of these manifests, or see \"Moving an object\" in the manual.\n"
        "--take-over takes a Helm release's objects; a kapp app is taken over by deploying under its name."));
  }

  [[nodiscard]] std::optional<PreviousOwner> previous_owner_of(const ObjectId& id) const {
    const auto found = cluster_.previous_owners.find(id);
    return found == cluster_.previous_owners.end() ? std::nullopt : std::optional(found->second);
  }

  void judge_unreadable(Step& step, const ApiError& error) {
    const bool repairable = error.is(Reason::webhook_down) && cluster_.inventory.contains(step.id()) &&
                            std::ranges::any_of(want_.manifests, [&](const Object& each) {
                              return kinds::is_about_backend_of(each, error.message);
                            });
    if (repairable) {
      step.action = Action::update;
      step.check = Check::deferred;
      step.note = "its conversion webhook is down";
    } else if (options_.preview && error.is(Reason::denied)) {
      step.action = Action::unknown;
      step.note = "you may not read it";
    } else {
      cannot_read(step.object, error);
    }
  }

  void add_leaving(const Object& named) {
    const ObjectId& id = named.id();
    const ApiResource* resource = cluster_.discovery.preferred(id.group_kind());
    if (resource == nullptr) {
      if (cluster_.discovery.unavailable().contains(id.group)) {
        cannot_remove(named, {Reason::transient, "the API server for " + id.group + " does not answer"});
      }
      return;
    }
    if (const auto unreadable = cluster_.unreadable.find(id); unreadable != cluster_.unreadable.end()) {
      cannot_remove(named, unreadable->second);
      return;
    }
    const Object* live = cluster_.find(id);
    // Two API groups can serve one object, and it may just have moved from one to the other.
    if (live == nullptr || (!live->uid().empty() && wanted_uids_.contains(live->uid()))) return;
    const bool of_app = options_.goal != Goal::delete_objects;
    if (of_app && live->label(app_label) != cluster_.app_id && !previous_owner_of(id)) {
      plan_.warnings.push_back(named.problem("it no longer carries this app's label, so it is left alone"));
      return;
    }
    Step step{.action = Action::remove,
              .object = *live,
              .resource = *resource,
              .marks = of_app ? marks_of(*live) : Marks{},
              .previous_owner = previous_owner_of(id),
              .policy = {.awaited = options_.wait}};
    if (step.marks.adopted) {
      step.action = Action::orphan;
      step.note = "it was adopted";
      if (const auto keys = want_.unset.find(id); keys != want_.unset.end()) {
        step.unset = keys->second;
        step.note = "without " + join(step.unset, ", ");
      }
    }
    plan_.inventory[id] = {};
    plan_.steps.push_back(std::move(step));
  }

  // It stays in the inventory, so that a later run can deal with it.
  void cannot_remove(const Object& named, const ApiError& error) {
    plan_.inventory[named.id()] = {};
    if (options_.goal == Goal::deploy) {
      plan_.warnings.push_back(named.problem("it left the manifests, but cannot be pruned now: " + error.message));
    } else {
      cannot_read(named, error);
    }
  }

  void cannot_read(const Object& object, const ApiError& error) {
    (error.is(Reason::denied) ? plan_.denials : plan_.problems)
        .push_back(object.problem("cannot read it: " + error.message, error.hint));
  }

  void check_record_namespace() {
    for (const Object& manifest : want_.manifests) {
      if (manifest.id() == record_id(options_.app)) {
        plan_.problems.push_back(manifest.problem("this is the name of the app's own record"));
      }
    }
    const ObjectId home = kinds::namespace_id(options_.app.ns);
    const Object* live = cluster_.find(home);
    if (live != nullptr && live->terminating()) {
      plan_.problems.push_back({.message = fmt::format("the app's namespace, {}, is being deleted", home.name),
                                .hint = "Deploy again once it is gone."});
    } else if (cluster_.known_absent(home) && !plan_.inventory.contains(home)) {
      plan_.problems.push_back({.message = fmt::format("the app's namespace, {}, does not exist", home.name),
                                .hint = "Create it, add it to the manifests, or choose another with -n."});
    }
  }

  const DesiredState& want_;
  const Options& options_;
  const ClusterState& cluster_;
  Plan plan_;
  std::set<std::string> wanted_uids_;
};

}  // namespace

void recover_app(const AppName& app, ClusterState& cluster) {
  for (const auto& [id, live] : cluster.live) {
    const Marks marks = marks_of(live);
    if (!marks.present() || marks.owner != app.str() || FieldManagers(live.body()).only(field_manager).empty())
      continue;
    if (cluster.inventory.empty()) cluster.app_id = marks.app_id;
    if (marks.app_id == cluster.app_id) cluster.inventory[id] = {};
  }
}

bool is_own(const Object& live, const AppName& app, const ClusterState& cluster) {
  const Marks marks = marks_of(live);
  if (marks.owner == app.str() && !FieldManagers(live.body()).only(field_manager).empty()) return true;
  return cluster.inventory.contains(live.id()) && marks.app_id == cluster.app_id;
}

Plan draft(const DesiredState& want, const ClusterState& cluster) { return Drafter(want, cluster).run(); }

void refine(Plan& draft, const ClusterState& cluster) {
  for (Step& step : draft.steps) {
    if (const Object* whole = cluster.find(step.id()); whole != nullptr && step.live) step.live = *whole;
  }
  note_autoscalers(draft, cluster);
}

}  // namespace davit::plan
