#include "stack/open_record.hpp"

#include "stack/history.hpp"
#include "state/record_store.hpp"

namespace davit::stack {
namespace {

void widen(plan::Members& members, const plan::Members& coming) {
  for (const auto& [app, member] : coming) {
    plan::Member& widened = members[app];
    widened.target = member.target;
    widened.is_of_helmfile = member.is_of_helmfile;
    widened.needs.insert(member.needs.begin(), member.needs.end());
    widened.controllers.insert(member.controllers.begin(), member.controllers.end());
  }
}

bool is_done(const Outcome& outcome, std::size_t app) { return outcome.apps[app].state == AppOutcome::State::done; }

// Returns whether the inventory listed any.
bool strike_off_moved(const Plan& plan, const Outcome& outcome, std::size_t giver, plan::Inventory& inventory) {
  std::size_t count = 0;
  for (const auto& [id, taker] : plan.shares[giver].moves)
    count += plan.apps[taker].is_selected && is_done(outcome, taker) ? inventory.erase(id) : 0;
  return count > 0;
}

std::map<std::string, state::Record> records_after(const Plan& plan, const Outcome& outcome, std::size_t connection) {
  std::map<std::string, state::Record> records;
  for (std::size_t index = 0; index < plan.apps.size(); ++index) {
    const state::Record* record = plan.apps[index].connection == connection ? plan.apps[index].record() : nullptr;
    for (const deploy::Report& report : plan.apps[index].connection == connection
                                            ? std::span(outcome.apps[index].reports)
                                            : std::span<const deploy::Report>()) {
      const std::optional<state::Record>& last = report.rollback ? report.rollback->record : report.record;
      if (last) record = &*last;
    }
    if (record != nullptr)
      records[record->app.str()] = {
          .app = record->app, .id = record->id, .settings = record->settings, .revisions = record->revisions};
  }
  return records;
}

bool has_succeeded_on(const Plan& plan, const Outcome& outcome, std::size_t connection) {
  return std::ranges::all_of(std::views::iota(std::size_t{0}, plan.apps.size()), [&](std::size_t index) {
    const App& app = plan.apps[index];
    // A rollback succeeds only as a whole, so that the same command finishes it.
    if (app.connection != connection && plan.options.rollback_to.empty()) return true;
    return (app.role == App::Role::namespaces ? outcome.apps[index].errors.empty() : is_done(outcome, index));
  });
}

}  // namespace

void OpenRecord::take_lock(const HeldRecord::Edit& edit) {
  const deploy::Prepared& own = *plan_.plan_of(plan_.records[position_].own_app.value_or(0));
  held_.emplace(own_app().clients->take(), own.plan.options.app, own.plan.options.limits.lock_timeout,
                own.app.dead_lock, edit, on_lost_);
}

void OpenRecord::open(std::size_t connection) {
  const bool is_due = is_revision_due(plan_, position_, connection);
  if (held_ && !is_due) return;
  let_go();
  plan::Members coming;
  for (const std::size_t each : plan_.records[position_].apps) {
    const std::string name = plan_.apps[each].entry.app.str();
    if (plan_.apps[each].is_selected && plan_.apps[each].role == App::Role::deployed)
      coming[name] = plan_.needs.members[position_].at(name);
  }
  take_lock([&](state::Record& stored) {
    widen(stored.settings.members, coming);
    if (is_due) open_revision(stored, plan_, position_, connection);
  });
  if (is_due) revising_.push_back(connection);
}

void OpenRecord::let_go() {
  if (held_) held_->unlock([](state::Record&) {});
  held_.reset();
}

Diagnostics OpenRecord::keep_copies_of(const App& app) const {
  if (!held_ || app.record() == nullptr || plan_.options.deletes()) return {};
  const std::shared_ptr<kube::Client> client = app.client();
  ApiError error;
  kube::Batch batch(*client);
  for (const plan::Revision& each : revisions_to_copy(held_->record(), *app.record()))
    state::store_parts(batch, held_->record(), each, state::read_parts(*client, app.entry.app, each), error);
  batch.wait();
  if (error && !error.is(Reason::denied)) throw kube::error_from(error, "keep a copy of its manifests");
  if (!error) return {};
  return {{.message = "the stack keeps no copy of its manifests, so a rollback cannot bring it back",
           .hint = error.message}};
}

// An app that had its turn before the taker still lists what has moved.
void OpenRecord::finish_moves(std::size_t giver, const Outcome& outcome) const {
  const App& app = plan_.apps[giver];
  if (app.role != App::Role::deployed || plan_.shares[giver].moves.empty()) return;
  const std::shared_ptr<kube::Client> client = app.client();
  std::optional<state::Record> listed = observe::read_record(*client, app.entry.app);
  if (!listed || !strike_off_moved(plan_, outcome, giver, listed->inventory)) return;
  state::Lock lock(*client);
  state::Record stored = state::lock_record(*client, lock, app.entry.app, app.request.options.limits.lock_timeout);
  strike_off_moved(plan_, outcome, giver, stored.inventory);
  if (const ApiError error = lock.unlock(stored)) throw kube::error_from(error, "save the app's record");
}

void OpenRecord::enter_outcomes(state::Record& stored, const Outcome& outcome) const {
  for (const std::size_t index : plan_.records[position_].apps) {
    const App& app = plan_.apps[index];
    const std::string name = app.entry.app.str();
    if (app.role == App::Role::namespaces) strike_off_moved(plan_, outcome, index, stored.inventory);
    if (!app.is_selected || !is_done(outcome, index)) continue;
    if (app.role == App::Role::deployed) stored.settings.members[name] = plan_.needs.members[position_].at(name);
    // An app's record stays for as long as its objects are not seen to be gone.
    const std::vector<deploy::Report>& reports = outcome.apps[index].reports;
    if (app.role == App::Role::deleted && (reports.empty() || reports.back().is_app_gone))
      stored.settings.members.erase(name);
  }
}

// With an `outcome`, the revisions end.
void OpenRecord::unlock(const HeldRecord::Edit& edit, const Outcome* outcome, bool is_interrupted) {
  Revisions expired;
  const auto edit_all = [&](state::Record& stored) {
    edit(stored);
    for (const std::size_t each : outcome != nullptr ? std::exchange(revising_, {}) : std::vector<std::size_t>()) {
      const std::string_view otherwise = is_interrupted ? plan::outcome_interrupted : plan::outcome_failed;
      append(expired, close_revision(stored, plan_, each, records_after(plan_, *outcome, each),
                                     has_succeeded_on(plan_, *outcome, each) ? plan::outcome_succeeded : otherwise));
    }
    // They go while the record still names them, so that a kill leaves none behind.
    const std::shared_ptr<kube::Client> client = own_app().client();
    kube::Batch batch(*client);
    for (const plan::Revision& each : expired) state::delete_manifests(batch, stored.app, each);
    batch.wait();
  };
  const ApiError error = held_ ? held_->unlock(edit_all) : ApiError{};
  held_.reset();
  if (error)
    throw Error("cannot save the stack's record: " + error.message, "Nothing is lost by that; run this again.");
}

bool OpenRecord::close(const Outcome& outcome, bool ends_revisions, bool is_interrupted) {
  Diagnostics errors;
  try {
    for (const std::size_t each : plan_.records[position_].apps) finish_moves(each, outcome);
  } catch (const Error& error) {
    errors = error.problems();
  }
  bool is_as_planned = false;
  const auto edit = [&](state::Record& stored) {
    enter_outcomes(stored, outcome);
    is_as_planned = stored.settings.members == plan_.needs.members[position_];
  };
  unlock(edit, ends_revisions || !errors.empty() ? &outcome : nullptr, is_interrupted);
  throw_if_any(std::move(errors));
  return is_as_planned;
}

void OpenRecord::end_revisions(const Outcome& outcome, bool is_interrupted) {
  if (revising_.empty()) return;
  take_lock(nullptr);
  unlock([](state::Record&) {}, &outcome, is_interrupted);
}

}  // namespace davit::stack
