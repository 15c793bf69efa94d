// Brings back what stuck resources lack, waits for them, and takes away again what is no longer wanted. Each of these
// is an ordinary deploy or delete: of the app whose objects are to stay, and of an app that lasts only for the fix.
#pragma once

#include "deploy/run.hpp"
#include "doctor/examine.hpp"

namespace davit::doctor {

struct FixPlan {
  std::vector<deploy::Prepared> lasting;
  std::optional<deploy::Prepared> temporary;
  std::vector<deploy::Prepared> earlier_fixes;  // These delete.
  std::vector<Repair> repairs;
  std::vector<std::string> beyond;    // How it reaches beyond a record's namespace.
  std::vector<std::string> left_out;  // The same, of what it may therefore not do.

  [[nodiscard]] bool empty() const { return lasting.empty() && !temporary && earlier_fixes.empty() && repairs.empty(); }
};

struct FixOptions {
  bool goes_beyond = false;
  bool preview = false;
  plan::Limits limits;
};

struct FixListener {
  deploy::Reporter& out;
  // Shows the plan, and throws unless it is approved. There may be a second, once the first has shown what else is
  // lacking.
  std::function<void(const FixPlan&)> on_plan;
  Notice on_notice;
};

// Returns whether it has changed anything. What it grants for a while is taken away even if it throws, or is stopped.
bool fix(kube::Client& client, const Examination& examination, const Options& options, const FixOptions& how,
         const FixListener& listener, const std::stop_token& stop);

}  // namespace davit::doctor
