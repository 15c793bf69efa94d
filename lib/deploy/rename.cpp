#include "deploy/rename.hpp"

#include <fmt/core.h>

#include "kube/requests.hpp"
#include "observe/reads.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

void rename_owner(kube::Client& client, const state::Lock& lock, const Catalog& catalog, const state::Record& record,
                  const AppName& to) {
  plan::Snapshot snapshot{.catalog = catalog, .app_id = record.id, .has_record = true, .inventory = record.inventory};
  std::vector<plan::Lookup> lookups = plan::first_lookups({}, snapshot);
  for (plan::Lookup& lookup : lookups) lookup.whole = false;
  observe::look_up(client, lookups, snapshot);
  Diagnostics problems;
  const auto fail = [&](const ObjectId& id, const Refusal& refusal) {
    problems.push_back(
        Object(id).problem("cannot mark it: " + refusal.message, "Run this again to finish the rename."));
  };
  for (const auto& [id, refusal] : snapshot.unreadable) fail(id, refusal);
  kube::Batch batch(client);
  for (const plan::Lookup& lookup : lookups) {
    const Object* live = snapshot.find(lookup.id);
    if (live == nullptr || live->label(app_label) != record.id || marks_of(*live).owner == to.str()) continue;
    kube::Request request = kube::merge_patch(lookup.resource, lookup.id, rename_patch(*live, to));
    request.permit = [&lock] { return lock.permit(); };
    batch.send(std::move(request), [&](const kube::Reply& reply) {
      if (reply.refusal && !reply.refusal.absent()) fail(lookup.id, reply.refusal);
    });
  }
  batch.wait();
  throw_if_any(std::move(problems));
}

class Renaming {
 public:
  Renaming(kube::Client& client, const AppName& to) : client_(client), to_(to), lock_(client) {}

  void run(const Catalog& catalog, const AppName& from, Duration patience) {
    old_ = state::lock_record(client_, lock_, from, patience);
    try {
      copy_record();
      rename_owner(client_, lock_, catalog, old_, to_);
    } catch (const Error&) {
      lock_.release(old_);
      throw;
    }
    lock_.abandon();
    // In one namespace, both records name the same pages.
    if (from.ns == to_.ns) old_.pages.clear();
    state::delete_record(client_, old_);
  }

 private:
  void copy_record() {
    if (!old_.renamed_to.empty() && old_.renamed_to != to_.str()) {
      throw Error("the app is being renamed to " + old_.renamed_to, "Finish that first.");
    }
    const observe::Situation there = observe::survey(client_, to_);
    if (there.record ? there.record->id != old_.id : there.kapp && there.kapp->label != old_.settings.kapp_label) {
      throw Error(fmt::format("there is an app {} in the namespace {} already", to_.name, to_.ns));
    }
    std::vector<std::vector<std::string>> history;
    history.reserve(old_.revisions.size());
    for (const state::Revision& revision : old_.revisions)
      history.push_back(state::read_parts(client_, old_.app, revision));

    const state::Record copy = there.record ? *there.record : make_copy();
    Refusal trouble;
    kube::Batch batch(client_);
    for (std::size_t i = 0; i < history.size(); ++i)
      state::store_parts(batch, copy, old_.revisions[i], history[i], trouble);
    batch.wait();
    if (trouble) {
      throw Error("cannot copy the app's history: " + trouble.message, "Run this again to finish the rename.");
    }
  }

  state::Record make_copy() {
    state::Record copy{
        .app = to_, .id = old_.id, .inventory = old_.inventory, .settings = old_.settings, .revisions = old_.revisions};
    old_.renamed_to = to_.str();
    Refusal refusal = state::write_record(client_, old_, {.lock_token = old_.lock.token});
    if (!refusal) refusal = state::write_record(client_, copy, {});
    // After a transient failure the copy may exist.
    if (refusal && !refusal.is(Cause::transient)) old_.renamed_to.clear();
    if (refusal) throw kube::error_from(refusal, "write the app's record");
    return copy;
  }

  kube::Client& client_;
  const AppName& to_;
  state::Lock lock_;
  state::Record old_;
};

}  // namespace

void rename_app(kube::Client& client, const observe::Situation& situation, const AppName& from, const AppName& to,
                Duration patience) {
  observe::existing_record(client, situation, from);
  Renaming(client, to).run(situation.catalog, from, patience);
}

}  // namespace davit::deploy
