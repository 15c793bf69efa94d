#include "plan/upgrades/stored_copy.hpp"

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/normalize.hpp"
#include "object/field_managers.hpp"

namespace davit::plan {
namespace {

constexpr std::string_view copy_type = "davit/copy";

bool is_of_copy_manager(const Json& entry) { return text_at(entry, "manager") == copy_manager; }

}  // namespace

bool lacks_own_managers(const Object& workload) {
  return std::ranges::any_of(list_at(workload.body(), "metadata.managedFields"), is_of_copy_manager);
}

ObjectId copy_id(const ObjectId& workload) {
  // With the prefix, the longest name of a Deployment would be too long for a Secret.
  constexpr std::size_t longest = 200;
  return make_id(kinds::secret, workload.ns,
                 "davit-copy." + lower(workload.kind) + "." +
                     (workload.name.size() > longest ? sha256_hex(workload.name) : workload.name));
}

Json copy_secret(const Object& workload) {
  Json copy = workload.body();
  copy.erase("status");
  copy["metadata"].erase("resourceVersion");
  copy["metadata"]["managedFields"] =
      filtered(list_at(workload.body(), "metadata.managedFields"),
               [](const Json& each) { return text_at(each, "subresource") != "status"; });
  Json secret = bare_manifest(copy_id(workload.id())).body();
  secret["type"] = copy_type;
  secret["data"]["object"] = base64_encode(to_json(copy));
  return secret;
}

std::optional<Object> copy_in(const Object& secret, const ObjectId& workload) {
  const Json body = parse_json(base64_decode(text_at(secret.body(), "data.object")).value_or("")).value_or(Json());
  if (text_at(secret.body(), "type") != copy_type || !at(body, "spec").is_object()) return std::nullopt;
  Object copy(body);
  return copy.id() == workload ? std::optional(std::move(copy)) : std::nullopt;
}

Json body_from_copy(const Object& copy, const Json& spec) {
  Json body = copy.body();
  kinds::remove_server_fields(body);
  for_each_member(spec, "", [&](const std::string& key, const Json& value) { body["spec"][key] = value; });
  return body;
}

Json managers_from_copy(const Object& copy, const Object& made) {
  const std::vector<Json>& present = list_at(made.body(), "metadata.managedFields");
  const auto maker = std::ranges::find_if(present, is_of_copy_manager);
  const Json& made_fields = maker == present.end() ? null_json : at(*maker, "fieldsV1.f:spec");
  std::vector<Json> entries = list_at(copy.body(), "metadata.managedFields");
  for (Json& entry : entries) {
    if (!is_davits_apply(entry)) continue;
    for_each_member(made.body(), "spec", [&](const std::string& key, const Json& value) {
      const Json& fields = member(made_fields, "f:" + key);
      // Someone may have scaled it since.
      if (value.is_structured() && value != member(at(copy.body(), "spec"), key) && !fields.is_null())
        entry["fieldsV1"]["f:spec"]["f:" + key] = fields;
    });
  }
  // An empty list would leave the managers as they are.
  return entries.empty() ? Json::array({Json::object()}) : Json(entries);
}

void ask_about_copies(const ClusterState& cluster) {
  for (const auto& [id, entry] : cluster.inventory) {
    if (entry.copied) cluster.get(copy_id(id), true);
  }
}

void take_in_copies(DesiredState& want, ClusterState& cluster) {
  for (auto& [id, entry] : cluster.inventory) {
    if (!entry.copied || cluster.unreadable.contains(id)) continue;
    const Found secret = cluster.get(copy_id(id), true);
    entry.copied = !secret.is_absent;
    if (secret.is_absent) continue;
    const std::optional<Object> copy = secret.object != nullptr ? copy_in(*secret.object, id) : std::nullopt;
    if (!copy) {
      want.findings.add(want.options.preview ? Severity::warning : Severity::error, Code::unreadable, Object(id),
                        "an earlier run was replacing it, and its copy in " + copy_id(id).str() + " cannot be read",
                        "Run this as someone who may read that Secret. If it is damaged, delete it.");
      continue;
    }
    const Object* live = cluster.find(id);
    const bool is_gone = live == nullptr || (live->terminating() && live->uid() == copy->uid());
    cluster.copies[id] = is_gone ? Copy::stands_in : Copy::is_left;
    entry.version.clear();
    if (is_gone) {
      cluster.live.insert_or_assign(id, *copy);
    } else if (lacks_own_managers(*live)) {
      const Json managers = managers_from_copy(*copy, *live);
      cluster.live.at(id).edit([&](Json& body) { body["metadata"]["managedFields"] = managers; });
    }
  }
}

}  // namespace davit::plan
