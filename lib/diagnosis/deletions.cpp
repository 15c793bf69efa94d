#include "diagnosis/deletions.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "diagnosis/controllers.hpp"
#include "diagnosis/identity.hpp"
#include "kinds/builtin.hpp"
#include "kinds/crd.hpp"
#include "kinds/finalizers.hpp"
#include "kinds/workloads.hpp"

namespace davit::diagnosis {
namespace {

// Each takes a request, and more are likely more of the same.
constexpr std::size_t most_event_lists = 20;
constexpr std::size_t deepest_chain = 12;
constexpr std::size_t longest_message = 400;

// Negative for a pod that is still in its grace period.
Duration age_of_deletion(const Object& object, Timestamp now) {
  return now - parse_timestamp(text_at(object.body(), "metadata.deletionTimestamp")).value_or(now);
}

bool has_cause(const Link& top) {
  return std::ranges::any_of(
      links_in(top), [](const Link* each) { return each->cause && each->cause->certainty != Certainty::passing; });
}

std::string held_by(const Object& object) {
  const std::vector<std::string> finalizers = kinds::finalizers_of(object);
  return finalizers.empty() ? "" : ", held by " + join(finalizers, ", ");
}

// What its status says is wrong.
std::vector<std::string> conditions_of(const Object& object) {
  std::vector<std::string> texts;
  for (const Json& each : list_at(object.body(), "status.conditions")) {
    const std::string& type = text_at(each, "type");
    const std::string& status = text_at(each, "status");
    const bool is_bad = status == "True" ? contains(type, "Fail") || contains(type, "Error") || type == "Stalled"
                                         : status == "False" && is_among(type, {"Ready", "Synced"});
    if (is_bad && has(each, "message"))
      texts.push_back(
          fmt::format("{}: {}", has(each, "reason") ? text_at(each, "reason") : type, text_at(each, "message")));
  }
  // kapp-controller's conditions only point to this.
  if (has(object.body(), "status.usefulErrorMessage"))
    texts.push_back(text_at(object.body(), "status.usefulErrorMessage"));
  return texts;
}

bool has_reported_since_deletion(const Object& object) {
  return std::ranges::any_of(list_at(object.body(), "metadata.managedFields"), [&](const Json& entry) {
    return text_at(entry, "subresource") == "status" &&
           text_at(entry, "time") >= text_at(object.body(), "metadata.deletionTimestamp");
  });
}

// As the controller that protects claims sees it: a pod that has ended counts too.
bool holds_claim(const Object& pod, const ObjectId& claim) {
  return has(pod.body(), "spec.nodeName") &&
         std::ranges::any_of(list_at(pod.body(), "spec.volumes"), [&](const Json& volume) {
           return text_at(volume, "persistentVolumeClaim.claimName") == claim.name ||
                  (has(volume, "ephemeral") && pod.id().name + "-" + text_at(volume, "name") == claim.name);
         });
}

class Follower {
 public:
  explicit Follower(Access& access) : access_(access), cluster_(access.cluster) {}

  Link chain_of(const Object& object) {
    visited_.clear();
    Link link = follow(object, 0);
    const Duration age = age_of_deletion(object, cluster_.now);
    link.text = fmt::format("{} has been Terminating for {}{}", object.id().str(),
                            format_duration(std::max<Duration>(age, std::chrono::seconds(1))),
                            held_by(link.object.value_or(object)));
    return link;
  }

 private:
  // Without its text.
  Link follow(const Object& seen, std::size_t depth) {
    Link link{.object = seen};
    if (!visited_.insert(seen.id()).second || depth > deepest_chain) return link;
    const bool says_more = seen.is_partial() && (kinds::is_custom(seen.id()) || seen.is(kinds::name_space) ||
                                                 seen.is(kinds::pod) || seen.is(kinds::volume));
    if (says_more && kinds::is_custom(seen.id())) cluster_.list({seen.id().group_kind(), seen.id().ns, "", true});
    const Object* whole = says_more && seen.terminating() ? cluster_.get(seen.id(), true).object : nullptr;
    const Object& object = link.object.emplace(whole != nullptr ? *whole : seen);
    if (!object.terminating()) {
      link.below = webhook_causes(object, "DELETE", failures_, cluster_);
      return link;
    }
    const std::vector<std::string> finalizers = texts_at(object.body(), "metadata.finalizers");
    if (object.is(kinds::name_space)) add_contents(link, object, depth);
    if (object.is(kinds::crd)) add_resources(link, object, depth);
    if (is_among("foregroundDeletion", finalizers)) add_dependents(link, object, depth);
    if (is_among("kubernetes.io/pvc-protection", finalizers)) add_pods(link, object, depth);
    if (is_among("kubernetes.io/pv-protection", finalizers)) add_claim(link, object, depth);
    if (object.is(kinds::pod) && finalizers.empty() && age_of_deletion(object, cluster_.now) > likely_after)
      link.below.push_back(
          {fmt::format("Node/{} has not confirmed that it has stopped", text_at(object.body(), "spec.nodeName"))});
    if (!finalizers.empty()) add_finalizer_causes(link, object);
    return link;
  }

  Link waits_for(const Object& object, const std::string& usual_ns, std::size_t depth) {
    Link link = follow(object, depth + 1);
    link.text = "waits for " + object.id().str(usual_ns) + (object.terminating() ? held_by(object) : "");
    return link;
  }

  // Owners come first, so that what they wait for stands below them. Those with a cause are shown first.
  void add_all(Link& link, std::vector<const Object*> objects, const std::string& usual_ns, std::size_t depth) {
    std::ranges::stable_partition(objects, [](const Object* each) {
      return !has(each->body(), "metadata.ownerReferences") && !each->is(kinds::pod);
    });
    std::vector<Link> links;
    for (const Object* each : objects) {
      if (!visited_.contains(each->id())) links.push_back(waits_for(*each, usual_ns, depth));
    }
    std::ranges::stable_partition(links, has_cause);
    append(link.below, std::move(links));
  }

  // A kind that cannot be listed cannot be emptied either.
  void add_unlisted(Link& link, const Object& container, const ApiResource& resource, const std::string& ns) {
    const ApiError error = cluster_.list({{resource.group, resource.kind}, ns}).error;
    if (!error || error.is(Reason::denied) || !kinds::is_custom({resource.group, resource.kind})) return;
    const Object* definition = cluster_.get(kinds::definition_id(resource), true).object;
    if (definition != nullptr && text_at(definition->body(), "spec.conversion.strategy") == "Webhook")
      append(link.below,
             backend_causes(*definition, container, error.is(Reason::webhook_down) ? error.message : "", cluster_));
  }

  void add_contents(Link& link, const Object& container, std::size_t depth) {
    const std::string& ns = container.id().name;
    failures_ = conditions_of(container);
    std::vector<std::string> said = failures_;
    std::vector<const Object*> contents = cluster_.everything_in(ns);
    // While pods remain, the rest is not even asked to go.
    const bool waits_for_pods = std::ranges::any_of(contents, [](const Object* each) { return each->is(kinds::pod); });
    add_all(link, std::move(contents), ns, depth);
    if (waits_for_pods)
      std::erase_if(link.below, [](const Link& each) {
        return each.object && !each.object->terminating() && !each.object->is(kinds::pod) && !has_cause(each);
      });
    for (const ApiResource& resource : cluster_.discovery.all_preferred()) {
      if (resource.namespaced && resource.stored && !kinds::is_transient(resource))
        add_unlisted(link, container, resource, ns);
    }
    for (const Object& each : cluster_.list(kinds::api_service, "", true).objects) {
      if (has(each.body(), "spec.service")) append(link.below, backend_causes(each, container, "", cluster_));
    }
    // For a caller who may not see what is left.
    for (const Json& each : list_at(container.body(), "status.conditions")) {
      if (link.below.empty() && text_at(each, "status") == "True" && text_at(each, "type").ends_with("Remaining"))
        said.push_back(text_at(each, "message"));
    }
    if (!has_cause(link)) {
      for (const std::string& text : said) link.below.push_back({"Kubernetes says " + cut_to(text, longest_message)});
    }
    failures_.clear();
  }

  void add_resources(Link& link, const Object& definition, std::size_t depth) {
    const ApiResource* resource = kinds::defined_resource(definition.id(), cluster_.discovery);
    if (resource == nullptr) return;
    std::vector<const Object*> all;
    for (const Object& each : cluster_.list({{resource->group, resource->kind}, "", "", true}).objects)
      all.push_back(&each);
    add_all(link, std::move(all), "", depth);
    add_unlisted(link, definition, *resource, "");
  }

  void add_dependents(Link& link, const Object& owner, std::size_t depth) {
    const auto [scope, is_new] = dependents_.try_emplace(owner.id().ns);
    for (const Object* each : is_new ? cluster_.everything_in(owner.id().ns) : std::vector<const Object*>{}) {
      for (const Json& reference : list_at(each->body(), "metadata.ownerReferences")) {
        if (true_at(reference, "blockOwnerDeletion")) scope->second[text_at(reference, "uid")].push_back(each);
      }
    }
    const std::vector<const Object*>& blocking = scope->second[owner.uid()];
    if (blocking.empty()) return;
    Link dependents{.text = fmt::format("it is deleted in the foreground, so it goes only after {}",
                                        count_of(blocking.size(), "dependent")),
                    .cause = Cause{Code::blocking_dependents, Certainty::passing, owner}};
    add_all(dependents, blocking, owner.id().ns, depth);
    link.below.push_back(std::move(dependents));
  }

  void add_pods(Link& link, const Object& claim, std::size_t depth) {
    const std::string& ns = claim.id().ns;
    for (const Object& pod : cluster_.list(kinds::pod, ns, true).objects) {
      if (!holds_claim(pod, claim.id())) continue;
      const ObjectId owner = kinds::workload_of(pod);
      const Object* workload = cluster_.get(owner).object;
      const bool is_going =
          pod.terminating() || workload == nullptr || workload->terminating() || !cluster_.takes_new_objects(ns);
      if (is_going) {
        link.below.push_back(waits_for(pod, ns, depth));
        continue;
      }
      // No new pod can start with a claim that is being deleted.
      link.below.push_back(
          {.text = fmt::format("{}{} uses it", pod.id().str(ns), owner == pod.id() ? "" : " of " + owner.str(ns)),
           .cause = Cause{Code::claim_in_use, Certainty::certain, claim},
           .advice = {
               {"The claim goes once no pod uses it, and its data may go with it. Copy what you need first; then:",
                {kubectl(ns, {"delete", "pod", pod.id().name, "--wait=false"})}}}});
    }
  }

  void add_claim(Link& link, const Object& volume, std::size_t depth) {
    const Json& reference = at(volume.body(), "spec.claimRef");
    const Object* claim =
        cluster_.get(make_id(kinds::claim, text_at(reference, "namespace"), text_at(reference, "name"))).object;
    if (claim != nullptr && claim->uid() == text_at(reference, "uid"))
      link.below.push_back(waits_for(*claim, "", depth));
  }

  // The last few, newest first.
  std::vector<std::string> events_of(const Object& object) {
    if (with_events_.size() < most_event_lists) with_events_.insert(object.id());
    if (!with_events_.contains(object.id())) return {};
    const plan::Listed listed = cluster_.list({.kind = {"", "Event"},
                                               .ns = object.id().ns.empty() ? "default" : object.id().ns,
                                               .whole = true,
                                               .fields = "type=Warning,involvedObject.uid=" + object.uid()});
    std::map<std::string, std::string, std::greater<>> by_time;
    for (const Object& each : listed.objects)
      by_time[text_at(each.body(), "lastTimestamp") + text_at(each.body(), "eventTime") + each.id().name] =
          fmt::format("{}: {}", text_at(each.body(), "reason"), trim(text_at(each.body(), "message")));
    std::vector<std::string> texts;
    for (const auto& [time, text] : by_time) {
      if (texts.size() < 3) add_once(texts, text);
    }
    return texts;
  }

  void add_finalizer_causes(Link& link, const Object& object) {
    const bool has_controller = !kinds::foreign_finalizers(object).empty();
    const std::vector<std::string> conditions = has_controller ? conditions_of(object) : std::vector<std::string>{};
    const std::vector<std::string> events = has_controller ? events_of(object) : std::vector<std::string>{};
    std::vector<std::string> messages = conditions;
    append(messages, events);
    std::vector<Link> causes = webhook_causes(object, "UPDATE", messages, cluster_);
    if (has_controller) {
      append(causes, identity_causes(object, messages, access_));
      std::optional<Link> controller = controller_link(object, access_);
      // A controller that has said why it fails was there to say it.
      const bool is_beside_the_point =
          controller && !causes.empty() &&
          (!controller->cause || (has_reported_since_deletion(object) && controller->below.empty()));
      if (controller && !is_beside_the_point) causes.push_back(std::move(*controller));
    }
    append(link.below, std::move(causes));
    for (const std::string& text : conditions)
      link.below.push_back({"its controller says " + cut_to(text, longest_message)});
    for (const std::string& text : events) {
      if (!is_among(text, conditions)) link.below.push_back({"event " + cut_to(text, longest_message)});
    }
  }

  Access& access_;
  const plan::ClusterState& cluster_;
  std::set<ObjectId> visited_;  // In this chain.
  std::set<ObjectId> with_events_;
  std::vector<std::string> failures_;  // As reported by the Namespace whose contents are being followed.
  std::map<std::string, std::map<std::string, std::vector<const Object*>>>
      dependents_;  // By namespace, and the owner's UID.
};

}  // namespace

bool is_stuck(const Link& link, Duration stuck_after, Timestamp now) {
  if (link.object && link.object->terminating() && age_of_deletion(*link.object, now) >= stuck_after) return true;
  if (link.cause && link.cause->certainty == Certainty::certain) return true;
  if (link.cause && link.cause->certainty == Certainty::likely &&
      (!link.cause->resource.terminating() || age_of_deletion(link.cause->resource, now) >= likely_after))
    return true;
  return std::ranges::any_of(link.below, [&](const Link& each) { return is_stuck(each, stuck_after, now); });
}

Findings follow_deletions(const Objects& terminating, Duration stuck_after, Access& access) {
  Follower follower(access);
  std::multimap<std::size_t, Link, std::greater<>> by_length;
  for (const Object& each : terminating) {
    Link chain = follower.chain_of(each);
    const std::size_t length = links_in(chain).size();
    by_length.emplace(length, std::move(chain));
  }
  Findings findings;
  std::set<ObjectId> covered;
  for (auto& [length, chain] : by_length) {
    const ObjectId id = chain.object.value_or(Object()).id();
    if (covered.contains(id)) continue;
    for (const Link* each : links_in(chain)) {
      if (each->object) covered.insert(each->object->id());
    }
    const plan::Severity severity =
        is_stuck(chain, stuck_after, access.cluster.now) ? plan::Severity::error : plan::Severity::note;
    findings.push_back({severity, id, std::move(chain)});
  }
  std::ranges::sort(findings, {}, [](const Finding& each) {
    return std::pair(text_at(each.chain.object.value_or(Object()).body(), "metadata.deletionTimestamp"), each.object);
  });
  return findings;
}

}  // namespace davit::diagnosis
