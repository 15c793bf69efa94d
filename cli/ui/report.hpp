// How a run ended, as scripts see it: the same for one app and for each app of a stack.
#pragma once

#include "deploy/run.hpp"
#include "ui/console.hpp"

namespace davit::cli {

Json run_json(const deploy::Run& run);
// With the SyncFail hooks and the rollback.
Json report_json(const deploy::Report& report);

bool has_changes(const deploy::Run& run);
int exit_code(bool has_failed, bool has_changes, bool is_preview, const DisplayOptions& display);

// Prints the error, and returns the exit code.
int report_refusal(const Error& error, bool may_have_written, Console& console);

// What there is to say after the errors of a run.
std::vector<std::string> notices_after(const deploy::Report& report);

// Whether a preview has what `about_reverting_edits` is about.
bool shows_hand_edits_as_drift(const plan::Plan& plan);
constexpr const char* about_reverting_edits = "A deploy removes what was added by hand only with --revert-edits.";

// The last line of a run that did not get to its end.
void report_failure(const std::string& summary, const std::string& advice, Console& console);

std::string shown_as_saved(const plan::NotApproved& why);
std::string name_of_cluster(const kube::Config& config);

}  // namespace davit::cli
