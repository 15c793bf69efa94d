#include "kinds/pod_resources.hpp"

#include <cmath>

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/workloads.hpp"
#include "object/field_path.hpp"
#include "object/quantity.hpp"

namespace davit::kinds {
namespace {

Amounts usage_in(const Json& resources) {
  Amounts usage = amounts_in(at(resources, "requests"), "requests.");
  usage.merge(amounts_in(at(resources, "limits"), "limits."));
  return usage;
}

void add_usage(Amounts& sum, const Amounts& more) {
  for (const auto& [name, amount] : more) sum[name] += amount;
}

void raise_usage(Amounts& most, const Amounts& other) {
  for (const auto& [name, amount] : other) most[name] = std::max(most[name], amount);
}

// Calls `visit` with the resource and the amount of each key that has the prefix.
void for_each_limit(const Amounts& limits, const std::string& prefix,
                    const std::function<void(const std::string&, double)>& visit) {
  for (const auto& [key, amount] : limits) {
    if (key.starts_with(prefix)) visit(key.substr(prefix.size()), amount);
  }
}

void check_limits(const Amounts& limits, const std::string& type, const std::string& subject, const Amounts& usage,
                  std::vector<std::string>& found) {
  const auto broken = [&](const std::string& resource, const char* bound, const std::string& value) {
    found.push_back(fmt::format("{} is not within the {} of {} for {}", subject, bound, value, resource));
  };
  for_each_limit(limits, type + ".min.", [&](const std::string& resource, double least) {
    if (exceeds(least, amount_of(usage, "requests." + resource)))
      broken(resource, "minimum", format_amount(resource, least));
  });
  for_each_limit(limits, type + ".max.", [&](const std::string& resource, double most) {
    if (!usage.contains("limits." + resource) ||
        exceeds(std::max(usage.at("limits." + resource), amount_of(usage, "requests." + resource)), most))
      broken(resource, "maximum", format_amount(resource, most));
  });
  for_each_limit(limits, type + ".maxLimitRequestRatio.", [&](const std::string& resource, double ratio) {
    const double limit = amount_of(usage, "limits." + resource);
    if (limit == 0 || exceeds(limit, ratio * amount_of(usage, "requests." + resource)))
      broken(resource, "ratio of limit to request", fmt::format("{}", ratio));
  });
}

bool has_scope(const Json& term, const Object& candidate) {
  const std::string& scope = text_at(term, "scopeName");
  if (scope.ends_with("Terminating"))
    return has(candidate.body(), "spec.activeDeadlineSeconds") == (scope == "Terminating");
  if (scope.ends_with("BestEffort")) {
    const bool asks = std::ranges::any_of(usage_of_pod(candidate), [](const auto& each) {
      return each.second > 0 && (each.first.ends_with("s.cpu") || each.first.ends_with("s.memory"));
    });
    return asks != (scope == "BestEffort");
  }
  const std::string& name = text_at(candidate.body(), "spec.priorityClassName");
  const std::string& how = text_at(term, "operator");
  // A pod without a class may be given the cluster's default.
  if (scope != "PriorityClass" || name.empty()) return false;
  return how.ends_with("In") ? is_among(name, texts_at(term, "values")) == (how == "In") : how != "DoesNotExist";
}

}  // namespace

Amounts amounts_in(const Json& quantities, const std::string& prefix) {
  Amounts amounts;
  for_each_member(quantities, "", [&](const std::string& name, const Json& value) {
    if (const std::optional<double> amount = quantity_of(value)) amounts[prefix + name] = *amount;
  });
  return amounts;
}

std::string format_amount(const std::string& name, double amount) {
  if (contains(name, "memory") || name.ends_with("storage") || contains(name, "hugepages")) {
    for (const auto& [unit, size] : {std::pair{"Ti", 0x1p40}, {"Gi", 0x1p30}, {"Mi", 0x1p20}, {"G", 1e9}, {"M", 1e6}}) {
      if (amount > 0 && std::fmod(amount, size) == 0) return fmt::format("{:.0f}{}", amount / size, unit);
    }
    if (amount > 0x1p20) return fmt::format("{:.0f}Mi", std::ceil(amount / 0x1p20));
  }
  const long long thousandths = std::llround(amount * 1000);
  return thousandths % 1000 == 0 ? std::to_string(thousandths / 1000) : fmt::format("{}m", thousandths);
}

Amounts usage_of_pod(const Object& candidate) {
  const Json& spec = at(candidate.body(), "spec");
  Amounts running;
  Amounts most;
  for (const Json& each : list_at(spec, "initContainers")) {
    Amounts now = usage_in(at(each, "resources"));
    add_usage(now, running);
    if (text_at(each, "restartPolicy") == "Always") running = now;
    raise_usage(most, now);
  }
  for (const Json& each : list_at(spec, "containers")) add_usage(running, usage_in(at(each, "resources")));
  raise_usage(most, running);
  raise_usage(most, usage_in(at(spec, "resources")));
  add_usage(most, amounts_in(at(spec, "overhead"), "requests."));
  most["pods"] = most["count/pods"] = 1;
  return most;
}

Amounts usage_of_claim(const Json& body) {
  const double size = quantity_of(at(body, "spec.resources.requests.storage")).value_or(0);
  const std::string of_class = text_at(body, "spec.storageClassName") + ".storageclass.storage.k8s.io/";
  return {{"requests.storage", size},
          {"persistentvolumeclaims", 1},
          {"count/persistentvolumeclaims", 1},
          {of_class + "requests.storage", size},
          {of_class + "persistentvolumeclaims", 1}};
}

Amounts limits_in(const Object& range) {
  Amounts limits;
  for (const Json& item : list_at(range.body(), "spec.limits")) {
    const std::string& type = text_at(item, "type");
    for (const char* key : {"min", "max", "default", "defaultRequest", "maxLimitRequestRatio"})
      limits.merge(amounts_in(at(item, key), fmt::format("{}.{}.", type, key)));
    if (type != "Container") continue;
    // An amount that is there already stays.
    limits.merge(amounts_in(at(item, "max"), "Container.default."));
    for (const char* key : {"default", "max", "min"})
      limits.merge(amounts_in(at(item, key), "Container.defaultRequest."));
  }
  return limits;
}

Object with_default_resources(Object candidate, const Objects& ranges) {
  candidate.edit([&](Json& body) {
    for (const char* list : {"spec.initContainers[].resources", "spec.containers[].resources"}) {
      for (const FieldPath& resources : expand(body, field_path(list))) {
        const auto fill = [&](const char* part, const std::string& name, const Json& value) {
          if (value_at(body, resources / part / name).is_null()) set_field(body, resources / part / name, value);
        };
        const Json own_limits = value_at(body, resources / "limits");
        for_each_member(own_limits, "",
                        [&](const std::string& name, const Json& value) { fill("requests", name, value); });
        for (const Amounts& limits : mapped(ranges, limits_in)) {
          for_each_limit(limits, "Container.default.",
                         [&](const std::string& name, double value) { fill("limits", name, value); });
          for_each_limit(limits, "Container.defaultRequest.",
                         [&](const std::string& name, double value) { fill("requests", name, value); });
        }
      }
    }
  });
  return candidate;
}

std::vector<std::string> broken_limits(const Object& candidate, const Objects& ranges) {
  std::vector<std::string> found;
  for (const Json* container : containers_of(candidate)) {
    const std::string subject = "container " + text_at(*container, "name");
    const Amounts usage = usage_in(at(*container, "resources"));
    for (const Object& range : ranges) check_limits(limits_in(range), "Container", subject, usage, found);
    for_each_limit(usage, "limits.", [&](const std::string& resource, double limit) {
      if (exceeds(amount_of(usage, "requests." + resource), limit))
        found.push_back(fmt::format("{} requests more {} than the default limit of {}", subject, resource,
                                    format_amount(resource, limit)));
    });
  }
  for (const Object& range : ranges) check_limits(limits_in(range), "Pod", "the pod", usage_of_pod(candidate), found);
  return found;
}

Amounts hard_limits_of(const Object& resource_quota) {
  Amounts hard;
  for (const auto& [key, amount] : amounts_in(at(resource_quota.body(), "spec.hard"))) {
    const bool is_short = is_among(key, {"cpu", "memory", "ephemeral-storage"}) || key.starts_with("hugepages-");
    double& least = hard.try_emplace(is_short ? "requests." + key : key, amount).first->second;
    least = std::min(least, amount);
  }
  return hard;
}

bool is_in_scope(const Object& resource_quota, const Object& candidate) {
  std::vector<Json> terms = list_at(resource_quota.body(), "spec.scopeSelector.matchExpressions");
  for (const std::string& scope : texts_at(resource_quota.body(), "spec.scopes"))
    terms.push_back({{"scopeName", scope}});
  return std::ranges::all_of(
      terms, [&](const Json& term) { return is_workload(candidate.id()) && has_scope(term, candidate); });
}

std::vector<std::string> unspecified_for(const Object& resource_quota, const Object& candidate) {
  if (!is_in_scope(resource_quota, candidate)) return {};
  const Amounts hard = hard_limits_of(resource_quota);
  return filtered(std::vector<std::string>{"limits.cpu", "limits.memory", "requests.cpu", "requests.memory"},
                  [&](const std::string& name) {
                    const auto lacks_it = [&](const Json* container) { return !has(*container, "resources." + name); };
                    return hard.contains(name) && std::ranges::any_of(containers_of(candidate), lacks_it);
                  });
}

}  // namespace davit::kinds
