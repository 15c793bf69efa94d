// What deploy, diff, delete and rollback do alike.
#pragma once

#include "commands/session.hpp"
#include "ui/deploy_printer.hpp"

namespace davit::cli {

class Change {
 public:
  Change(const ChangeOptions& options, Session& session);

  // Reads the documents of -f while it connects, lets `adjust` change the request, and loads the app's state.
  void load(plan::Goal goal, const std::function<void()>& adjust = [] {});
  // Makes the request that of a file from diff --out, and returns what that showed.
  plan::Plan take_saved_plan(const std::string& file);
  // Shows, confirms and commits the request.
  const deploy::Result& run();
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

int deploy_app(const DeployOptions& options, Session& session);
int delete_app(const ChangeOptions& options, Session& session);

}  // namespace davit::cli
