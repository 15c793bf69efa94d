#include "plan/finding.hpp"

#include <span>

#include <fmt/core.h>

#include "base/text.hpp"
#include "manifest/field_lines.hpp"

namespace davit::plan {

const std::vector<std::string>& code_names() {
  static const std::vector<std::string> names = split(
      "account-in-use app-elsewhere crd-upgrade cycle data-loss dependents downtime dropped-edge exposure forbidden "
      "foreign-objects hand-edits history hooks iam-link invalid-manifest invalid-option kept-values lookup "
      "missing-hooks missing-namespace missing-record missing-reference missing-rights no-effect not-checked "
      "orphaned-finalizers other-owner pods-refused previous-owner quota raced readiness-rules rejected rename "
      "renderer restart rights-gained rights-lost schema stack stale-config unconfirmed unreadable unschedulable "
      "unserved-api unused-value volume-claims",
      ' ');
  return names;
}

std::string_view name_of(Code code) { return code_names().at(static_cast<std::size_t>(code)); }

std::string_view name_of(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "note";
}

std::optional<Code> code_named(std::string_view name) {
  const auto found = std::ranges::find(code_names(), name);
  return found == code_names().end() ? std::nullopt : std::optional(static_cast<Code>(found - code_names().begin()));
}

void Findings::add(Severity severity, Code code, const Object& manifest, const FieldErrors& errors) {
  constexpr std::size_t most = 20;
  if (errors.empty()) return;
  const manifest::FieldLines lines(manifest.source());
  for (const FieldError& each : std::span(errors).first(std::min(most, errors.size()))) {
    add(severity, code, manifest, each.message, each.hint);
    all.back().text.where = lines.of(each.field);
  }
  if (errors.size() > most) {
    add(severity, code, manifest, fmt::format("{} of its {} problems are listed", most, errors.size()));
  }
}

}  // namespace davit::plan
