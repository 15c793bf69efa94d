// What a pod asks for, as LimitRanges, quotas and the scheduler count it.
#pragma once

#include "object/object.hpp"

namespace davit::kinds {

// By a quota's name for each, such as requests.cpu, limits.memory or pods.
using Amounts = std::map<std::string, double>;

// Those of a map of quantities.
Amounts amounts_in(const Json& quantities, const std::string& prefix = {});
inline double amount_of(const Amounts& amounts, const std::string& name) {
  return amounts.contains(name) ? amounts.at(name) : 0;
}
// By more than the rounding of sums could explain.
inline bool exceeds(double amount, double most) { return amount > most + (most * 1e-12) + 1e-9; }
// "250m", "2", "1536Mi".
std::string format_amount(const std::string& name, double amount);

// The most that the pod's containers have at once, and its overhead.
Amounts usage_of_pod(const Object& candidate);
Amounts usage_of_claim(const Json& body);

// What a LimitRange says of containers and pods, with the values that the server derives: "Container.max.cpu".
Amounts limits_in(const Object& range);
// The pod with the requests and limits that it gets where it sets none.
Object with_default_resources(Object candidate, const Objects& ranges);
// Why the LimitRanges refuse a pod that has its defaults.
std::vector<std::string> broken_limits(const Object& candidate, const Objects& ranges);

// With the short names, such as cpu, spelt out.
Amounts hard_limits_of(const Object& resource_quota);
// False also under a scope that is not known.
bool is_in_scope(const Object& resource_quota, const Object& candidate);
// The requests and limits that the quota demands of every container, and that some lack.
std::vector<std::string> unspecified_for(const Object& resource_quota, const Object& candidate);

}  // namespace davit::kinds
