#include "kinds/normalize.hpp"

#include <array>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "object/field_managers.hpp"
#include "object/field_path.hpp"
#include "object/marks.hpp"

namespace davit::kinds {
namespace {

// The finders give constant access; the body that they point into here is this file's own to change.
Json& editable(const Json& part) { return const_cast<Json&>(part); }

void erase_at(Json& body, std::string_view parents, std::string_view key, bool (*when)(const Json&)) {
  for (const Json* parent : find_all(body, parents)) {
    if (parent->is_object() && when(member(*parent, key))) editable(*parent).erase(key);
  }
}

bool always(const Json& /*value*/) { return true; }
bool is_empty(const Json& value) { return value.empty(); }

// Templates leave nulls behind, and to the server a null is a claim on the field: "replicas: null" resets it to 1.
void erase_nulls(Json& node) {
  if (node.is_object()) {
    std::erase_if(node.get_ref<Json::object_t&>(), [](const auto& entry) { return entry.second.is_null(); });
  }
  if (!node.is_structured()) return;
  for (Json& child : node) erase_nulls(child);
}

// The server copies serviceAccountName and its old alias into each other, and the copy belongs to nobody. So it would
// outlast the field that the manifest has dropped or changed.
void name_account_twice(Json& body, const Object& live) {
  const std::string path = pod_spec_path(live.id());
  const Json& spec = at(body, path);
  if (!spec.is_object() || !text_at(spec, "serviceAccountName").empty()) return;
  const std::string wanted = text_at(spec, "serviceAccount");
  if (text_at(at(live.body(), path), "serviceAccountName") == wanted) return;
  FieldManagers managers(live.body());
  for (const std::string& key : split(path, '.')) managers = managers.of_member(key);
  const std::array both{managers.of_member("serviceAccountName"), managers.of_member("serviceAccount")};
  const bool is_ours =
      std::ranges::any_of(both, [](const FieldManagers& each) { return !each.only(field_manager).empty(); });
  if (is_ours || std::ranges::all_of(both, &FieldManagers::empty)) {
    editable(spec).update({{"serviceAccountName", wanted}, {"serviceAccount", wanted}});
  }
}

// Where its kind has a caBundle; empty if it has none.
std::string_view ca_bundle_parents(const ObjectId& id) {
  if (is_webhook_configuration(id)) return "webhooks[].clientConfig";
  if (id.is(crd)) return "spec.conversion.webhook.clientConfig";
  return id.is(api_service) ? "spec" : "";
}

std::vector<FieldPath> ca_bundles_of(const Object& manifest) {
  const std::string_view parents = ca_bundle_parents(manifest.id());
  if (parents.empty()) return {};
  return filtered(expand(manifest.body(), field_path(parents) / "caBundle"),
                  [&](const FieldPath& field) { return !value_at(manifest.body(), field).is_null(); });
}

std::string short_digest_at(const Object& manifest, const FieldPath& field) {
  return digest_of(value_at(manifest.body(), field)).substr(0, 12);
}

// A webhook's server may put its own bundle in the place of the manifest's, and works only with its own. An object
// without a record of its bundles counts as having had the manifest's, unless it is only now being adopted.
void leave_replaced_bundles(Json& body, const Object& manifest, const Object& live) {
  const std::string& recorded = live.annotation(ca_bundles_annotation);
  for (const FieldPath& field : ca_bundles_of(manifest)) {
    const FieldManagers managers = FieldManagers(live.body()).of_field(manifest.body(), field);
    const bool is_same =
        recorded.empty() ? !applied_fields(live).empty() : contains(recorded, short_digest_at(manifest, field));
    if (is_same && !managers.empty() && managers.only(field_manager).empty()) erase_field(body, field);
  }
}

class Normalization {
 public:
  explicit Normalization(Object manifest)
      : id_(manifest.id()), source_(manifest.source()), body_(std::move(manifest).take_body()) {}

  Normalized run() && {
    remove_server_fields(body_);
    remove_marks(body_);
    remove_generated_entries(body_);
    require_texts("metadata.labels");
    require_texts("metadata.annotations");
    if (id_.is(config_map)) require_texts("data");
    if (id_.is(secret)) encode_secret();
    if (is_workload(id_)) check_containers();
    // To a custom resource a null can mean something, as it does in a Helm release's values.
    if (!id_.is(crd)) erase_nulls(is_custom(id_) ? body_["metadata"] : body_);
    leave_to_controllers();
    const bool can_be_checked = errors_.empty() || (!has_duplicates_ && !id_.is(secret));
    return {Object(std::move(body_), source_), std::move(errors_), can_be_checked};
  }

 private:
  void require_text(const std::string& field, const std::string& name, const Json& value) {
    if (value.is_string() || value.is_null()) return;
    errors_.push_back({field,
                       fmt::format("{} must be a string, but reads as {} {}", name, value.is_structured() ? "an" : "a",
                                   value.type_name()),
                       value.is_boolean() ? "Put it in quotes: YAML reads yes, no, on, off, true and false as booleans."
                                          : "Put it in quotes."});
    editable(value) = value.is_structured() || id_.is(secret) ? "" : to_json(value);
  }

  void require_texts(std::string_view path) {
    const Json& map = at(body_, path);
    if (!map.is_null() && !map.is_object()) {
      errors_.push_back({std::string(path), fmt::format("{} must be a map", path)});
      editable(map) = nullptr;
    }
    for_each_member(body_, path, [&](const std::string& key, const Json& value) {
      const std::string field = fmt::format("{}.{}", path, key);
      require_text(field, field, value);
      if (value.is_null()) editable(value) = "";
    });
  }

  // Ownership of stringData says nothing about data, so a key dropped from it would stay for ever.
  void encode_secret() {
    require_texts("data");
    require_texts("stringData");
    for_each_member(body_, "data", [&](const std::string& key, const Json& value) {
      if (!base64_decode(text_of(value))) {
        errors_.push_back({"data." + key, "data." + key + " is not base64", "Plain text belongs under stringData."});
      }
    });
    for_each_member(body_, "stringData", [&](const std::string& key, const Json& value) {
      body_["data"][key] = base64_encode(text_of(value));
    });
    body_.erase("stringData");
  }

  void check_container(const Json& container, const std::string& path) {
    const std::string& name = text_at(container, "name");
    std::set<std::string> seen;
    const auto once = [&](const std::string& field, const std::string& what) {
      if (seen.insert(what).second) return;
      errors_.push_back({field, fmt::format("container {} lists {} twice", name, what), "Keep one of them."});
      has_duplicates_ = true;
    };
    for (std::size_t i = 0; const Json& variable : list_at(container, "env")) {
      const std::string field = fmt::format("{}.env[{}]", path, i++);
      once(field, "the variable " + text_at(variable, "name"));
      require_text(field + ".value", fmt::format("the value of {} in container {}", text_at(variable, "name"), name),
                   at(variable, "value"));
    }
    for (std::size_t i = 0; const Json& port : list_at(container, "ports")) {
      once(fmt::format("{}.ports[{}]", path, i++),
           fmt::format("the port {}/{}", to_json(at(port, "containerPort")),
                       has(port, "protocol") ? text_at(port, "protocol") : "TCP"));
    }
  }

  void check_containers() {
    for (const char* list : {".containers", ".initContainers"}) {
      const std::string path = pod_spec_path(id_) + list;
      for (std::size_t i = 0; const Json& container : list_at(body_, path)) {
        check_container(container, fmt::format("{}[{}]", path, i++));
      }
    }
  }

  // Applying these would blank what a controller fills in, or own a map that others add to.
  void leave_to_controllers() {
    erase_at(body_, "metadata", "labels", is_empty);
    erase_at(body_, "metadata", "annotations", is_empty);
    if (id_.is(cluster_role) && has(body_, "aggregationRule")) body_.erase("rules");
    if (id_.is(service)) erase_at(body_, "spec", "clusterIP", [](const Json& value) { return text_of(value).empty(); });
    if (id_.is(claim)) erase_at(body_, "spec", "volumeName", [](const Json& value) { return text_of(value).empty(); });
    // Charts write "Cg==", an encoded newline, as a placeholder for the bundle that is injected later.
    const auto placeholder = [](const Json& value) { return is_among(text_of(value), {"", "Cg=="}); };
    if (!ca_bundle_parents(id_).empty()) erase_at(body_, ca_bundle_parents(id_), "caBundle", placeholder);
    if (id_.is(service_account)) erase_at(body_, "", "secrets", is_empty);
  }

  ObjectId id_;
  Location source_;
  Json body_;
  FieldErrors errors_;
  bool has_duplicates_ = false;
};

}  // namespace

Normalized normalize(Object manifest) { return Normalization(std::move(manifest)).run(); }

void remove_server_fields(Json& body) {
  erase_at(body, "", "status", always);
  for (const std::string_view key : {"creationTimestamp", "deletionGracePeriodSeconds", "deletionTimestamp",
                                     "generation", "managedFields", "resourceVersion", "selfLink", "uid"}) {
    erase_at(body, "metadata", key, always);
  }
  for (const std::string_view key : {"deployment.kubernetes.io/revision", "deprecated.daemonset.template.generation",
                                     "kubectl.kubernetes.io/last-applied-configuration"}) {
    erase_at(body, "metadata.annotations", key, always);
  }
}

bool holds_secrets(const ObjectId& id) { return id.is(secret); }

Json with_bundles_recorded(Json body, const Object& manifest) {
  std::vector<std::string> digests;
  for (const FieldPath& field : ca_bundles_of(manifest)) add_once(digests, short_digest_at(manifest, field));
  if (!digests.empty()) body["metadata"]["annotations"][ca_bundles_annotation] = join(digests, ",");
  return body;
}

Json body_over(const Object& manifest, const Object& live) {
  Json body = manifest.body();
  leave_replaced_bundles(body, manifest, live);
  if (is_workload(manifest.id()) && !manifest.is(pod)) name_account_twice(body, live);
  if (!manifest.is(service_account)) return body;
  // Once davit has sent the list, leaving it out would delete all of it.
  const bool ours = !FieldManagers(live.body()).only(field_manager).of_member("imagePullSecrets").empty();
  if (!ours && !has(body, "imagePullSecrets")) return body;
  for (const Json& entry : list_at(live.body(), "imagePullSecrets")) {
    if (is_generated_for(live.id().name, text_at(entry, "name"))) body["imagePullSecrets"].push_back(entry);
  }
  return body;
}

void remove_generated_entries(Json& body) {
  if (text_at(body, "kind") != service_account.kind || text_at(body, "apiVersion") != "v1") return;
  for (const char* list : {"secrets", "imagePullSecrets"}) {
    if (!at(body, list).is_array()) continue;
    const auto generated = [&](const Json& entry) {
      return is_generated_for(text_at(body, "metadata.name"), text_at(entry, "name"));
    };
    if (std::erase_if(body[list].get_ref<Json::array_t&>(), generated) > 0) erase_at(body, "", list, is_empty);
  }
}

FieldErrors ignored_changes(const Object& manifest, const Object& live, const Object& applied) {
  const bool stays_headless = manifest.is(service) && !has(manifest.body(), "spec.clusterIP") &&
                              text_at(applied.body(), "spec.clusterIP") == "None" &&
                              has(applied_fields(live), "f:spec.f:clusterIP");
  if (!stays_headless) return {};
  return {{"spec.clusterIP", "spec.clusterIP: None has left the manifest, but a headless Service stays headless"}};
}

Json patch_before_apply(const Object& manifest, const Object& live) {
  // The defaulted rollingUpdate belongs to nobody, so an apply cannot remove it, and it may not stay.
  for (const auto& [kind, field, type] :
       {std::tuple{deployment, "strategy", "Recreate"}, {stateful_set, "updateStrategy", "OnDelete"}}) {
    const auto strategy_of = [key = field](const Object& each) -> const Json& {
      return member(at(each.body(), "spec"), key);
    };
    if (!manifest.is(kind) || text_at(strategy_of(manifest), "type") != type ||
        !has(strategy_of(live), "rollingUpdate"))
      continue;
    Json patch;
    patch["spec"][field] = {{"type", type}, {"rollingUpdate", nullptr}};
    return patch;
  }
  return nullptr;
}

}  // namespace davit::kinds
