// What is wrong with davit's own records, and the repairs for that.
#pragma once

#include "diagnosis/scan.hpp"
#include "kube/client.hpp"
#include "state/record.hpp"

namespace davit::doctor {

constexpr const char* beyond_flag = "--beyond-namespace";

// What a fix grants for a while is an app of its own, whose record has this label. Its value is the namespace in which
// the doctor was looking.
constexpr const char* fix_label = "davit/fix";
inline bool is_of_fix(const state::Record& record) { return record.settings.record_labels.contains(fix_label); }

struct Repair {
  std::string text;    // As the plan shows it.
  std::string beyond;  // How it reaches beyond the record's namespace, if it does.
  std::function<void(kube::Client&)> make;
};

struct Repairs {
  std::vector<Repair> of_records;
  std::vector<AppName> fixes;  // Earlier ones that were cut short.
};

using Notice = std::function<void(const std::string&)>;

// `records` are all that are known, also those outside the scope. It takes as long as a lock needs to show that its
// holder is dead.
diagnosis::Findings check_records(kube::Client& client, const std::vector<state::Record>& records,
                                  const diagnosis::Scope& scope, plan::ClusterState& cluster, Repairs& repairs,
                                  const Notice& on_notice);

}  // namespace davit::doctor
