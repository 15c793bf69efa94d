#include "plan/option_table.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "object/depends_on.hpp"
#include "object/other_tools.hpp"
#include "plan/history.hpp"

namespace davit::plan {
namespace {

using Table = OptionTable<OptionGroup>;
using enum Table::Listed;
using Group = OptionGroup;
using Name = const std::string&;

OptionValue negation_of(bool* value) {
  return {OptionValue(value).schema, [value](const Json& given, Name) { *value = !true_at(given, ""); }};
}

OptionValue namespace_in(std::string* value) {
  OptionValue option(value);
  option.set = [value](const Json& given, Name name) {
    *value = text_of(given).empty() ? "" : checked_namespace(text_of(given), name);
  };
  return option;
}

OptionValue pairs_in(std::map<std::string, std::string>* pairs, void (*check)(Name key, Name value, Name option)) {
  const auto set = [pairs, check](const Json& given, Name name) {
    given.get_to(*pairs);
    for (const auto& [key, value] : *pairs) check(key, value, name);
  };
  return {map_schema(), set, [pairs] { return Json(*pairs); }};
}

void check_mapping(Name from, Name to, Name option) {
  for (const std::string& each : {from, to}) checked_namespace(each, option);
}

void check_label(Name key, Name value, Name option) {
  if (!is_label_key(key) || !is_label_value(value)) {
    throw Error(fmt::format("{}: \"{}={}\" is not a valid label", option, key, value),
                "A key and a value have up to 63 letters, digits, '-', '_' and '.', and begin and end with a letter "
                "or digit.");
  }
  if (key.starts_with("davit/") || key.starts_with(kapp_record_label))
    throw Error(fmt::format("{}: {} is not for users to set", option, key));
}

OptionValue strategy_in(UpdateStrategy* strategy) {
  const auto set = [strategy](const Json& given, Name name) {
    const std::optional<UpdateStrategy> named = update_strategy_named(text_of(given));
    if (!named)
      throw Error(fmt::format("{}: there is no strategy {}", name, to_json(given)),
                  "There are fallback-on-replace, always-replace and skip.");
    *strategy = *named;
  };
  return {{{"type", "string"}, {"enum", {"fallback-on-replace", "always-replace", "skip"}}}, set, [strategy] {
            return Json(name_of(*strategy));
          }};
}

AnnotationEdit parse_annotation_edit(std::string_view text, Name option) {
  const std::size_t colon = text.find(':');
  const std::size_t equals = text.find('=');
  const std::vector<std::string> account = split(text.substr(0, colon), '/');
  AnnotationEdit edit{.ns = account.size() == 2 ? account[0] : "", .account = account.back()};
  if (colon < equals && (equals != std::string_view::npos || text.ends_with('-'))) {
    edit.key = text.substr(colon + 1, std::min(equals, text.size() - 1) - colon - 1);
    if (equals != std::string_view::npos) edit.value = text.substr(equals + 1);
  }
  if (edit.key.empty() || account.size() > 2 || !is_path_segment(edit.account) ||
      (account.size() == 2 && !is_dns_label(edit.ns))) {
    throw Error(fmt::format("{}: cannot read \"{}\"", option, text),
                "Write [NAMESPACE/]NAME:KEY=VALUE, or [NAMESPACE/]NAME:KEY- to remove it.");
  }
  if (edit.key.starts_with("davit/")) throw Error(option + ": annotations under davit/ are davit's own");
  return edit;
}

OptionValue edits_in(std::vector<AnnotationEdit>* edits) {
  const auto set = [edits](const Json& given, Name name) {
    for (const std::string& each : texts_at(given, "")) edits->push_back(parse_annotation_edit(each, name));
  };
  const auto get = [edits] {
    Json texts;
    for (const auto& [ns, account, key, value] : *edits)
      texts.push_back(fmt::format("{}{}{}:{}{}", ns, ns.empty() ? "" : "/", account, key, value ? "=" + *value : "-"));
    return texts;
  };
  return {list_schema(), set, get};
}

OptionValue codes_in(std::set<Code>* codes) {
  const auto set = [codes](const Json& given, Name option) {
    const std::vector<std::string> names = listed_words(join(texts_at(given, ""), ","));
    if (names.empty()) throw Error(option + " is empty");
    for (const std::string& name : names) {
      const std::optional<Code> code = code_named(name);
      if (!code) {
        throw Error(fmt::format("{}: there is no finding \"{}\"", option, name),
                    did_you_mean(name, code_names(), "There are " + join(code_names(), ", ") + "."));
      }
      codes->insert(*code);
    }
  };
  return {list_schema(), set};
}

OptionValue ids_in(std::set<ObjectId>* ids) {
  const auto set = [ids](const Json& given, Name) {
    for (const ObjectId& id : parse_depends_on(text_of(given)).value_or(std::vector<ObjectId>{})) ids->insert(id);
  };
  return {{}, set, [ids] { return ids->empty() ? Json() : Json(format_depends_on({ids->begin(), ids->end()})); }};
}

// The columns are the group, when --help lists the flag, the key in a stack file, the stored key, and the flag.

void add_planning(Table& table, Options& options) {
  table.add(
      Group::placement, always, "intoNs", "into-ns",
      {"--into-ns", namespace_in(&options.placement.into_ns), "NS", "Put every namespaced object into this namespace"});
  table.add(Group::placement, always, "mapNs", "map-ns",
            {"--map-ns", pairs_in(&options.placement.map_ns, check_mapping), "SRC=DST",
             "Move the objects of one namespace to another; repeatable"});
  table.add(
      Group::planning, always, "takeOver", "take-over",
      {"--take-over", &options.take_over, "", "Make what kubectl or Helm made the app's own, to change and to delete"});
  table.add(Group::planning, always, "revertEdits", "revert-edits",
            {"--revert-edits", &options.revert_edits, "", "Remove the fields that were added by hand with kubectl"});
  table.add(Group::planning, always, "skipUnserved", "skip-unserved",
            {"--skip-unserved", &options.skip_unserved, "", "Leave out objects whose API this cluster does not serve"});
  table.add(Group::planning, always, "", "create-namespace",
            {"--create-namespace", &options.create_namespace, "",
             "Make the namespace if it is missing; it is not deleted with the app"});
  table.add(Group::planning, rarely, "check", "check",
            {"--check", &options.check_creates, "",
             "Check new objects, pods and chart values first; --check=false skips that"});
  table.add(Group::upgrades, rarely, "updateStrategy", "update-strategy",
            {"--apply-default-update-strategy", strategy_in(&options.update), "NAME",
             "fallback-on-replace, always-replace or skip, for objects that name no strategy"});
  table.add(Group::upgrades, rarely, "migrateStoredVersions", "migrate-stored-versions",
            {"--migrate-stored-versions", &options.migrates_stored_versions, "",
             "Store a CRD's resources anew, so that the CRD can drop a version"});
  table.add(Group::hooks, always, "noHooks", "",
            {"--no-hooks", negation_of(&options.runs_hooks), "", "Run no hooks of Helm or Argo CD"});
  table.add(Group::settings, always, "saAnnotations", "sa-annotations",
            {"--sa-annotation", edits_in(&options.remembered.annotation_edits), "SPEC",
             "[NS/]NAME:KEY=VALUE annotates a ServiceAccount; remembered until NAME:KEY-"});
  table.add(
      Group::settings, always, "guard", "guard",
      {"--guard", &options.remembered.guard, "", "Keep others from deleting what custom resources act as; remembered"});
  table.add(Group::foreign_objects, always, "", "delete-foreign",
            {"--dangerous-delete-foreign", &options.delete_foreign, "",
             "Delete Namespaces, CRDs and accounts although others' objects need them"});
  table.add(Group::claims, always, "", "",
            {"--delete-claims", &options.delete_claims, "",
             "Also delete the claims that the app's StatefulSets and hooks made, with their data"});
  table.add(
      Group::dependents, always, "", "",
      {"--ignore-dependents", &options.ignores_dependents, "", "Delete an app although others of its stack need it"});
}

void add_running(Table& table, Options& options) {
  Limits& limits = options.limits;
  table.add(Group::thresholds, always, "", "",
            {"--fail-on", codes_in(&options.thresholds.fail_on), "CODES",
             "Stop before any write if the plan has such a finding, as in data-loss,downtime"});
  table.add(Group::thresholds, always, "", "",
            {"--max-deletes", &options.thresholds.max_deletes, "N",
             "Stop before any write if the plan deletes or replaces more objects"});
  table.add(Group::waiting, always, "wait", "",
            {"--wait", &options.wait, "",
             "Wait until objects are ready or gone; with --wait=false, only where order needs it"});
  table.add(Group::waiting, always, "waitTimeout", "",
            {"--wait-timeout", &limits.wait_timeout, "DURATION", "How long to wait for any one object"});
  table.add(Group::waiting, always, "", "",
            {"--lock-timeout", &limits.lock_timeout, "DURATION", "How long to queue behind another run of this app"});
  table.add(Group::waiting, rarely, "", "",
            {"--fail-early", &limits.fail_early, "", "Stop waiting for a workload whose pods cannot start"});
  table.add(Group::waiting, rarely, "", "",
            {"--apply-concurrency", &limits.concurrency, "N", "How many writes to have under way, up to 64"});
  table.add(Group::waiting, rarely, "", "",
            {"--wait-resource-timeout", &options.kapp.resource_timeout, "DURATION",
             "Like --wait-timeout; the shorter counts, and 0 is none"});
  table.add(Group::waiting, rarely, "", "",
            {"--apply-timeout", &limits.apply_timeout, "DURATION",
             "How long to wait for an object marked kapp.k14s.io/exists, or, for at most 1m, for a webhook"});
  table.add(Group::waiting, rarely, "", "",
            {"--exit-early-on-apply-error", &limits.halt_on_failed_write, "",
             "Stop at the first write that fails, instead of going on with what does not need it"});
  table.add(Group::waiting, rarely, "", "",
            {"--exit-early-on-wait-error", &limits.halt_on_failed_wait, "", "Stop at the first wait that fails"});
  table.add(Group::history, always, "", "", {"--message", &options.message, "TEXT", "A note for the app's history"});
  table.add(Group::history, rarely, "historyMax", "",
            {"--history-max,--app-changes-max-to-keep", &options.remembered.history_max, "N",
             "How many revisions to keep, from 0 to 200; remembered, and 10 at first"});
  table.all.back().value.schema["maximum"] = longest_history;
  table.add(Group::rollback, always, "rollbackOnFailure", "",
            {"--rollback-on-failure", &options.rolls_back, "",
             "If it fails, go back to the last good revision; the exit code is still 1"});
}

void add_of_kapp(Table& table, Options& options) {
  KappOptions& kapp = options.kapp;
  const auto add = [&](Group group, const char* stored_key, Option flag) {
    table.add(group, rarely, "", stored_key, std::move(flag));
  };
  add(Group::kapp_diff, "diff-filter",
      {"--diff-filter", &kapp.diff_filter, "JSON", "Make only the changes that match"});
  add(Group::kapp_discovery, "ignore-failing-apis",
      {"--dangerous-ignore-failing-api-services", &kapp.ignore_failing_apis, "",
       "Do not wait for the app's APIServices"});
  add(Group::kapp_discovery, "search-all-kinds",
      {"--dangerous-disable-gk-scoping", &kapp.search_all_kinds, "",
       "Look for a kapp app's objects among all kinds, not only those in its record"});
  add(Group::kapp_input, "patch", {"-p,--patch", &kapp.patch, "", "Add and update, but prune nothing"});
  add(Group::kapp_input, "labels",
      {"--labels", pairs_in(&options.remembered.record_labels, check_label), "KEY=VALUE", "Label the app's record"});
  add(Group::kapp_input, "",
      {"--allow-check", &kapp.allow_check, "", "Refuse objects that the next three flags do not allow"});
  add(Group::kapp_input, "", {"--allow-ns", &kapp.allowed_namespaces, "NAMESPACES", "Allow objects in these"});
  add(Group::kapp_input, "", {"--allow-all-ns", &kapp.allow_all_namespaces, "", "Allow objects in any namespace"});
  add(Group::kapp_input, "", {"--allow-cluster", &kapp.allow_cluster, "", "Allow cluster-scoped objects"});
  add(Group::kapp_input, "allow-empty",
      {"--dangerous-allow-empty-list-of-resources", &kapp.allow_empty, "",
       "Take input without objects, and so prune everything"});
  add(Group::kapp_input, "override-ownership",
      {"--dangerous-override-ownership-of-existing-resources", &kapp.override_ownership, "",
       "Take objects from other apps and releases"});
  add(Group::kapp_input, "default-scoping",
      {"--default-label-scoping-rules", &kapp.default_scoping, "",
       "In an app that was kapp's, keep its label in selectors"});
  add(Group::previous_app, "prev-app",
      {"--prev-app", &kapp.previous_app, "NAME", "The app's earlier name, for when it has no record under this one"});
}

}  // namespace

Table table_of(Options& options) {
  Table table;
  add_planning(table, options);
  add_running(table, options);
  add_of_kapp(table, options);
  for (auto& [stored_key, value] : std::map<std::string, OptionValue>{{"app", &options.app.name},
                                                                      {"app-namespace", &options.app.ns},
                                                                      {"namespace", &options.placement.default_ns},
                                                                      {"filter", &options.kapp.filter},
                                                                      {"hooks", &options.runs_hooks},
                                                                      {"time", &options.now},
                                                                      {"elsewhere", ids_in(&options.owned_by_others)}})
    table.add(Group::without_flag, rarely, "", stored_key, {"", std::move(value)});
  return table;
}

Options checked(Options options) {
  if (!options.placement.into_ns.empty() && !options.placement.map_ns.empty())
    throw Error("--into-ns and --map-ns cannot be combined");
  if (options.message.size() > longest_message)
    throw Error(fmt::format("--message is longer than {} bytes", longest_message));
  if (!options.kapp.previous_app.empty()) check_app_name(options.kapp.previous_app);
  if (auto& most = options.remembered.history_max) most = std::min(*most, longest_history);
  if (options.kapp.resource_timeout > Duration{})
    options.limits.wait_timeout = std::min(options.limits.wait_timeout, options.kapp.resource_timeout);
  return options;
}

std::string checked_namespace(const std::string& name, const std::string& option) {
  if (is_dns_label(name)) return name;
  throw Error(fmt::format("{}: \"{}\" cannot be a namespace", option, name),
              "Use up to 63 lower-case letters, digits and dashes.");
}

}  // namespace davit::plan
