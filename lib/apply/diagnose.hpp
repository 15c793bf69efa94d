// Looks for the cause behind a step that did not become ready, or did not go.
#pragma once

#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::apply {

// Adds what it finds to the hint of `failure`, by the time the batch is done.
void diagnose(kube::Batch& batch, const plan::Step& step, const Object& last_seen, int log_lines, Diagnostic& failure);

// Adds the chain of what a terminating object waits for. Not for use inside a callback.
void diagnose_deletion(kube::Client& client, const Discovery& discovery, const Object& terminating,
                       Diagnostic& failure);

}  // namespace davit::apply
