#include "plan/desired_state.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "kinds/removed_apis.hpp"
#include "object/depends_on.hpp"
#include "plan/hooks.hpp"
#include "rbac/subjects.hpp"

namespace davit::plan {
namespace {

// References follow their targets, so that the live objects still give the order for deleting them.
void move_dependencies(Json& body, const Options& options) {
  const auto written = parse_depends_on(text_of(member(at(body, "metadata.annotations"), depends_on_annotation)));
  if (!written) return;
  std::vector<ObjectId> moved = *written;
  for (ObjectId& id : moved) {
    if (!id.ns.empty() && !destination(options, id.ns).empty()) id.ns = destination(options, id.ns);
  }
  if (moved != *written) body["metadata"]["annotations"][depends_on_annotation] = format_depends_on(moved);
}

// Returns whether the object has a place.
bool place(Object& object, bool namespaced, const Options& options, Findings& findings) {
  const std::string written = object.id().ns;
  const std::string ns = namespaced ? destination(options, written) : "";
  if (namespaced && ns.empty()) {
    findings.error(Code::invalid_option, object,
                   "--map-ns does not map its namespace" + (written.empty() ? "" : ", " + written),
                   "Every namespace needs a mapping; SRC=SRC leaves one as it is.");
    return false;
  }
  object.edit([&](Json& body) {
    body["metadata"].erase("namespace");
    if (namespaced) body["metadata"]["namespace"] = ns;
    move_dependencies(body, options);
  });
  return true;
}

Diagnostic unserved(const Object& object, const Discovery& discovery) {
  const ObjectId& id = object.id();
  const std::string message =
      fmt::format("{} is not served by this cluster ({})", object.api_version(), discovery.server_version);
  if (discovery.unavailable().contains(id.group)) {
    return object.problem(fmt::format("the API server for {} does not answer", id.group),
                          "See: kubectl get apiservices");
  }
  if (const auto removal = kinds::removal_of(object.api_version(), id.kind, discovery.server_version)) {
    return object.problem(message,
                          fmt::format("It was removed in {}; {} replaces it.", removal->version, removal->replacement));
  }
  if (const ApiResource* other = discovery.preferred(id.group_kind())) {
    return object.problem(message, fmt::format("It serves {} as {}.", id.kind, other->api_version()));
  }
  std::vector<std::string> siblings;
  for (const ApiResource& resource : discovery.all_preferred()) {
    if (resource.group == id.group) siblings.push_back(resource.kind);
    if (lower(resource.kind) != lower(id.kind)) continue;
    return object.problem(message, fmt::format("Did you mean {} of {}?", resource.kind, resource.api_version()));
  }
  const char* of_custom =
      kinds::is_custom(id) ? "Install its CustomResourceDefinition, or add that to the manifests." : "";
  return object.problem(
      fmt::format("this cluster ({}) has no kind {} in {}", discovery.server_version, id.kind, object.api_version()),
      join_filled({did_you_mean(id.kind, siblings), of_custom}, "\n"));
}

void set_aside(DesiredState& want, const Object& object) {
  if (!want.skipped.insert(object.id()).second) return;
  Diagnostic diagnostic = unserved(object, want.discovery);
  const bool unavailable = want.discovery.unavailable().contains(object.id().group);
  const bool deploying = want.options.goal == Goal::deploy;
  // No object can exist of a kind that the cluster does not have.
  if (!want.options.applies_documents() && !unavailable) return;
  const bool skips = deploying ? want.options.skip_unserved : want.options.goal == Goal::delete_app && !unavailable;
  if (skips) diagnostic.message += "; skipped";
  if (deploying && !skips)
    diagnostic.hint =
        join_filled({diagnostic.hint, "Fix or remove it, or pass --skip-unserved to deploy the rest."}, "\n");
  want.findings.add(skips ? Severity::warning : Severity::error, Code::unserved_api, diagnostic, object.id());
}

// Charts define a hook again under the same name for another event, and a hook under an ordinary object's name.
bool may_share_name(const ObjectId& id, const std::optional<Hook>& a, const std::optional<Hook>& b) {
  if (a && b) return std::ranges::none_of(a->events, [&](const Hook::Event& each) { return b->events.contains(each); });
  return (a && !a->is_of_deploys()) || (b && !b->is_of_deploys()) || ((a || b) && !runs_once(id));
}

// Whether it is a hook for another run than this, by when its kind may well be served.
bool is_for_later(const Policy& policy, const Options& options) {
  return options.goal == Goal::deploy && policy.hook && !policy.hook->is_of_deploys() &&
         !policy.hook->has(options.hook_phase);
}

void add_namespaces_to_create(DesiredState& want, const std::map<ObjectId, std::vector<std::size_t>>& known) {
  for (const std::string& ns : std::set{want.options.app.ns, want.options.implied_ns()}) {
    if (!known.contains(kinds::namespace_id(ns)))
      want.objects.push_back({bare_manifest(kinds::namespace_id(ns)), {.manage = Manage::create}});
  }
}

// Manifests are applied as written, so a subject does not follow its account. That is easy to miss.
void warn_of_unmoved_subjects(DesiredState& want, const std::map<ObjectId, std::vector<std::size_t>>& known) {
  for (const Desired& each : want.objects) {
    const Object& object = each.manifest;
    if (!kinds::is_binding(object.id())) continue;
    for (const rbac::Subject& subject : rbac::subjects_of(object)) {
      const auto account = rbac::account_of(subject.name);
      if (!account || known.contains(*account)) continue;
      const ObjectId moved = make_id(kinds::service_account, destination(want.options, account->ns), account->name);
      if (!known.contains(moved)) continue;
      want.findings.warn(Code::missing_reference, object,
                         fmt::format("it grants to {}, but that account is moved to {}", account->str(), moved.ns),
                         "Subjects are not moved; change the namespace in the binding.");
    }
  }
}

}  // namespace

std::string destination(const Options& options, const std::string& written) {
  if (!options.placement.into_ns.empty()) return options.placement.into_ns;
  const std::string& ns = written.empty() ? options.usual_ns() : written;
  if (options.placement.map_ns.empty()) return ns;
  const auto mapped = options.placement.map_ns.find(ns);
  return mapped == options.placement.map_ns.end() ? "" : mapped->second;
}

Objects DesiredState::manifests() const {
  Objects all;
  all.reserve(objects.size());
  for (const Desired& each : objects) all.push_back(each.manifest);
  return all;
}

void drop_existing(DesiredState& want, const ClusterState& cluster) {
  std::erase_if(want.objects, [&](const Desired& each) {
    const ObjectId& id = each.manifest.id();
    const bool may_exist = cluster.live.contains(id) || cluster.unreadable.contains(id);
    return each.policy.manage == Manage::create && may_exist;
  });
}

DesiredState fit_to_cluster(DesiredState want, const Discovery& served) {
  const bool applies = want.options.applies_documents();
  const Discovery assumed = kinds::assumed_discovery(want.manifests());
  want.discovery = served;
  if (applies) kinds::add_defined_kinds(want.discovery, want.manifests());

  std::map<ObjectId, std::vector<std::size_t>> known;
  for (Desired& each : std::exchange(want.objects, {})) {
    Object& object = each.manifest;
    const GroupKind kind = object.id().group_kind();
    const ApiResource* any_version = want.discovery.preferred(kind);
    const bool namespaced = (any_version != nullptr ? any_version : assumed.preferred(kind))->namespaced;
    each.invalid = !place(object, namespaced, want.options, want.findings);
    if (want.options.owned_by_others.contains(object.id())) continue;
    if ((applies ? want.discovery.find(kind, version_of(object.api_version())) : any_version) == nullptr) {
      if (!is_for_later(each.policy, want.options)) set_aside(want, object);
      continue;
    }
    if (applies) {
      kinds::Normalized normalized = kinds::normalize(std::move(object));
      object = std::move(normalized.manifest);
      want.findings.add(Severity::error, Code::invalid_manifest, object, normalized.errors);
      each.invalid = each.invalid || !normalized.can_be_checked;
    }
    std::vector<std::size_t>& namesakes = known[object.id()];
    const auto first = std::ranges::find_if(namesakes, [&](std::size_t index) {
      return !may_share_name(object.id(), want.objects[index].policy.hook, each.policy.hook);
    });
    if (first == namesakes.end()) {
      namesakes.push_back(want.objects.size());
      want.objects.push_back(std::move(each));
    } else if (const Object& earlier = want.objects[*first].manifest; applies && earlier.body() != object.body()) {
      want.findings.error(Code::invalid_manifest, object,
                          "it is also defined, differently, at " + earlier.source().str(), "Keep one of them.");
    }
  }
  if (want.options.goal == Goal::deploy) {
    warn_of_unmoved_subjects(want, known);
    if (want.options.create_namespace) add_namespaces_to_create(want, known);
    apply_settings(want);
  } else if (applies) {
    annotate_own_accounts(want);
  }
  return want;
}

}  // namespace davit::plan
