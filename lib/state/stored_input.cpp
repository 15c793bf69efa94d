#include "state/stored_input.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace davit::state {
namespace {

constexpr int task_format = 1;

template <class AnyTask, class Visit>
void for_each_option(AnyTask& task, const Visit& visit) {
  visit("app", task.options.app.name);
  visit("app-namespace", task.options.app.ns);
  visit("namespace", task.options.default_ns);
  visit("into-ns", task.options.into_ns);
  visit("map-ns", task.options.map_ns);
  visit("check", task.options.check_creates);
  visit("skip-unserved", task.options.skip_unserved);
  visit("delete-foreign", task.options.delete_foreign);
  visit("take-over", task.options.take_over);
  visit("revert-edits", task.options.revert_edits);
  visit("labels", task.options.record_labels);
  visit("patch", task.kapp.patch);
  visit("filter", task.kapp.filter);
  visit("diff-filter", task.kapp.diff_filter);
  visit("allow-empty", task.kapp.allow_empty);
  visit("override-ownership", task.kapp.override_ownership);
  visit("prev-app", task.kapp.previous_app);
  visit("default-scoping", task.kapp.default_scoping);
  visit("search-all-kinds", task.kapp.search_all_kinds);
  visit("ignore-failing-apis", task.kapp.ignore_failing_apis);
  visit("hooks", task.kapp.runs_hooks);
  visit("time", task.kapp.now);
}

Task read_task(Json& stored) {
  Task task;
  const Json& options = stored.at("options");
  for_each_option(task, [&](const char* key, auto& value) { options.at(key).get_to(value); });
  task.options.update =
      plan::update_strategy_named(text_at(options, "update-strategy")).value_or(plan::UpdateStrategy::update);
  if (has(options, "guard")) task.options.guard = true_at(options, "guard");
  for (const std::string& edit : texts_at(options, "sa-annotations")) {
    task.options.annotation_edits.push_back(plan::parse_annotation_edit(edit));
  }
  for (Json& document : stored.at("documents").get_ref<Json::array_t&>()) {
    task.documents.emplace_back(std::move(document));
  }
  return task;
}

}  // namespace

std::string encode_task(const Task& task, Json more) {
  Json& options = more["options"];
  for_each_option(task, [&](const char* key, const auto& value) { options[key] = value; });
  options["update-strategy"] = plan::name_of(task.options.update);
  if (task.options.guard) options["guard"] = *task.options.guard;
  for (const plan::AnnotationEdit& edit : task.options.annotation_edits) {
    options["sa-annotations"].push_back(fmt::format("{}{}{}:{}{}", edit.ns, edit.ns.empty() ? "" : "/", edit.account,
                                                    edit.key, edit.value ? "=" + *edit.value : "-"));
  }
  more["format"] = task_format;
  // The documents are spliced in as text, which spares copying them all into one value.
  std::string text = to_json(more);
  text.back() = ',';
  text += "\"documents\":[";
  for (const Object& document : task.documents) {
    text.append(&document == task.documents.data() ? "\n" : ",\n").append(to_json(document.body()));
  }
  return text + "]}\n";
}

Task decode_task(Json stored, const std::string& what) {
  if (const std::int64_t format = int_at(stored, "format"); format > task_format) {
    throw Error(fmt::format("{} has format {}, and this davit reads up to {}", what, format, task_format),
                "Upgrade davit.");
  }
  try {
    Task task = read_task(stored);
    const auto is_whole = [](const Object& each) {
      return !each.id().kind.empty() && (is_path_segment(each.id().name) || each.id().kind == "Config");
    };
    if (std::ranges::all_of(task.documents, is_whole) && is_dns_label(task.options.app.ns) &&
        !task.options.app.name.empty()) {
      return task;
    }
  } catch (const Json::exception&) {
    throw Error(what + " is damaged: a part of it is missing, or of the wrong type");
  }
  throw Error(what + " is damaged: it names no app, or holds something that is not an object");
}

Task repeating(Task task, Task earlier) {
  task.documents = std::move(earlier.documents);
  task.options.default_ns = earlier.options.default_ns;
  task.options.into_ns = earlier.options.into_ns;
  task.options.map_ns = earlier.options.map_ns;
  task.options.skip_unserved = task.options.skip_unserved || earlier.options.skip_unserved;
  if (task.options.update == plan::UpdateStrategy::update) task.options.update = earlier.options.update;
  task.kapp.patch = earlier.kapp.patch;
  task.kapp.filter = earlier.kapp.filter;
  task.kapp.diff_filter = earlier.kapp.diff_filter;
  task.kapp.default_scoping = earlier.kapp.default_scoping;
  task.kapp.now = earlier.kapp.now;
  task.kapp.runs_hooks = false;
  task.expected.reset();
  return task;
}

}  // namespace davit::state
