#include "state/open_revision.hpp"

#include "state/record_store.hpp"
#include "state/revisions.hpp"

namespace davit::state {

bool OpenRevision::open(Record record, Revision revision, const Input* input, std::size_t history_max) {
  record_ = std::move(record);
  history_max_ = history_max;
  has_revision_ = true;
  std::vector<Revision>& all = record_.revisions;
  if (!all.empty() && all.back().outcome == plan::outcome_running) all.back().outcome = plan::outcome_interrupted;
  revision.number = all.empty() ? 1 : all.back().number + 1;
  revision.by = this_process();
  revision.started = format_timestamp(time_now());
  revision.outcome = plan::outcome_running;
  // The record names the Secrets before they exist, so that none is ever lost track of.
  const std::vector<std::string> parts = input != nullptr ? pack(*input, revision) : std::vector<std::string>{};
  all.push_back(std::move(revision));
  const std::vector<Revision> expired = trim_history(record_.revisions, history_max);
  if (!lock_.acquire(record_)) return false;
  store_parts(secrets_, record_, all.back(), parts, secrets_error_);
  for (const Revision& each : expired) delete_manifests(secrets_, record_.app, each);
  return true;
}

bool OpenRevision::open(Record record) {
  record_ = std::move(record);
  return lock_.acquire(record_);
}

ApiError OpenRevision::save() { return write_record(client_, record_, {.lock_token = record_.lock.token}); }

ApiError OpenRevision::close(std::string_view outcome, std::string summary, Diagnostics& warnings) {
  if (!has_revision_) return lock_.unlock(record_);
  secrets_.wait();
  Revision& revision = record_.revisions.back();
  if (secrets_error_) {
    warnings.push_back({.message = "this revision's manifests are not stored, so there is no rolling back to it",
                        .hint = secrets_error_.message + "\n--history-max 0 deploys without trying."});
    if (!secrets_error_.is(Reason::denied)) delete_manifests(secrets_, record_.app, revision);
    revision.manifests.clear();
    revision.parts = 0;
  }
  revision.finished = format_timestamp(time_now());
  revision.outcome = outcome;
  revision.summary = std::move(summary);
  for (const Revision& each : trim_history(record_.revisions, history_max_))
    delete_manifests(secrets_, record_.app, each);
  ApiError error = lock_.unlock(record_);
  secrets_.wait();
  return error;
}

void amend_last_revision(kube::Client& client, Record record, const Input& input) {
  Lock lock(client);
  if (!lock.acquire(record)) return;
  Revision other = record.revisions.back();
  describe_chart(input, other);
  const std::vector<std::string> parts = pack(input, other);
  ApiError error;
  kube::Batch batch(client);
  store_parts(batch, record, other, parts, error);
  batch.wait();
  if (!error) std::swap(other, record.revisions.back());
  if (!lock.unlock(record)) delete_manifests(batch, record.app, other);
  batch.wait();
}

}  // namespace davit::state
