#include "health/readiness.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "health/conditions.hpp"
#include "health/conventions.hpp"
#include "health/stated_rule.hpp"
#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"

namespace davit::health {
namespace {

Readiness counted(std::int64_t have, std::int64_t want, std::string_view what) {
  const std::string detail = fmt::format("{} of {} {}", have, want, what);
  return have >= want ? ready(detail) : pending(detail);
}

Readiness surplus(std::int64_t count) {
  return pending(count_of(static_cast<std::size_t>(count), "old pod") + " still running");
}

Readiness of_replica_set(const Json& body) {
  if (!observed(body)) return unobserved();
  if (const Condition failure(body, "ReplicaFailure"); failure.is_true()) return pending(failure.text());
  const std::int64_t want = int_at(body, "spec.replicas", 1);
  if (const std::int64_t extra = int_at(body, "status.replicas") - want; extra > 0) return surplus(extra);
  return counted(int_at(body, "status.availableReplicas"), want, "ready");
}

Readiness of_deployment(const Json& body) {
  if (!observed(body)) return unobserved();
  if (true_at(body, "spec.paused")) return ready("paused");
  if (const Condition progressing(body, "Progressing"); progressing.is_false()) return failed(progressing.text());
  const std::int64_t want = int_at(body, "spec.replicas", 1);
  const std::int64_t updated = int_at(body, "status.updatedReplicas");
  const std::int64_t old = int_at(body, "status.replicas") - updated;
  if (old <= 0 || Condition(body, "ReplicaFailure").is_true()) return of_replica_set(body);
  return updated < want ? counted(updated, want, "updated") : surplus(old);
}

Readiness of_stateful_set(const Json& body) {
  if (!observed(body)) return unobserved();
  const std::int64_t want = int_at(body, "spec.replicas", 1);
  // With OnDelete, and below a partition, old pods are meant to stay.
  if (text_at(body, "spec.updateStrategy.type") != "OnDelete") {
    const std::int64_t to_update = want - int_at(body, "spec.updateStrategy.rollingUpdate.partition");
    const std::int64_t updated = int_at(body, "status.updatedReplicas");
    if (updated < to_update) return counted(updated, to_update, "updated");
  }
  if (const std::int64_t extra = int_at(body, "status.replicas") - want; extra > 0) return surplus(extra);
  const bool waits = int_at(body, "spec.minReadySeconds") > 0;
  return counted(int_at(body, waits ? "status.availableReplicas" : "status.readyReplicas"), want, "ready");
}

Readiness of_daemon_set(const Json& body) {
  if (!observed(body)) return unobserved();
  const std::int64_t want = int_at(body, "status.desiredNumberScheduled");
  const std::int64_t updated = int_at(body, "status.updatedNumberScheduled");
  if (text_at(body, "spec.updateStrategy.type") != "OnDelete" && updated < want) {
    return counted(updated, want, "updated");
  }
  return counted(int_at(body, "status.numberAvailable"), want, "ready");
}

Readiness of_job(const Json& body) {
  if (const Condition failure(body, "Failed"); failure.is_true()) return failed(failure.text());
  if (Condition(body, "Complete").is_true()) return ready("complete");
  if (true_at(body, "spec.suspend")) return ready("suspended");
  return pending(
      fmt::format("{} of {} complete", int_at(body, "status.succeeded"), int_at(body, "spec.completions", 1)));
}

Readiness of_pod(const Json& body) {
  const std::string& phase = text_at(body, "status.phase");
  if (phase == "Succeeded") return ready("complete");
  if (phase == "Failed") return failed("the pod failed");
  return Condition(body, "Ready").is_true() ? ready()
                                            : pending(phase == "Running" ? "running, but not ready" : "pending");
}

Readiness of_service(const Json& body) {
  const bool unaddressed =
      text_at(body, "spec.type") == "LoadBalancer" && at(body, "status.loadBalancer.ingress").empty();
  return unaddressed ? pending("no load balancer address yet") : ready();
}

Readiness of_crd(const Json& body) {
  if (const Condition names(body, "NamesAccepted"); names.is_false()) return failed(names.text());
  return Condition(body, "Established").is_true() ? ready("established") : pending("not established yet");
}

Readiness of_api_service(const Json& body) {
  const Condition available(body, "Available");
  if (available.is_true()) return ready();
  return pending(available.present() ? available.text() : "not available yet");
}

Readiness of_claim(const Json& body) {
  const std::string& phase = text_at(body, "status.phase");
  if (phase == "Lost") return failed("its volume is lost");
  return phase == "Bound" ? ready("bound") : pending("not bound to a volume yet");
}

Readiness of_token(const Json& body) { return has(body, "data.token") ? ready() : pending("no token in it yet"); }

constexpr std::pair<KindName, ReadinessRule> builtin_rules[] = {
    {kinds::api_service, of_api_service},
    {kinds::claim, of_claim},
    {kinds::crd, of_crd},
    {kinds::daemon_set, of_daemon_set},
    {kinds::deployment, of_deployment},
    {kinds::job, of_job},
    {kinds::pod, of_pod},
    {kinds::replica_set, of_replica_set},
    {kinds::replication_controller, of_replica_set},
    {kinds::service, of_service},
    {kinds::stateful_set, of_stateful_set},
};

ReadinessRule rule_for(const Object& object) {
  for (const auto& [kind, rule] : builtin_rules)
    if (object.is(kind)) return rule;
  if (kinds::account_of_token(object) && has(object.body(), "type")) return of_token;
  return kinds::is_custom(object.id()) ? by_convention : nullptr;
}

}  // namespace

bool has_readiness(const Object& object) { return rule_for(object) != nullptr; }

Readiness readiness(const Object& live) {
  // A Job that deletes itself is judged by how it ended.
  if (live.terminating() && !kinds::deletes_itself(live)) return pending("being deleted");
  const ReadinessRule rule = rule_for(live);
  if (rule == nullptr) return {.rule = "it has no status to judge"};
  if (rule != by_convention) return decided_by("the rule of " + live.id().kind, rule(live.body()));
  const std::optional<Readiness> stated = by_stated_rules(rules_for(live.id(), known_kind_rules()), live);
  return stated ? *stated : by_convention(live.body());
}

bool is_left_over(const Readiness& verdict, const Object& before, const Object& now) {
  if (before.uid() != now.uid() || now.is(kinds::job)) return false;
  return std::ranges::any_of(list_at(before.body(), "status.conditions"), [&](const Json& entry) {
    return is_among(entry, list_at(now.body(), "status.conditions")) &&
           text_of_condition(entry, now.body()) == verdict.detail;
  });
}

bool gets_generated_token(const Object& object, const Discovery& discovery) {
  constexpr long long first_without = 24;
  return object.is(kinds::service_account) &&
         parse_integer(split(discovery.server_version, '.').back()).value_or(first_without) < first_without;
}

Readiness generated_token_readiness(const Object& account) {
  const bool has_token = std::ranges::any_of(list_at(account.body(), "secrets"), [&](const Json& entry) {
    return contains(text_at(entry, "name"), "-token-");
  });
  return has_token ? ready() : pending("no generated token yet");
}

bool lacks_status(const Object& live) { return kinds::is_custom(live.id()) && at(live.body(), "status").empty(); }

bool binds_on_first_use(const Object& pending_claim, const Objects& classes) {
  if (!text_at(pending_claim.body(), "spec.volumeName").empty()) return false;
  const Json& old_style = member(pending_claim.annotations(), "volume.beta.kubernetes.io/storage-class");
  const Json& named = old_style.is_null() ? at(pending_claim.body(), "spec.storageClassName") : old_style;
  return std::ranges::any_of(classes, [&](const Object& each) {
    const bool is_default = is_among("true", {each.annotation("storageclass.kubernetes.io/is-default-class"),
                                              each.annotation("storageclass.beta.kubernetes.io/is-default-class")});
    return (named.is_null() ? is_default : text_of(named) == each.id().name) &&
           text_at(each.body(), "volumeBindingMode") == "WaitForFirstConsumer";
  });
}

bool delete_has_failed(const Object& live) {
  return !rules_for(live.id(), known_kind_rules()).empty() && Condition(live.body(), "DeleteFailed").is_true();
}

bool is_held(const Object& live) {
  const auto is_trouble = [](const Json& condition) {
    return text_at(condition, "status") == "True" && text_at(condition, "type") != "NamespaceContentRemaining";
  };
  return has(live.body(), "metadata.finalizers") ||
         (live.is(kinds::name_space) && std::ranges::any_of(list_at(live.body(), "status.conditions"), is_trouble));
}

std::string deletion_blocker(const Object& live) {
  std::vector<std::string> causes;
  const std::vector<std::string> finalizers = texts_at(live.body(), "metadata.finalizers");
  if (!finalizers.empty()) {
    causes.push_back(
        fmt::format("held by the finalizer{} {}", finalizers.size() == 1 ? "" : "s", join(finalizers, ", ")));
  }
  if (live.is(kinds::name_space)) {
    for (const Json& condition : list_at(live.body(), "status.conditions")) {
      if (text_at(condition, "status") == "True") causes.push_back(text_at(condition, "message"));
    }
  } else if (const Condition failure(live.body(), "DeleteFailed"); failure.is_true()) {
    causes.push_back(failure.text());
  } else if (const Condition is_ready(live.body(), "Ready"); kinds::is_custom(live.id()) && is_ready.is_false()) {
    causes.push_back(is_ready.text());
  }
  return causes.empty() ? "terminating" : join(causes, "; ");
}

}  // namespace davit::health
