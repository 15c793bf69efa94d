#include "state/saved_plan.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "state/shown_plan.hpp"

namespace davit::state {
namespace {

constexpr std::string_view plan_again = "Save a new one with davit diff --out.";

bool is_same_cluster(const Json& a, const Json& b) {
  if (!text_at(a, "uid").empty() && !text_at(b, "uid").empty()) return at(a, "uid") == at(b, "uid");
  return at(a, "server") == at(b, "server") && at(a, "ca") == at(b, "ca");
}

std::string state_of(const plan::Step& step) {
  FieldRules rules = step.policy.fields;
  if (step.autoscaled) rules.ignored.push_back(field_path("spec.replicas"));
  if (step.leaves()) return diff::fingerprint(step.object, rules);
  return step.live ? diff::fingerprint(*step.live, rules) : "absent";
}

Json shown_by_writes(const Expectation& expected) {
  Json shown;
  for (const auto& [id, state] : expected.writes) {
    shown["steps"].push_back({{"action", state.substr(0, state.rfind(' '))},
                              {"object",
                               {{"apiVersion", id.group + "/"},
                                {"kind", id.kind},
                                {"metadata", {{"name", id.name}, {"namespace", id.ns}}}}}});
  }
  return shown;
}

}  // namespace

Expectation expectation_of(const plan::Plan& plan, const std::optional<Record>& record) {
  Expectation found;
  if (record) found = {record->id, record->revisions.empty() ? 0 : record->revisions.back().number};
  for (const plan::Step& step : plan.steps) {
    if (step.writes()) found.writes[step.id()] = fmt::format("{} {}", plan::name_of(step.action()), state_of(step));
  }
  return found;
}

void require_same_revision(const Expectation& saved, const std::optional<Record>& record) {
  const Expectation now = expectation_of({}, record);
  if (now.app_id == saved.app_id && now.revision == saved.revision) return;
  std::string what = fmt::format("it was at revision {}, and is now at {}", saved.revision, now.revision);
  if (now.app_id != saved.app_id) what = saved.app_id.empty() ? "it did not exist then" : "it has been deleted since";
  if (!saved.checks_writes) throw StalePlan("another run has changed the app meanwhile: " + what);
  throw StalePlan("the app has moved on since the plan was saved: " + what, std::string(plan_again));
}

void require_same_writes(const Expectation& saved, const plan::Plan& plan) {
  const Expectation now = expectation_of(plan, std::nullopt);
  std::vector<std::pair<ObjectId, std::string>> differing;
  std::ranges::set_symmetric_difference(saved.writes, now.writes, std::back_inserter(differing));
  std::set<std::string> names;
  for (const auto& [id, state] : differing) names.insert(id.str(plan.options.usual_ns()));
  if (!names.empty()) {
    throw StalePlan("since the plan was saved, this has changed: " + some_of({names.begin(), names.end()}, 10),
                    std::string(plan_again));
  }
}

Json cluster_of(kube::Client& client) {
  const kube::Config& config = client.config();
  const kube::Reply reply = client.call(
      kube::get(kinds::resource_of(kinds::name_space), kinds::namespace_id("kube-system"), kube::Detail::metadata));
  if (reply.error && !reply.error.is(Reason::denied)) throw kube::error_from(reply.error, "identify the cluster");
  return {{"server", config.server}, {"ca", sha256_hex(config.ca_pem)}, {"uid", text_at(reply.body, "metadata.uid")}};
}

void require_same_cluster(const Json& saved, const Json& now, const std::string& file) {
  if (is_same_cluster(saved, now)) return;
  throw Error("the plan was made for another cluster, at " + text_at(saved, "server"),
              "Choose that one with --context.", {file});
}

std::string save_plan(const Json& cluster, const Input& input, const plan::Plan& plan,
                      const std::optional<Record>& record) {
  const Expectation found = expectation_of(plan, record);
  Json more = {{"kind", "davit plan"},       {"cluster", cluster},          {"app-id", found.app_id},
               {"revision", found.revision}, {"shown", encode_shown(plan)}, {"writes", Json::array()}};
  for (const auto& [id, state] : found.writes) {
    if (state.starts_with(plan::name_of(plan::Action::unknown))) {
      throw Error("cannot save the plan: you may not read " + id.str());
    }
    more["writes"].push_back(Json::array({id.group, id.kind, id.ns, id.name, state}));
  }
  return encode_input(input, std::move(more));
}

SavedPlan decode_plan(Json stored, const std::string& file) {
  if (text_at(stored, "kind") != "davit plan") {
    throw Error("this is not a saved plan", "davit diff --out makes one.", {file});
  }
  Expectation expected{text_at(stored, "app-id"), int_at(stored, "revision")};
  for (const Json& row : list_at(stored, "writes")) {
    std::vector<std::string> parts = texts_at(row, "");
    parts.resize(5);
    expected.writes[{parts[0], parts[1], parts[2], parts[3]}] = parts[4];
  }
  const Json cluster = at(stored, "cluster");
  const Json shown = has(stored, "shown") ? at(stored, "shown") : shown_by_writes(expected);
  Input input = decode_input(std::move(stored), "the plan " + file);

  plan::Plan plan = decode_shown(shown, input.options);
  return {std::move(input), std::move(expected), std::move(plan), cluster};
}

}  // namespace davit::state
