// What deploy, diff, delete and rollback do alike.
#pragma once

#include "commands/session.hpp"
#include "ui/deploy_printer.hpp"

namespace davit::cli {

class Change {
 public:
  Change(const ChangeOptions& options, Session& session);

  // Reads the documents while it connects, lets `adjust` change the request, and loads the app's state.
  void load(plan::Goal goal, const std::function<void()>& adjust = [] {});
  // Makes the request that of a file from diff --out, and returns what that showed.
  plan::Plan take_saved_plan(Json stored, const std::string& file);
  // Shows, confirms and commits the request.
  const deploy::Result& run();
  // Shows and concludes a preview that is made already.
  int show(const deploy::Prepared& prepared);
  int conclude(const deploy::Result& result) { return printer.conclude(result, session_.console.document()); }
  // Turns an error of `body` into an exit code, saying whether anything was changed.
  int reporting_errors(const std::function<int()>& body);

  deploy::Request request;
  observe::AppState app;
  DeployPrinter printer;

 private:
  const ChangeOptions& options_;
  Session& session_;
};

// Throws if a flag is given that would make a saved plan another.
void forbid_planning_flags(const GlobalOptions& global);

void warn_of_idle_flags(const ChangeOptions& options, Session& session);
// Null if the file holds no JSON.
Json read_saved_plan(const std::string& file);

// `saved` is the content of --plan.
int deploy_app(const DeployOptions& options, Session& session, Json saved = {});
int delete_app(const ChangeOptions& options, Session& session);
// For a request with that goal. It shows their progress, but no plan, and does not ask.
deploy::Result run_hooks(deploy::Request request, Session& session);

}  // namespace davit::cli
