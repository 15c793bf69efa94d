// The manifests of an app's revisions, which are kept in Secrets.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "kube/client.hpp"
#include "state/record.hpp"
#include "state/stored_input.hpp"

namespace davit::state {

// Compresses the task into as many parts as it needs, and enters them in `revision`.
std::vector<std::string> pack(const Task& task, Revision& revision);

// The record must be stored already. `trouble` gets the first refusal.
void store_parts(kube::Batch& batch, const Record& record, const Revision& revision,
                 const std::vector<std::string>& parts, ApiError& trouble);

// Empty if one of them is gone.
std::vector<std::string> read_parts(kube::Client& client, const AppName& app, const Revision& revision);

// Throws if its manifests are not stored.
Task load_revision(kube::Client& client, const AppName& app, const Revision& revision);

// Each throws if there is none.
const Revision& revision_numbered(const Record& record, std::int64_t number);
const Revision& last_good_before_current(const Record& record);
const Revision& last_deployed(const Record& record);

// Keeps the newest `most` revisions, and the last good one, which a rollback needs. With 0 it keeps the usual number
// of entries, and no manifests. Returns those whose Secrets are to be deleted.
std::vector<Revision> trim_history(Record& record, std::size_t most);

// The same for a stored app, under its lock. Returns how many revisions went.
std::size_t collect_history(kube::Client& client, const AppName& app, std::size_t most, Duration timeout);

}  // namespace davit::state
