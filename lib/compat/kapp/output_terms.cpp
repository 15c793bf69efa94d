#include "compat/kapp/output_terms.hpp"

#include <functional>
#include <map>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::compat {
namespace {

std::string kapp_key(std::string_view name) { return fmt::format("kapp.k14s.io/{}", name); }

}  // namespace

std::string_view op_of(const plan::Step& step) {
  if (!step.writes()) return "";
  if (step.leaves()) return "delete";
  if (step.action == plan::Action::await) return "exists";
  return step.action == plan::Action::create ? "create" : "update";
}

std::string_view wait_of(const plan::Step& step) {
  if (!step.policy.awaited || step.action == plan::Action::orphan || (!step.writes() && !step.wait)) return "";
  return step.leaves() ? "delete" : "reconcile";
}

bool has_row(const plan::Step& step) { return (step.writes() || step.wait) && !step.is_other_tools_record(); }

std::vector<std::string> notes_of(const plan::Plan& plan) {
  std::map<std::string_view, int> ops;
  std::map<std::string_view, int> waits;
  for (const plan::Step& step : plan.steps) {
    if (!has_row(step)) continue;
    ++ops[op_of(step)];
    ++waits[wait_of(step)];
  }
  return {fmt::format("Op:      {} create, {} delete, {} update, {} noop, {} exists", +ops["create"], +ops["delete"],
                      +ops["update"], +ops[""], +ops["exists"]),
          fmt::format("Wait to: {} reconcile, {} delete, {} noop", +waits["reconcile"], +waits["delete"], +waits[""])};
}

std::string description_of(const plan::Plan& plan) {
  if (plan.options.goal != plan::Goal::deploy) return "delete";
  return "update: " + replace_all(join(notes_of(plan), " / "), "      ", " ");
}

const std::string* kapp_annotation(const Object& object, std::string_view name) {
  const Json& annotations = object.annotations();
  if (annotations.empty()) return nullptr;
  const auto found = annotations.find(kapp_key(name));
  return found == annotations.end() ? nullptr : &text_of(*found);
}

std::map<std::string, std::string> kapp_annotations(const Object& object, std::string_view name) {
  std::map<std::string, std::string> found;
  for_each_member(object.annotations(), "", [&](const std::string& key, const Json& value) {
    if (key.starts_with("kapp.") && (key == kapp_key(name) || key.starts_with(kapp_key(name) + "."))) {
      found[key] = text_of(value);
    }
  });
  return found;
}

void edit_manifest(Object& manifest, const std::function<void(Json&)>& edit) {
  const Location source = manifest.source();
  Json body = std::move(manifest).take_body();
  edit(body);
  manifest = Object(std::move(body), source);
}

}  // namespace davit::compat
