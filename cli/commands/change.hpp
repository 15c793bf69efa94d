// What deploy, diff, delete and rollback do alike for one app.
#pragma once

#include "commands/session.hpp"
#include "review/checkout.hpp"

namespace davit::cli {

using MakePlan = std::function<deploy::Prepared(deploy::Reporter&)>;
using Adjust = std::function<deploy::Request(deploy::Request, const observe::AppState&, deploy::Reporter&)>;

// Plans what the flags ask for, or what `adjust` makes of that. The sources are parsed while it connects.
MakePlan plan_from_flags(const ChangeOptions& options, plan::Goal goal, Session& session,
                         const Adjust& adjust = nullptr);

// Plans again what diff --out has saved. In a preview, a plan that can no longer be applied is given as it was saved.
MakePlan plan_from_file(const ChangeOptions& options, const Json& stored, Session& session);

// Shows, confirms and commits the plan, calls `then` unless it was refused, and returns the exit code.
int change_app(const ChangeOptions& options, Session& session, const MakePlan& make_plan,
               const std::function<void(const deploy::Report&)>& then = nullptr);

// Shows the work tree as a plan against a git revision, and returns the exit code.
int compare_app(const ChangeOptions& options, const std::string& revision, Session& session);
// Enters it in the JSON document, and returns words for a title.
std::string name_base(const review::Checkout& base, Console& console);

// The content of --plan; null without that flag, or if the file holds no JSON. Throws if a flag is given that would
// make the plan another.
Json read_saved_plan(const ChangeOptions& options, const GlobalOptions& global);
void save_plan(const std::string& file, std::string_view text, Session& session);

void warn_of_idle_flags(const ChangeOptions& options, Session& session);

int deploy_app(const DeployOptions& options, Session& session, const MakePlan& make_plan);
int delete_app(const ChangeOptions& options, Session& session);

}  // namespace davit::cli
