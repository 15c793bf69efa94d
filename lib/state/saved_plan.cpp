#include "state/saved_plan.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "state/shown_plan.hpp"

namespace davit::state {
namespace {

using Writes = std::map<ObjectId, plan::ApprovedWrite>;

Json shown_by_writes(const Writes& writes) {
  Json shown;
  for (const auto& [id, write] : writes) {
    shown["steps"].push_back({{"action", write.action},
                              {"object",
                               {{"apiVersion", id.group + "/"},
                                {"kind", id.kind},
                                {"metadata", {{"name", id.name}, {"namespace", id.ns}}}}}});
  }
  return shown;
}

}  // namespace

plan::AppRevision revision_of(const std::optional<Record>& record) {
  return {record ? record->id : "", !record || record->revisions.empty() ? 0 : record->revisions.back().number};
}

Json cluster_of(kube::Client& client) {
  const kube::Config& config = client.config();
  const kube::Reply reply = client.call(
      kube::get(kinds::resource_of(kinds::name_space), kinds::namespace_id("kube-system"), kube::Detail::metadata));
  if (reply.error && !reply.error.is(Reason::denied)) throw kube::error_from(reply.error, "identify the cluster");
  return {{"server", config.server}, {"ca", sha256_hex(config.ca_pem)}, {"uid", text_at(reply.body, "metadata.uid")}};
}

bool is_same_cluster(const Json& a, const Json& b) {
  if (!text_at(a, "uid").empty() && !text_at(b, "uid").empty()) return at(a, "uid") == at(b, "uid");
  return at(a, "server") == at(b, "server") && at(a, "ca") == at(b, "ca");
}

void require_same_cluster(const Json& saved, const Json& now, const std::string& file) {
  if (is_same_cluster(saved, now)) return;
  throw Error("the plan was made for another cluster, at " + text_at(saved, "server"),
              "Choose that one with --context.", {file});
}

std::string save_plan(const Json& cluster, const Input& input, const plan::Plan& plan,
                      const std::optional<Record>& record) {
  const plan::AppRevision found = revision_of(record);
  Json more = {{"kind", "davit plan"},     {"cluster", cluster},          {"app-id", found.app_id},
               {"revision", found.number}, {"shown", encode_shown(plan)}, {"writes", Json::array()}};
  for (const auto& [id, write] : approval_of(plan, plan::Approval::By::saved_plan).writes.value_or(Writes())) {
    if (write.action == name_of(plan::Action::unknown)) {
      throw Error("cannot save the plan: you may not read " + id.str());
    }
    more["writes"].push_back(Json::array({id.group, id.kind, id.ns, id.name, write.action + " " + write.state}));
  }
  return encode_input(input, std::move(more));
}

SavedPlan decode_plan(Json stored, const std::string& file) {
  if (text_at(stored, "kind") != "davit plan") {
    throw Error("this is not a saved plan", "davit diff --out makes one.", {file});
  }
  const plan::AppRevision revision{text_at(stored, "app-id"), int_at(stored, "revision")};
  Writes writes;
  for (const Json& row : list_at(stored, "writes")) {
    std::vector<std::string> parts = texts_at(row, "");
    parts.resize(5);
    const std::size_t space = parts[4].rfind(' ');
    writes[{parts[0], parts[1], parts[2], parts[3]}] = {parts[4].substr(0, space), parts[4].substr(space + 1)};
  }
  const Json cluster = at(stored, "cluster");
  const Json shown = has(stored, "shown") ? at(stored, "shown") : shown_by_writes(writes);
  Input input = decode_input(std::move(stored), "the plan " + file);

  plan::Plan plan = decode_shown(shown, input.options);
  return {std::move(input), {plan::Approval::By::saved_plan, revision, std::move(writes)}, std::move(plan), cluster};
}

}  // namespace davit::state
