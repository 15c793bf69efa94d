#include "plan/desired_state.hpp"

#include <array>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "kinds/removed.hpp"
#include "object/depends_on.hpp"
#include "rbac/subjects.hpp"

namespace davit::plan {
namespace {

// Empty when --map-ns has no entry for it.
std::string destination(const Options& options, const std::string& written) {
  if (!options.into_ns.empty()) return options.into_ns;
  const std::string& ns = written.empty() ? options.usual_ns() : written;
  if (options.map_ns.empty()) return ns;
  const auto mapped = options.map_ns.find(ns);
  return mapped == options.map_ns.end() ? "" : mapped->second;
}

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

Object place(Object document, bool namespaced, const Options& options, Diagnostics& problems) {
  const std::string ns = namespaced ? destination(options, document.id().ns) : "";
  if (namespaced && ns.empty()) {
    const std::string& written = document.id().ns;
    problems.push_back(document.problem("--map-ns does not map its namespace" + (written.empty() ? "" : ", " + written),
                                        "Every namespace needs a mapping; SRC=SRC leaves one as it is."));
    return document;
  }
  const Location source = document.source();
  Json body = std::move(document).take_body();
  body["metadata"].erase("namespace");
  if (namespaced) body["metadata"]["namespace"] = ns;
  move_dependencies(body, options);
  return Object(std::move(body), source);
}

Diagnostic unserved(const Object& object, const Discovery& discovery) {
  const ObjectId& id = object.id();
  const std::string message =
      fmt::format("{} is not served by this cluster ({})", object.api_version(), discovery.server_version);
  if (discovery.unavailable().contains(id.group)) {
    return object.problem(fmt::format("the API server for {} does not answer", id.group),
                          "See: kubectl get apiservices");
  }
  if (const auto removal = kinds::removal_of(object.api_version(), id.kind)) {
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
  std::vector<std::string> hints;
  if (const std::string meant = nearest(id.kind, siblings); !meant.empty()) {
    hints.push_back(fmt::format("Did you mean {}?", meant));
  }
  if (kinds::is_custom(id)) hints.emplace_back("Install its CustomResourceDefinition, or add that to the manifests.");
  return object.problem(
      fmt::format("this cluster ({}) has no kind {} in {}", discovery.server_version, id.kind, object.api_version()),
      join(hints, "\n"));
}

void set_aside(DesiredState& want, const Object& object) {
  if (!want.skipped.insert(object.id()).second) return;
  Diagnostic diagnostic = unserved(object, want.discovery);
  const bool unavailable = want.discovery.unavailable().contains(object.id().group);
  if (want.options.goal != Goal::deploy) {
    // No object can exist of a kind that the cluster does not have.
    if (unavailable) want.problems.push_back(std::move(diagnostic));
  } else if (want.options.skip_unserved) {
    diagnostic.message += "; skipped";
    want.warnings.push_back(std::move(diagnostic));
  } else {
    diagnostic.hint += std::string(diagnostic.hint.empty() ? "" : "\n") +
                       "Fix or remove it, or pass --skip-unserved to deploy the rest.";
    want.problems.push_back(std::move(diagnostic));
  }
}

// Manifests are applied as written, so a subject does not follow its account. That is easy to miss.
void warn_of_stranded_subjects(DesiredState& want, const std::map<ObjectId, std::size_t>& known) {
  for (const Object& object : want.manifests) {
    if (!kinds::is_binding(object.id())) continue;
    for (const rbac::Subject& subject : rbac::subjects_of(object)) {
      const auto account = rbac::account_of(subject.name);
      if (!account || known.contains(*account)) continue;
      const ObjectId moved = make_id(kinds::service_account, destination(want.options, account->ns), account->name);
      if (!known.contains(moved)) continue;
      want.warnings.push_back(
          object.problem(fmt::format("it grants to {}, but that account is moved to {}", account->str(), moved.ns),
                         "Subjects are not moved; change the namespace in the binding."));
    }
  }
}

}  // namespace

std::string_view name_of(UpdateStrategy strategy) {
  constexpr std::array names{"", "fallback-on-replace", "always-replace", "skip"};
  return names.at(static_cast<std::size_t>(strategy));
}

std::optional<UpdateStrategy> update_strategy_named(std::string_view name) {
  for (const UpdateStrategy each :
       {UpdateStrategy::update, UpdateStrategy::replace_if_immutable, UpdateStrategy::replace, UpdateStrategy::skip}) {
    if (name_of(each) == name) return each;
  }
  return std::nullopt;
}

DesiredState make_desired_state(Options options, Objects documents, const Discovery& served) {
  DesiredState want{.options = std::move(options), .discovery = served};
  const bool deploying = want.options.goal == Goal::deploy;
  if (deploying) kinds::add_defined_kinds(want.discovery, documents);
  const Discovery assumed = kinds::assumed_discovery(documents);

  std::map<ObjectId, std::size_t> known;
  for (Object& document : documents) {
    const GroupKind kind = document.id().group_kind();
    const ApiResource* any_version = want.discovery.preferred(kind);
    const bool is_served =
        deploying ? want.discovery.find(kind, version_of(document.api_version())) != nullptr : any_version != nullptr;
    const bool namespaced = (any_version != nullptr ? any_version : assumed.preferred(kind))->namespaced;

    const std::size_t problems_before = want.problems.size();
    Object object = place(std::move(document), namespaced, want.options, want.problems);
    if (!is_served) {
      set_aside(want, object);
      continue;
    }
    if (deploying) object = kinds::normalize(std::move(object), want.problems);
    if (want.problems.size() > problems_before) want.faulty.insert(object.id());

    const auto [first, is_new] = known.try_emplace(object.id(), want.manifests.size());
    if (is_new) {
      want.manifests.push_back(std::move(object));
    } else if (const Object& earlier = want.manifests[first->second]; deploying && earlier.body() != object.body()) {
      want.problems.push_back(
          object.problem("it is also defined, differently, at " + earlier.source().str(), "Keep one of them."));
    }
  }
  if (deploying) warn_of_stranded_subjects(want, known);
  return want;
}

}  // namespace davit::plan
