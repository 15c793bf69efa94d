#include "deploy/rename.hpp"

#include <fmt/core.h>

#include "kube/requests.hpp"
#include "observe/reads.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

void rename_owner(kube::Client& client, const state::Lock& lock, const Discovery& discovery,
                  const state::Record& record, const AppName& to) {
  plan::ClusterState cluster{
      .discovery = discovery, .app_id = record.id, .has_record = true, .inventory = record.inventory};
  std::vector<plan::Lookup> lookups = plan::first_lookups({}, cluster);
  for (plan::Lookup& lookup : lookups) lookup.whole = false;
  observe::look_up(client, lookups, cluster);
  Diagnostics problems;
  const auto fail = [&](const ObjectId& id, const ApiError& error) {
    problems.push_back(Object(id).problem("cannot mark it: " + error.message, "Run this again to finish the rename."));
  };
  for (const auto& [id, error] : cluster.unreadable) fail(id, error);
  kube::Batch batch(client);
  for (const plan::Lookup& lookup : lookups) {
    const Object* live = cluster.find(lookup.id);
    if (live == nullptr || live->label(app_label) != record.id || marks_of(*live).owner == to.str()) continue;
    kube::Request request = kube::merge_patch(lookup.resource, lookup.id, rename_patch(*live, to));
    request.gate = [&lock] { return lock.gate(); };
    batch.send(std::move(request), [&](const kube::Reply& reply) {
      if (reply.error && !reply.error.absent()) fail(lookup.id, reply.error);
    });
  }
  batch.wait();
  throw_if_any(std::move(problems));
}

class Renaming {
 public:
  Renaming(kube::Client& client, const AppName& to) : client_(client), to_(to), lock_(client) {}

  void run(const Discovery& discovery, const AppName& from, Duration timeout) {
    old_ = state::lock_record(client_, lock_, from, timeout);
    try {
      copy_record();
      rename_owner(client_, lock_, discovery, old_, to_);
    } catch (const Error&) {
      lock_.unlock(old_);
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
    const observe::AppState there = observe::load_app_state(client_, to_);
    if (there.record ? there.record->id != old_.id : there.kapp && there.kapp->label != old_.settings.kapp_label) {
      throw Error(fmt::format("there is an app {} in the namespace {} already", to_.name, to_.ns));
    }
    std::vector<std::vector<std::string>> history;
    history.reserve(old_.revisions.size());
    for (const state::Revision& revision : old_.revisions)
      history.push_back(state::read_parts(client_, old_.app, revision));

    const state::Record copy = there.record ? *there.record : make_copy();
    ApiError trouble;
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
    ApiError error = state::write_record(client_, old_, {.lock_token = old_.lock.token});
    if (!error) error = state::write_record(client_, copy, {});
    // After a transient failure the copy may exist.
    if (error && !error.is(Reason::transient)) old_.renamed_to.clear();
    if (error) throw kube::error_from(error, "write the app's record");
    return copy;
  }

  kube::Client& client_;
  const AppName& to_;
  state::Lock lock_;
  state::Record old_;
};

}  // namespace

void rename_app(kube::Client& client, const observe::AppState& app_state, const AppName& from, const AppName& to,
                Duration timeout) {
  observe::existing_record(client, app_state, from);
  Renaming(client, to).run(app_state.discovery, from, timeout);
}

}  // namespace davit::deploy
