#include "helmfile/keys.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::helmfile {
namespace {

using Keys = std::vector<std::string_view>;

// helmfile has evaluated these, davit reads them, or they concern only helmfile's own commands.
const Keys& keys_of_state() {
  static const Keys keys{
      "apiVersions",  "bases",           "chart",          "commonLabels",       "defaultInherit",
      "environments", "filepath",        "helmDefaults",   "helmfiles",          "kubeContext",
      "kubeVersion",  "kustomizeBinary", "lockFilePath",   "missingFileHandler", "missingFileHandlerConfig",
      "namespace",    "releases",        "renderedvalues", "repositories",       "templates",
      "values"};
  return keys;
}

const Keys& keys_of_release() {
  static const Keys keys{
      // davit reads these.
      "atomic", "chart", "condition", "devel", "directory", "historyMax", "installed", "jsonPatches", "kubeContext",
      "labels", "missingFileHandler", "name", "namespace", "needs", "plainHttp", "rollbackOnFailure", "secrets", "set",
      "setString", "skipCRDs", "skipSchemaValidation", "strategicMergePatches", "takeOwnership", "timeout", "trackMode",
      "trackTimeout", "values", "valuesPathPrefix", "version", "wait",
      // helmfile has evaluated these.
      "chartPath", "inherit", "installedTemplate", "setTemplate", "valuesTemplate", "verifyTemplate", "waitTemplate",
      // davit does so in any case.
      "createNamespace", "deleteTimeout", "deleteWait", "forceConflicts", "waitForJobs", "waitRetries",
      // These concern only helmfile's own commands, and its output.
      "apiVersions", "description", "diffArgs", "disableAutoDetectedKubeVersionForDiff", "disableOpenAPIValidation",
      "disableValidation", "disableValidationOnInstall", "forceGoGetter", "kubeVersion", "missingFileHandlerConfig",
      "skipDeps", "skipRefresh", "suppressDiff", "suppressOutputLineRegex", "templateArgs", "trackLogs", "unitTests"};
  return keys;
}

// helmfile prints a key that is not set as its zero value.
bool is_set(const Json& value) {
  return value.is_string() ? !text_of(value).empty() : !value.empty() && value != false && value != 0;
}

bool rolls_back(const State& state, const Json& release) {
  return setting_of(state, release, "atomic") == true || setting_of(state, release, "rollbackOnFailure") == true;
}

std::string hint_for(const std::string& key) {
  static const std::map<std::string, std::string> hints{
      {"cleanupOnFail", "With atomic, a deploy that fails is undone whole. Without, the next run goes on from there."},
      {"force", "Remove it. An object that cannot be updated is replaced with updateStrategy: fallback-on-replace."},
      {"postRenderer", "Use strategicMergePatches or jsonPatches."},
      {"transformers", "Use strategicMergePatches or jsonPatches."},
      {"reuseValues", "Put all the values into the helmfile; helm get values prints them."}};
  return hints.contains(key) ? hints.at(key)
                             : "Remove it, or disable the release for this environment and keep it with helmfile.";
}

std::string events_of(const Json& hooks) {
  std::vector<std::string> events;
  for (const Json& hook : list_at(hooks, "")) {
    for (const std::string& each : texts_at(hook, "events")) add_once(events, each);
  }
  return fmt::format("has a hook for {}, and davit runs none of helmfile's hooks", join(events, ", "));
}

constexpr const char* instead_of_hooks = "Run its command in the pipeline, or make it a hook of the chart.";

void add_refusals(const State& state, const Json& release, bool is_built, Diagnostics& refusals) {
  if (is_set(at(release, "hooks")))
    refusals.push_back(problem_of(state, release, events_of(at(release, "hooks")), instead_of_hooks));
  if (at(release, "installed") == false) return;
  for (const std::string& key : keys_of_either(release, at(state.body, "helmDefaults"))) {
    const Json& value = setting_of(state, release, key);
    if (!is_set(value) || key == "hooks" || is_among(key, keys_of_release()) ||
        (key == "cascade" && value == "background") || (key == "cleanupOnFail" && rolls_back(state, release)) ||
        (is_built && is_among(key, {"dependencies", "forceNamespace", "transformers"})))
      continue;
    refusals.push_back(
        problem_of(state, release,
                   fmt::format("has {}{}, which davit cannot honour", has(release, key) ? "" : "helmDefaults.", key),
                   hint_for(key)));
  }
}

}  // namespace

const Json& setting_of(const State& state, const Json& release, std::string_view key) {
  return member(member(release, key).is_null() ? at(state.body, "helmDefaults") : release, key);
}

Json options_of(const State& state, const Json& release) {
  constexpr std::int64_t longest_history = 200;
  const auto setting = [&](std::string_view key) -> const Json& { return setting_of(state, release, key); };
  Json options = Json::object();
  if (has(release, "wait") || setting("wait") == true) options["wait"] = setting("wait");
  if (rolls_back(state, release)) options["rollbackOnFailure"] = true;
  if (rolls_back(state, release) || setting("trackMode") == "kubedog") options["wait"] = true;
  for (const char* key : {"timeout", "trackTimeout"}) {
    if (is_set(setting(key))) options["waitTimeout"] = bare_text(setting(key)) + "s";
  }
  // For Helm, 0 is no limit.
  if (const std::int64_t most = int_at(setting("historyMax"), "", -1); most >= 0)
    options["historyMax"] = most == 0 ? longest_history : std::min(most, longest_history);
  if (setting("takeOwnership") == true) options["takeOver"] = true;
  return options;
}

std::string context_of(const State& state, const Json& release, const std::string& environment) {
  for (const Json* each :
       {&release, &member(at(state.body, "environments"), environment), &state.body, &at(state.body, "helmDefaults")}) {
    if (!text_at(*each, "kubeContext").empty()) return text_at(*each, "kubeContext");
  }
  return {};
}

bool is_enabled(const State& state, const Json& release) {
  const std::string& condition = text_at(release, "condition");
  if (is_among(condition, {"", "true", "false"})) return condition != "false";
  const Json& value = at(at(state.body, "renderedvalues"), condition);
  if (value.is_boolean()) return value == true;
  throw Error(Diagnostics{problem_of(state, release,
                                     fmt::format("has the condition {}, which is neither true nor false", condition),
                                     "Set it among the values of the environment.")});
}

Diagnostics refusals_of(const State& state) {
  Diagnostics refusals;
  const Location where{state.resolve(state.file)};
  for_each_member(state.body, "", [&](const std::string& key, const Json& value) {
    if (!is_set(value) || is_among(key, keys_of_state()) || (key == "helmBinary" && value == "helm")) return;
    refusals.push_back(key == "hooks" ? Diagnostic{"it " + events_of(value), where, instead_of_hooks}
                                      : Diagnostic{fmt::format("it has {}, which davit cannot honour", key), where});
  });
  return refusals;
}

Diagnostics refusals_of(const State& state, const Json& release, bool is_built) {
  Diagnostics refusals;
  if (is_enabled(state, release)) add_refusals(state, release, is_built, refusals);
  return refusals;
}

Diagnostic problem_of(const State& state, const Json& release, const std::string& message, std::string hint) {
  return {fmt::format("the release {} {}", text_at(release, "name"), message),
          {state.resolve(state.file)},
          std::move(hint)};
}

}  // namespace davit::helmfile
