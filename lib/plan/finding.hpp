// What there is to say about a plan, besides its steps.
#pragma once

#include "object/api_error.hpp"
#include "object/field_takeover.hpp"

namespace davit::plan {

enum class Severity : std::uint8_t {
  error,  // The plan is not run.
  warning,
  note,
};

enum class Code : std::uint8_t {
  account_in_use,
  app_elsewhere,
  crd_upgrade,
  cycle,
  data_loss,
  dependents,
  downtime,
  dropped_edge,
  exposure,
  forbidden,  // The server denied a read or a dry run.
  foreign_objects,
  hand_edits,
  history,
  hooks,
  iam_link,
  invalid_manifest,
  invalid_option,
  kept_values,
  lookup,
  missing_hooks,
  missing_namespace,
  missing_record,
  missing_reference,
  missing_rights,
  no_effect,
  not_checked,
  orphaned_finalizers,
  other_owner,
  pods_refused,
  previous_owner,
  quota,
  raced,  // The cluster changed while the plan was being made.
  readiness_rules,
  rejected,  // By the server, in a dry run.
  rename,
  renderer,
  restart,
  rights_gained,
  rights_lost,
  schema,
  stack,
  stale_config,
  unconfirmed,
  unreadable,
  unschedulable,
  unserved_api,
  unused_value,
  volume_claims,
};

// As users spell them, in the order of the enum. Scripts rely on these.
const std::vector<std::string>& code_names();
std::string_view name_of(Code code);
std::string_view name_of(Severity severity);
std::optional<Code> code_named(std::string_view name);

struct Finding {
  Severity severity = Severity::error;
  Code code{};
  std::optional<ObjectId> object;
  Diagnostic text;
  bool is_impact = false;   // What the plan will do, rather than a remark on it. These are shown together.
  std::string brief;        // For where several share a line. Empty if it needs its own.
  bool is_general = false;  // It names nothing of its app, so a stack says it once.
};

struct Findings {
  std::vector<Finding> all;

  void add(Severity severity, Code code, Diagnostic text, std::optional<ObjectId> object = {}) {
    all.push_back({severity, code, std::move(object), std::move(text)});
  }
  void add(Severity severity, Code code, const Object& object, std::string_view message, std::string hint = {}) {
    add(severity, code, object.problem(message, std::move(hint)), object.id());
  }
  // One for each, at its field's line.
  void add(Severity severity, Code code, const Object& manifest, const FieldErrors& errors);
  void error(Code code, const Object& object, std::string_view message, std::string hint = {}) {
    add(Severity::error, code, object, message, std::move(hint));
  }
  void warn(Code code, const Object& object, std::string_view message, std::string hint = {}) {
    add(Severity::warning, code, object, message, std::move(hint));
  }
  void error(Code code, Diagnostic text) { add(Severity::error, code, std::move(text)); }
  void warn(Code code, Diagnostic text) { add(Severity::warning, code, std::move(text)); }
  void note(Code code, std::string message) { add(Severity::note, code, Diagnostic{std::move(message)}); }

  [[nodiscard]] bool has(Code code) const { return std::ranges::count(all, code, &Finding::code) > 0; }
  // Without the impact.
  [[nodiscard]] Diagnostics of(Severity severity) const {
    Diagnostics texts;
    for (const Finding& each : all)
      if (each.severity == severity && !each.is_impact) texts.push_back(each.text);
    return texts;
  }
  [[nodiscard]] std::vector<std::string> notes() const { return mapped(of(Severity::note), &Diagnostic::message); }
};

}  // namespace davit::plan
