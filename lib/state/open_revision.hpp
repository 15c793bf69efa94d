// The revision of a run that is under way: it holds the app's lock, and stores the manifests while the run goes on.
#pragma once

#include "state/lock.hpp"
#include "state/stored_input.hpp"

namespace davit::state {

class OpenRevision {
 public:
  explicit OpenRevision(kube::Client& client) : client_(client), lock_(client), secrets_(client) {}

  // Numbers `revision`, adds it to the record and writes that with the lock. False if the stored record has changed.
  // `input` is stored too, unless it is null.
  bool open(Record record, Revision revision, const Input* input, std::size_t history_max);
  // For a run that adds nothing to the history.
  bool open(Record record);
  // Writes the record as it now is, and keeps the lock.
  ApiError save();
  // Writes the record without the lock. If the manifests could not be stored, that goes to `warnings`.
  ApiError close(std::string_view outcome, std::string summary, Diagnostics& warnings);

  Lock& lock() { return lock_; }
  Record& record() { return record_; }

 private:
  kube::Client& client_;
  Lock lock_;
  Record record_;
  bool has_revision_ = false;
  std::size_t history_max_ = 0;
  kube::Batch secrets_;
  ApiError secrets_error_;
};

// Stores another input for the last revision, of which it gives the same objects. Nothing depends on success.
void amend_last_revision(kube::Client& client, Record record, const Input& input);

}  // namespace davit::state
