// The revisions that an app's record lists, and which of them are kept.
#pragma once

#include <set>
#include <vector>

#include "object/id.hpp"

namespace davit::plan {

constexpr std::size_t usual_history = 10;
// The record has to hold an entry for each revision.
constexpr std::size_t longest_history = 200;
constexpr std::size_t longest_message = 500;

// Where one app stood after a run of its stack.
struct MemberRevision {
  std::string app;  // "namespace/name".
  // An app that is deleted and comes back counts from 1 again, so the number alone does not tell its revision.
  std::string id;
  std::int64_t number = 0;
  std::string started;
  std::string chart;
  std::string chart_version;
  std::set<std::string> needs;
  bool is_of_helmfile = false;
  std::string options;  // By the keys of a stack file, as JSON.
  // Once the app is deleted, the stack's record has these in the place of the revision's `manifests` and `parts`.
  std::string copy;
  std::int64_t parts = 0;
  bool is_outside = false;  // It ran, under Helm or by itself, and joined the stack only later.

  bool operator==(const MemberRevision&) const = default;
};

struct Revision {
  std::int64_t number = 0;
  std::string by;
  std::string started;
  std::string finished;
  std::string outcome;  // One of those below.
  std::string summary;
  std::string message;
  std::string description;  // The same as `summary`, in kapp's terms.
  std::string manifests;    // The key of the Secrets that hold them; empty if none do.
  std::int64_t parts = 0;
  std::int64_t rollback_to = 0;  // The revision that it goes back to, if it is a rollback.
  std::string user;              // As the cluster knew the caller; `by` is the local user.
  std::string chart;
  std::string chart_version;
  std::string release_name;  // As the chart saw them.
  std::int64_t release_revision = 0;
  std::vector<MemberRevision> members;  // Only in a revision of a stack that has ended.
  bool operator==(const Revision&) const = default;
};

constexpr std::string_view outcome_running = "running";
constexpr std::string_view outcome_succeeded = "succeeded";
constexpr std::string_view outcome_failed = "failed";
constexpr std::string_view outcome_interrupted = "interrupted";
constexpr std::string_view outcome_deleting = "deleting";

// The Secrets that hold a revision's manifests, in order.
std::vector<ObjectId> parts_of(const AppName& app, const Revision& revision);

// The newest good revision; but an unfinished rollback has already turned away from the revisions after its target.
// Zero if there is none.
std::int64_t rollback_target(const std::vector<Revision>& revisions, bool before_current);

// Keeps the newest `most` revisions, and the last good one, which a rollback needs. With 0 it keeps the usual number
// of entries, and no manifests. Returns the revisions whose Secrets are to be deleted.
std::vector<Revision> trim_history(std::vector<Revision>& revisions, std::size_t most);

}  // namespace davit::plan
