// The data that a plan deletes: volumes, and what goes with a StatefulSet, a CRD or a Namespace.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/impact.hpp"
#include "kinds/workloads.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::checks {
namespace {

struct Loss {
  Severity severity = Severity::warning;  // A note if no data goes.
  std::string text;
};

std::string size_at(const Object& object, std::string_view path) {
  const Json& size = at(object.body(), path);
  return size.is_number() ? to_json(size) : text_of(size);
}

Loss loss_of_claim(Impact& impact, const Object& claim) {
  const std::string size =
      size_at(claim, has(claim.body(), "status.capacity.storage") ? "status.capacity.storage"
                                                                  : "spec.resources.requests.storage");
  const std::string& name = text_at(claim.body(), "spec.volumeName");
  if (name.empty() && text_at(claim.body(), "status.phase") != "Bound") {
    return {Severity::note, size + ", but it has no volume yet"};
  }
  const Object* volume = impact.look_up(make_id(kinds::volume, "", name), true);
  if (volume == nullptr) return {Severity::warning, size + ", and its volume's reclaim policy is not known"};
  // A plan's applies come before its deletes.
  const Step* step = impact.step_of(volume->id());
  const Object latest = step != nullptr ? impact.after(*step).value_or(*volume) : *volume;
  const std::string& policy = text_at(latest.body(), "spec.persistentVolumeReclaimPolicy");
  if (policy == "Retain") return {Severity::note, fmt::format("{}, but its volume {} is kept (Retain)", size, name)};
  return {Severity::warning,
          size + (policy == "Delete" ? ", and its volume is deleted with it" : ", and its volume is erased")};
}

// Each as "data-db-0 (50Gi, and its volume is deleted with it)". Nothing for claims that do not exist.
Loss loss_of_claims(Impact& impact, const std::vector<ObjectId>& claims) {
  Severity severity = Severity::note;
  std::map<std::string, std::vector<std::string>> names_by_loss;
  for (const ObjectId& id : claims) {
    const Object* claim = impact.look_up(id, true);
    if (claim == nullptr && impact.cluster.known_absent(id)) continue;
    const Loss loss = claim != nullptr ? loss_of_claim(impact, *claim) : Loss{.text = "size not known"};
    severity = std::min(severity, loss.severity);
    names_by_loss[loss.text].push_back(id.name);
  }
  std::vector<std::string> parts;
  parts.reserve(names_by_loss.size());
  for (const auto& [loss, names] : names_by_loss) {
    parts.push_back(fmt::format("{} ({}{})", some_of(names), names.size() > 1 ? "each " : "", loss));
  }
  return {severity, join(parts, "; ")};
}

std::vector<ObjectId> claims_of_pods(const Object& set) {
  constexpr std::size_t most_pods = 1'000;
  std::vector<ObjectId> claims;
  const auto first = static_cast<std::size_t>(int_at(set.body(), "spec.ordinals.start"));
  for (std::size_t pod = 0; pod < std::min(kinds::pod_count(set), most_pods); ++pod) {
    for (const Json& each : list_at(set.body(), "spec.volumeClaimTemplates")) {
      claims.push_back(make_id(kinds::claim, set.id().ns,
                               fmt::format("{}-{}-{}", text_at(each, "metadata.name"), set.id().name, first + pod)));
    }
  }
  return claims;
}

Loss loss_of_stateful_set(Impact& impact, const Object& before, const std::optional<Object>& after) {
  const bool deletes = after
                           ? text_at(after->body(), "spec.persistentVolumeClaimRetentionPolicy.whenScaled") == "Delete"
                           : kinds::deletes_claims(before);
  if (!deletes) return {};
  std::vector<ObjectId> claims = claims_of_pods(before);
  const std::vector<ObjectId> kept = after ? claims_of_pods(*after) : std::vector<ObjectId>{};
  std::erase_if(claims, [&](const ObjectId& id) { return is_among(id, kept); });
  Loss loss = loss_of_claims(impact, claims);
  if (!loss.text.empty()) loss.text.insert(0, after ? "scaling down deletes " : "it takes with it ");
  return loss;
}

Loss loss_of_volume(const Object& volume) {
  const std::string& policy = text_at(volume.body(), "spec.persistentVolumeReclaimPolicy");
  const std::string size = size_at(volume, "spec.capacity.storage");
  if (policy == "Retain") return {Severity::note, size + ", but its storage is kept (Retain)"};
  return {Severity::warning, fmt::format("{}, with the reclaim policy {}", size, policy)};
}

// What the plan itself deletes has lines of its own.
Loss loss_of_contents(Impact& impact, const ObjectId& container) {
  const plan::Contents* contents = impact.contents_of(container);
  if (contents == nullptr) return {};
  const plan::ForeignObjects foreign(impact.plan.steps, impact.plan.app_id, impact.cluster.discovery);
  std::vector<ObjectId> claims;
  for (const Object& each : contents->objects) {
    if (each.is(kinds::claim) && !foreign.goes_with_plan(each)) claims.push_back(each.id());
  }
  std::vector<std::string> names = foreign.in(container, *contents);
  if (!contents->unseen.empty()) names.push_back("any " + some_of(contents->unseen, 3));
  if (names.empty()) return {};
  const std::string data = loss_of_claims(impact, claims).text;
  return {Severity::warning, "it takes with it " + some_of(names) + (data.empty() ? "" : "; claims: " + data)};
}

Loss loss_of(Impact& impact, const Step& step, const Object& before) {
  if (before.is(kinds::stateful_set)) return loss_of_stateful_set(impact, before, impact.after(step));
  if (!step.deletes() && step.action() != Action::replace) return {};
  if (before.is(kinds::claim)) return loss_of_claim(impact, before);
  if (before.is(kinds::volume)) return loss_of_volume(before);
  // Without the flag, these do not go while they hold anything else.
  const bool holds_others = before.is(kinds::crd) || before.is(kinds::name_space);
  return holds_others && impact.plan.options.delete_foreign ? loss_of_contents(impact, step.id()) : Loss{};
}

}  // namespace

void data_loss(Impact& impact) {
  for (const Step& step : impact.plan.steps) {
    const bool changes = step.deletes() || step.as_apply() != nullptr || impact.most_replicas.contains(step.id());
    const std::optional<Object> before = changes ? impact.before(step) : std::nullopt;
    if (!before) continue;
    const Loss loss = loss_of(impact, step, *before);
    if (!loss.text.empty()) impact.add(loss.severity, Code::data_loss, step.id(), ": " + loss.text);
  }
  // An autoscaler's target may be another app's.
  for (const auto& [id, most] : impact.most_replicas) {
    const Object* set =
        id.is(kinds::stateful_set) && impact.step_of(id) == nullptr ? impact.look_up(id, true) : nullptr;
    if (set == nullptr) continue;
    const Loss loss = loss_of_stateful_set(impact, *set, impact.capped(*set));
    if (!loss.text.empty()) impact.add(loss.severity, Code::data_loss, id, ": " + loss.text);
  }
}

}  // namespace davit::checks
