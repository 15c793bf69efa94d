// The manifests of an app's revisions, which are kept in Secrets.
#pragma once

#include "kube/client.hpp"
#include "state/record.hpp"
#include "state/stored_input.hpp"

namespace davit::state {

// Enters in `revision` which chart and release the input is of.
void describe_chart(const Input& input, Revision& revision);

// Compresses the input into as many parts as it needs, and enters them in `revision`.
std::vector<std::string> pack(const Input& input, Revision& revision);

// The record must be stored already. The first error goes to `first_error`.
void store_parts(kube::Batch& batch, const Record& record, const Revision& revision,
                 const std::vector<std::string>& parts, ApiError& first_error);

// Empty if one of them is gone.
std::vector<std::string> read_parts(kube::Client& client, const AppName& app, const Revision& revision);

// Throws if its manifests are not stored.
Input load_revision(kube::Client& client, const AppName& app, const Revision& revision);

// The input of the last deploy or, with `of_whole_app`, of the last one without --patch or a filter. Nothing if that is
// not stored; throws if it cannot be read.
std::optional<Input> last_input(kube::Client& client, const Record& record, bool of_whole_app);

// Each throws if there is none.
const Revision& revision_numbered(const Record& record, std::int64_t number);
const Revision& last_good_before_current(const Record& record);
const Revision& last_deployed(const Record& record);

// Trims the history of a stored app, under its lock. Returns how many revisions went.
std::size_t collect_history(kube::Client& client, const AppName& app, std::size_t most, Duration timeout);

// A hint with the command that lists the revisions.
std::string see_history(const AppName& app, const CommandLine& connection_flags = {});

}  // namespace davit::state
