// The labels that go on manifests besides davit's marks: those of a Config, and kapp's own for an app that was kapp's.
// Selectors cannot change, and a changed pod template restarts pods, so these stay exactly where kapp put them.
#pragma once

#include "compat/kapp/config.hpp"

namespace davit::compat {

void add_labels(plan::DesiredState& want, const Config& config, const std::string& app_id);

}  // namespace davit::compat
