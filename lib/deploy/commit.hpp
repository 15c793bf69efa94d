// Carries out what was prepared: locks, executes and records. It never asks.
#pragma once

#include <stop_token>

#include "deploy/prepare.hpp"
#include "deploy/reporter.hpp"

namespace davit::deploy {

struct Committed {
  apply::Outcome outcome;
  std::optional<state::Record> record;  // As the run left it.
  bool is_app_gone = false;             // It has been deleted with its record.
};

// Nothing if it is stale, and has to be prepared again: another run got ahead, or the app was renamed just now.
std::optional<Committed> commit(kube::Client& client, const Prepared& prepared, Reporter& out,
                                const std::stop_token& stop);

}  // namespace davit::deploy
