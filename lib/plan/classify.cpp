#include "plan/classify.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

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
  Drafter(const Intent& intent, const Snapshot& snapshot)
      : intent_(intent),
        options_(intent.options),
        snapshot_(snapshot),
        plan_{.options = intent.options,
              .app_id = snapshot.app_id,
              .settings = intent.settings,
              .warnings = intent.warnings,
              .problems = intent.problems} {}

  Plan run() && {
    if (options_.goal == Goal::delete_objects) {
      for (const Object& manifest : intent_.manifests) {
        if (!intent_.untouched.contains(manifest.id())) add_leaving(manifest);
      }
      return std::move(plan_);
    }
    for (const Object& manifest : intent_.manifests) add_wanted(manifest);
    for (const auto& [id, entry] : snapshot_.inventory) {
      if (plan_.inventory.contains(id)) continue;
      if (intent_.retained.contains(id) || may_be_skipped(id)) {
        plan_.inventory[id] = entry;
      } else {
        add_leaving(Object(id));
      }
    }
    if (options_.goal == Goal::deploy && options_.app.has_record()) check_home();
    return std::move(plan_);
  }

 private:
  // A manifest that is not served may name its object by a group of the past, or with a slip of the pen.
  [[nodiscard]] bool may_be_skipped(const ObjectId& id) const {
    return std::ranges::any_of(intent_.skipped, [&](const ObjectId& skipped) {
      if (skipped.name != id.name || (skipped.ns != id.ns && !skipped.ns.empty() && !id.ns.empty())) return false;
      return lower(skipped.kind) == lower(id.kind) ||
             (skipped.group == id.group && intent_.catalog.preferred(skipped.group_kind()) == nullptr &&
              skipped.ns == id.ns);
    });
  }

  void add_wanted(const Object& manifest) {
    const ObjectId& id = manifest.id();
    Step step{.action = Action::create,
              .object = manifest,
              .resource = *intent_.catalog.find(id.group_kind(), version_of(manifest.api_version())),
              .marks = {snapshot_.app_id, options_.app.str(), digest_of(manifest.body())},
              .handling = {.awaited = options_.wait}};
    const Object* live = snapshot_.find(id);
    if (live != nullptr) step.live = *live;
    if (intent_.untouched.contains(id)) {
      step.action = live == nullptr && intent_.expected.contains(id) ? Action::await : Action::skip;
      if (snapshot_.inventory.contains(id)) plan_.inventory[id] = snapshot_.inventory.at(id);
      if (live != nullptr) wanted_uids_.insert(live->uid());
      plan_.steps.push_back(std::move(step));
      return;
    }
    InventoryEntry& entry = plan_.inventory[id];
    if (const auto listed = snapshot_.inventory.find(id); listed != snapshot_.inventory.end()) entry = listed->second;
    if (const auto unreadable = snapshot_.unreadable.find(id); unreadable != snapshot_.unreadable.end()) {
      judge_unreadable(step, unreadable->second);
    } else if (live != nullptr && !is_going(*live)) {
      judge_existing(step, *live);
      wanted_uids_.insert(live->uid());
    } else if (intent_.partial.contains(id)) {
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
    if (intent_.faulty.contains(id)) step.check = Check::not_needed;
    plan_.steps.push_back(std::move(step));
  }

  [[nodiscard]] bool is_going(const Object& live) const {
    const Object* its_namespace = snapshot_.find(kinds::namespace_id(live.id().ns));
    return live.terminating() || (its_namespace != nullptr && its_namespace->terminating());
  }

  void judge_own(Step& step, const Object& live) const {
    const Marks marks = marks_of(live);
    step.action = Action::update;
    step.marks.adopted = marks.adopted;

    if (!marks.adopted) step.hand_edits = hand_edits(live, step.object);
    if (options_.revert_edits && !step.hand_edits.empty()) {
      step.claim = Claim::hand_edits;
      step.hand_edits.clear();
    } else if (marks.app_id == snapshot_.app_id && marks.digest == step.marks.digest &&
               owns_all_fields(live.body(), step.object.body())) {
      step.action = Action::keep;
      step.check = Check::not_needed;
    }
  }

  void judge_existing(Step& step, const Object& live) {
    const Marks marks = marks_of(live);
    const bool takes_over = options_.take_over && !intent_.partial.contains(live.id());
    step.check = Check::due;
    // Under the flag alone, nothing that holds data is replaced.
    const bool holds_data = live.is(kinds::claim) || live.is(kinds::volume);
    if (!holds_data || options_.on_change == OnChange::skip) step.handling.on_change = options_.on_change;
    if (is_own(live, options_.app, snapshot_) && (!marks.adopted || !takes_over)) {
      judge_own(step, live);
      return;
    }
    step.heritage = heritage_of(live.id());
    step.claim = takes_over ? Claim::earlier_tool : Claim::nothing;
    step.marks.adopted = !takes_over && !step.heritage;
    step.action = step.marks.adopted ? Action::adopt : Action::take_over;
    if (step.heritage) return;
    std::string owner;
    if (marks.present() && marks.app_id != snapshot_.app_id) owner = "the app " + marks.owner;
    if (const auto tool = snapshot_.other_tools.find(live.id()); tool != snapshot_.other_tools.end()) {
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

  [[nodiscard]] std::optional<Heritage> heritage_of(const ObjectId& id) const {
    const auto found = snapshot_.inherited.find(id);
    return found == snapshot_.inherited.end() ? std::nullopt : std::optional(found->second);
  }

  void judge_unreadable(Step& step, const Refusal& refusal) {
    const bool repairable = refusal.is(Cause::webhook_down) && snapshot_.inventory.contains(step.id()) &&
                            std::ranges::any_of(intent_.manifests, [&](const Object& each) {
                              return kinds::is_about_backend_of(each, refusal.message);
                            });
    if (repairable) {
      step.action = Action::update;
      step.check = Check::deferred;
      step.note = "its conversion webhook is down";
    } else if (options_.preview && refusal.is(Cause::denied)) {
      step.action = Action::unknown;
      step.note = "you may not read it";
    } else {
      cannot_read(step.object, refusal);
    }
  }

  void add_leaving(const Object& named) {
    const ObjectId& id = named.id();
    const Resource* resource = snapshot_.catalog.preferred(id.group_kind());
    if (resource == nullptr) {
      if (snapshot_.catalog.unavailable().contains(id.group)) {
        cannot_remove(named, {Cause::transient, "the API server for " + id.group + " does not answer"});
      }
      return;
    }
    if (const auto unreadable = snapshot_.unreadable.find(id); unreadable != snapshot_.unreadable.end()) {
      cannot_remove(named, unreadable->second);
      return;
    }
    const Object* live = snapshot_.find(id);
    // Two API groups can serve one object, and it may just have moved from one to the other.
    if (live == nullptr || (!live->uid().empty() && wanted_uids_.contains(live->uid()))) return;
    const bool of_app = options_.goal != Goal::delete_objects;
    if (of_app && live->label(app_label) != snapshot_.app_id && !heritage_of(id)) {
      plan_.warnings.push_back(named.problem("it no longer carries this app's label, so it is left alone"));
      return;
    }
    Step step{.action = Action::remove,
              .object = *live,
              .resource = *resource,
              .marks = of_app ? marks_of(*live) : Marks{},
              .heritage = heritage_of(id),
              .handling = {.awaited = options_.wait}};
    if (step.marks.adopted) {
      step.action = Action::release;
      step.note = "it was adopted";
      if (const auto keys = intent_.unset.find(id); keys != intent_.unset.end()) {
        step.unset = keys->second;
        step.note = "without " + join(step.unset, ", ");
      }
    }
    plan_.inventory[id] = {};
    plan_.steps.push_back(std::move(step));
  }

  // It stays in the inventory, so that a later run can deal with it.
  void cannot_remove(const Object& named, const Refusal& refusal) {
    plan_.inventory[named.id()] = {};
    if (options_.goal == Goal::deploy) {
      plan_.warnings.push_back(named.problem("it left the manifests, but cannot be pruned now: " + refusal.message));
    } else {
      cannot_read(named, refusal);
    }
  }

  void cannot_read(const Object& object, const Refusal& refusal) {
    (refusal.is(Cause::denied) ? plan_.denials : plan_.problems)
        .push_back(object.problem("cannot read it: " + refusal.message, refusal.hint));
  }

  void check_home() {
    for (const Object& manifest : intent_.manifests) {
      if (manifest.id() == record_id(options_.app)) {
        plan_.problems.push_back(manifest.problem("this is the name of the app's own record"));
      }
    }
    const ObjectId home = kinds::namespace_id(options_.app.ns);
    const Object* live = snapshot_.find(home);
    if (live != nullptr && live->terminating()) {
      plan_.problems.push_back({.message = fmt::format("the app's namespace, {}, is being deleted", home.name),
                                .hint = "Deploy again once it is gone."});
    } else if (snapshot_.known_absent(home) && !plan_.inventory.contains(home)) {
      plan_.problems.push_back({.message = fmt::format("the app's namespace, {}, does not exist", home.name),
                                .hint = "Create it, add it to the manifests, or choose another with -n."});
    }
  }

  const Intent& intent_;
  const Options& options_;
  const Snapshot& snapshot_;
  Plan plan_;
  std::set<std::string> wanted_uids_;
};

}  // namespace

void recover_app(const AppName& app, Snapshot& snapshot) {
  for (const auto& [id, live] : snapshot.live) {
    const Marks marks = marks_of(live);
    if (!marks.present() || marks.owner != app.str() || Owners(live.body()).only(field_manager).empty()) continue;
    if (snapshot.inventory.empty()) snapshot.app_id = marks.app_id;
    if (marks.app_id == snapshot.app_id) snapshot.inventory[id] = {};
  }
}

bool is_own(const Object& live, const AppName& app, const Snapshot& snapshot) {
  const Marks marks = marks_of(live);
  if (marks.owner == app.str() && !Owners(live.body()).only(field_manager).empty()) return true;
  return snapshot.inventory.contains(live.id()) && marks.app_id == snapshot.app_id;
}

Plan draft(const Intent& intent, const Snapshot& snapshot) { return Drafter(intent, snapshot).run(); }

void refine(Plan& draft, const Snapshot& snapshot) {
  for (Step& step : draft.steps) {
    if (const Object* whole = snapshot.find(step.id()); whole != nullptr && step.live) step.live = *whole;
  }
  note_autoscalers(draft, snapshot);
}

}  // namespace davit::plan
