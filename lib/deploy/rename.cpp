#include "deploy/rename.hpp"

#include <fmt/core.h>

#include "kube/requests.hpp"
#include "object/marks.hpp"
#include "observe/reads.hpp"
#include "plan/required_reads.hpp"
#include "state/lock.hpp"
#include "state/record_store.hpp"
#include "state/revisions.hpp"

namespace davit::deploy {
namespace {

void rename_owner(kube::Client& client, const state::Lock& lock, const Discovery& discovery,
                  const state::Record& record, const AppName& to) {
  plan::ClusterState cluster{.discovery = discovery, .app_id = record.id, .inventory = record.inventory};
  std::vector<plan::Lookup> lookups = plan::objects_to_read({}, cluster);
  for (plan::Lookup& lookup : lookups) lookup.whole = false;
  cluster.ask(lookups);
  observe::read(client, cluster);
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

state::Record write_copy(kube::Client& client, state::Record& old, const AppName& to) {
  state::Record copy{
      .app = to, .id = old.id, .inventory = old.inventory, .settings = old.settings, .revisions = old.revisions};
  old.renamed_to = to.str();
  ApiError error = state::write_record(client, old, {.lock_token = old.lock.token});
  if (!error) error = state::write_record(client, copy, {});
  // After a transient failure the copy may exist.
  if (error && !error.is(Reason::transient)) old.renamed_to.clear();
  if (error) throw kube::error_from(error, "write the app's record");
  return copy;
}

void copy_record(kube::Client& client, state::Record& old, const AppName& to) {
  if (!old.renamed_to.empty() && old.renamed_to != to.str()) {
    throw Error("the app is being renamed to " + old.renamed_to, "Finish that first.");
  }
  const observe::AppState there = observe::load_app_state(client, to);
  if (there.record ? there.record->id != old.id : there.kapp && there.kapp->label != old.settings.kapp_label) {
    throw Error(fmt::format("there is an app {} in the namespace {} already", to.name, to.ns));
  }
  std::vector<std::vector<std::string>> history;
  history.reserve(old.revisions.size());
  for (const state::Revision& revision : old.revisions) history.push_back(state::read_parts(client, old.app, revision));

  const state::Record copy = there.record ? *there.record : write_copy(client, old, to);
  ApiError first_error;
  kube::Batch batch(client);
  for (std::size_t i = 0; i < history.size(); ++i)
    state::store_parts(batch, copy, old.revisions[i], history[i], first_error);
  batch.wait();
  if (first_error) {
    throw Error("cannot copy the app's history: " + first_error.message, "Run this again to finish the rename.");
  }
}

}  // namespace

void rename_app(kube::Client& client, const observe::AppState& app_state, const AppName& from, const AppName& to,
                Duration timeout) {
  observe::existing_record(client, app_state, from);
  state::Lock lock(client);
  state::Record old = state::lock_record(client, lock, from, timeout);
  try {
    copy_record(client, old, to);
    rename_owner(client, lock, app_state.discovery, old, to);
  } catch (const Error&) {
    lock.unlock(old);
    throw;
  }
  lock.abandon();
  // In one namespace, both records name the same pages.
  if (from.ns == to.ns) old.pages.clear();
  state::delete_record(client, old);
}

}  // namespace davit::deploy
