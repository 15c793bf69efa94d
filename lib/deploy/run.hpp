// A whole deploy or delete: prepare, show, confirm, commit; and again while other runs get ahead.
#pragma once

#include "deploy/commit.hpp"

namespace davit::deploy {

struct Result : Prepared, Committed {
  Diagnostics stopped_by;  // The request's thresholds that the plan passes. If there are any, nothing was written.
};

// Throws if the plan is not approved. Returns whether someone was asked, during which the cluster may have changed.
using Confirm = std::function<bool(const plan::Plan&)>;

// Throws the plan's errors, if it has any, before anything is written. With `options.preview` it only shows the plan.
// `app` is the state to start from.
Result run(kube::Client& client, Request request, observe::AppState app, const Confirm& confirm, Reporter& out,
           const std::stop_token& stop);

}  // namespace davit::deploy
