#include "support/documents.hpp"

#include <stdexcept>

#include <fmt/core.h>

namespace davit::test {
namespace {

std::string object_named_by(const Json& entry) { return text_at(entry, "kind") + "/" + text_at(entry, "name"); }

std::string label_of_finding(const Json& finding) {
  const std::string label = text_at(finding, "severity") + " " + text_at(finding, "code");
  return text_at(finding, "name").empty() ? label : label + " " + object_named_by(finding);
}

Json document_of_success(const Ran& ran) {
  Json document = json_of(ran);
  const bool is_undone = std::ranges::any_of(list_at(document, "changes"), [](const Json& change) {
    return has(change, "result") && text_at(change, "result") != "done";
  });
  if (is_undone || !document.at("errors").empty()) throw std::runtime_error("the run did not succeed:\n" + ran.all());
  return document;
}

}  // namespace

FindingLabels findings_of(const Ran& ran) {
  FindingLabels labels;
  const Json document = json_of(ran);
  for (const Json& each : document.at("findings")) labels.insert(label_of_finding(each));
  return labels;
}

Evidence finds(const Ran& ran, std::string_view label, std::initializer_list<std::string_view> parts) {
  Evidence checked{false, fmt::format("exit code {}, with these findings:\n", ran.code)};
  const Json document = json_of(ran);
  for (const Json& each : list_at(document, "findings")) {
    const std::string text = fmt::format("{}:{}: {}\n{}", text_at(each, "file"), int_at(each, "line"),
                                         text_at(each, "message"), text_at(each, "hint"));
    const auto is_said = [&](std::string_view part) { return contains(text, part); };
    if (label_of_finding(each) == label && std::ranges::all_of(parts, is_said)) checked.holds = true;
    checked.evidence += fmt::format("[{}] {}\n", label_of_finding(each), text);
  }
  checked.evidence += ran.err;
  return checked;
}

Evidence fails_with(const Ran& ran, const std::string& label, std::initializer_list<std::string_view> parts) {
  Evidence checked = finds(ran, "error " + label, parts);
  checked.holds = checked.holds && ran.code == 1;
  return checked;
}

Json change_of(const Ran& ran, std::string_view object) {
  const Json document = document_of_success(ran);
  for (const Json& each : document.at("changes")) {
    if (object_named_by(each) == object) return each;
  }
  throw std::runtime_error(fmt::format("no change of {}:\n{}", object, ran.all()));
}

std::string action_of(const Ran& ran, std::string_view object) { return text_at(change_of(ran, object), "action"); }

std::string summary_of(const Ran& ran) {
  Words counts;
  for (const auto& [action, count] : document_of_success(ran).at("summary").get<std::map<std::string, int>>()) {
    if (count > 0) counts.push_back(fmt::format("{} {}", count, action));
  }
  return join(counts, ", ");
}

}  // namespace davit::test
