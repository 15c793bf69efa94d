// Every source of an object's readiness rule: davit's annotations and documents, and kapp's annotations and Config.
#pragma once

#include "compat/kapp/config.hpp"

namespace davit::compat {

// Takes davit's own documents out of the input, and has the app remember them, with the Config's wait rules.
void extract_readiness_rules(Objects& documents, Config& config, plan::DesiredState& want);

// The rules of the app's last deploy.
Config remembered_readiness(const plan::Settings& settings);

// How a deploy would wait for the object. Without a rule that can be read, it is judged by its kind.
plan::Policy waiting_policy(const Object& object, const Config& config, const plan::Options& options,
                            plan::Findings& findings);

}  // namespace davit::compat
