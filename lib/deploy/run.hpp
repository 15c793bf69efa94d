// A whole deploy or delete: prepare, show, confirm, commit; and again while other runs get ahead.
#pragma once

#include "deploy/commit.hpp"

namespace davit::deploy {

struct Result : Prepared, Committed {
  Diagnostics stopped_by;  // The request's thresholds that the plan passes. If there are any, nothing was written.
};

// Throws if the plan is not approved. Returns whether someone was asked, during which the cluster may have changed.
using Confirm = std::function<bool(const plan::Plan&)>;

// Its steps can be taken one by one, as a stack does, and with any client of the cluster.
class Run {
 public:
  // `app` is the state to start from.
  Run(Request of_request, observe::AppState of_app) : request(std::move(of_request)), app(std::move(of_app)) {}

  // The request with all its documents, once no other run holds the lock. A chart is rendered again only if another run
  // has changed the app, since each render may give other values.
  Request with_all_documents(kube::Client& client, Reporter& out);
  void render_again() { complete_.reset(); }
  void read_app_again(kube::Client& client);

  // It may have errors.
  Prepared plan(kube::Client& client, Reporter& out);

  // Goes on from `planned`, if there is one. Throws the plan's errors, if it has any, before anything is written. With
  // `options.preview` it only shows the plan.
  Result finish(kube::Client& client, std::optional<Prepared> planned, const Confirm& confirm, Reporter& out,
                const std::stop_token& stop);

  Request request;
  observe::AppState app;
  state::LockState dead_lock;

 private:
  std::optional<Request> complete_;
  state::Expectation completed_for_;
};

inline Result run(kube::Client& client, Request request, observe::AppState app, const Confirm& confirm, Reporter& out,
                  const std::stop_token& stop) {
  return Run(std::move(request), std::move(app)).finish(client, std::nullopt, confirm, out, stop);
}

// What runs Argo CD's SyncFail hooks. Nothing if the deploy has none, or has not failed.
std::optional<Request> failure_hooks_of(const Result& result);

}  // namespace davit::deploy
