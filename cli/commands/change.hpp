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

int deploy_app(const DeployOptions& options, Session& session);
int delete_app(const ChangeOptions& options, Session& session);

}  // namespace davit::cli
