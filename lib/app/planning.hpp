// From documents to a plan: observes the cluster and calls the planner, in turn. It writes nothing.
#pragma once

#include <optional>

#include "app/record.hpp"
#include "kube/client.hpp"
#include "plan/plan.hpp"

namespace davit::app {

// What any work on an app starts from. It takes one round trip.
struct Situation {
  Catalog catalog;
  std::optional<Record> record;
  Refusal record_denied;  // The caller may not read the record, so there may be one.
};

// An app without a name has no record.
Situation survey(kube::Client& client, const AppName& app);

// For commands that can do nothing without the record.
const Record& existing_record(const Situation& situation, const AppName& app);

plan::Snapshot snapshot_of(const Situation& situation);

plan::Plan plan_for(kube::Client& client, const Situation& situation, const plan::Options& options,
                    const Objects& documents);

// As if the cluster were empty or, for a delete, held just these objects.
plan::Plan plan_offline(const plan::Options& options, const Objects& documents);

}  // namespace davit::app
