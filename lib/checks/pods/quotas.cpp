// Whether what a plan, and the rest of its stack, asks for in a namespace fits the quotas there.
#include <fmt/core.h>

#include "base/text.hpp"
#include "checks/pods/demand.hpp"

namespace davit::checks {
namespace {

using kinds::exceeds;

enum class Moment : std::uint8_t { at_rest, before_pruning, running, rolling, surging };

// The words that open a finding, and its hint; in the order of the enum.
constexpr std::pair<std::string_view, std::string_view> words_for_moments[] = {
    {"at rest", ""},
    {"until what is pruned has gone", "There is room at rest, but pruning waits until the new pods are ready."},
    {"while it runs", ""},
    {"while it rolls", "There is room at rest, but none to roll. Raise the quota, or let old pods go first."},
    {"for the plan's surge",
     "The rollouts can get by, but refused pods are tried again after ever longer pauses. Raise the quota, or lower "
     "maxSurge."},
};

// Of one resource of one quota.
struct Shortfall {
  const Step* step = nullptr;
  Moment when = Moment::at_rest;
  double needed = 0;
};

// What a workload has while it rolls, if its controller takes the way that needs least. Where maxUnavailable lets an
// old pod go first, a rollout gets by without its surge.
double most_while_rolling(const Demand& demand, const Share& share) {
  if (demand.runs_beside_old) return share.now + share.at_rest;
  if (demand.kept_available == 0 || demand.ready == 0) return share.at_rest;
  const double old_pod = share.now / static_cast<double>(demand.present.size());
  return std::max((static_cast<double>(std::min(demand.ready, demand.kept_available)) * old_pod) + share.one_pod,
                  old_pod + (static_cast<double>(demand.kept_available) * share.one_pod));
}

// Beyond what it has at rest, if the controller is given all that it asks for.
double surge_of(const Demand& demand, const Share& share) {
  if (demand.runs_beside_old) return share.now;
  if (demand.surge == 0 || share.one_pod == 0) return 0;
  const double old_pod = share.now / static_cast<double>(demand.present.size());
  const auto surge = static_cast<double>(demand.surge);
  const double at_start =
      (static_cast<double>(std::min(demand.present.size(), demand.added)) * old_pod) + (surge * share.one_pod);
  return std::max(at_start - share.at_rest, surge * old_pod);
}

std::optional<Shortfall> shortfall_of_surge(const std::vector<Demand>& demands, const std::vector<Share>& shares,
                                            double hard) {
  Shortfall found{.when = Moment::surging};
  double largest = 0;
  for (std::size_t index = 0; index < demands.size(); ++index) {
    const double surge = demands[index].step != nullptr ? surge_of(demands[index], shares[index]) : 0;
    found.needed += (demands[index].is_pruned ? shares[index].now : shares[index].at_rest) + surge;
    if (surge > largest) std::tie(largest, found.step) = std::pair(surge, demands[index].step);
  }
  return found.step != nullptr && exceeds(found.needed, hard) ? std::optional(found) : std::nullopt;
}

// What stops the plan for good comes before what only slows it.
// Workloads roll, and hooks run, one after another if they must. So each is taken with the least that the others have.
std::optional<Shortfall> shortfall_of(const std::vector<Demand>& demands, const std::vector<Share>& shares,
                                      double hard) {
  Share sum;
  double least = 0;
  double pruned = 0;
  std::optional<std::size_t> largest;
  const auto growth = [&](std::size_t index) { return shares[index].at_rest - shares[index].now; };
  for (std::size_t index = 0; index < demands.size(); ++index) {
    const Share& share = shares[index];
    sum.now += share.now;
    sum.at_rest += share.at_rest;
    least += std::min(share.now, share.at_rest);
    if (demands[index].is_pruned) pruned += share.now;
    const bool asks = demands[index].step != nullptr && share.one_pod > 0 && !demands[index].ends;
    if (asks && (!largest || growth(index) > growth(*largest))) largest = index;
  }
  if (largest && exceeds(sum.at_rest, hard)) return Shortfall{demands[*largest].step, Moment::at_rest, sum.at_rest};
  if (largest && exceeds(sum.at_rest + pruned, hard))
    return Shortfall{demands[*largest].step, Moment::before_pruning, sum.at_rest + pruned};
  for (std::size_t index = 0; index < demands.size(); ++index) {
    const Demand& demand = demands[index];
    const Share& share = shares[index];
    if (demand.step == nullptr || share.one_pod == 0) continue;
    double others = least + pruned - std::min(share.now, share.at_rest);
    const plan::Hook* hook = demand.step->running_hook();
    if (hook != nullptr && hook->when() == plan::Hook::When::before && !demand.has_others_first)
      others = sum.now - share.now;
    if (demand.step->object.is(kinds::cron_job) || (hook != nullptr && hook->when() == plan::Hook::When::after))
      others = sum.at_rest;
    const double needed = others + (demand.ends ? share.one_pod : most_while_rolling(demand, share));
    if (exceeds(needed, hard)) return Shortfall{demand.step, demand.ends ? Moment::running : Moment::rolling, needed};
  }
  return shortfall_of_surge(demands, shares, hard);
}

void check_quota(const Object& quota, const std::vector<Demand>& demands, Findings& findings) {
  std::map<std::pair<const Step*, Moment>, std::vector<std::string>> lacking;
  for (const auto& [name, hard] : kinds::hard_limits_of(quota)) {
    const std::vector<Share> shares =
        mapped(demands, [&quota, resource = name](const Demand& each) { return share_of(each, quota, resource); });
    const std::optional<Shortfall> found = shortfall_of(demands, shares, hard);
    if (!found) continue;
    lacking[{found->step, found->when}].push_back(
        fmt::format("{} of {} ({} needed, {} allowed)", kinds::format_amount(name, found->needed - hard), name,
                    kinds::format_amount(name, found->needed), kinds::format_amount(name, hard)));
  }
  for (const auto& [key, amounts] : lacking) {
    const auto& [when, hint] = words_for_moments[static_cast<std::size_t>(key.second)];
    findings.warn(Code::quota, key.first->object,
                  fmt::format("{}, {} lacks {}", when, quota.id().str(quota.id().ns), join(amounts, " and ")),
                  std::string(hint));
  }
}

bool limits_any(const Objects& quotas, const std::function<bool(const std::string&)>& is_meant) {
  return std::ranges::any_of(quotas, [&](const Object& each) {
    return std::ranges::any_of(kinds::hard_limits_of(each), [&](const auto& hard) { return is_meant(hard.first); });
  });
}

}  // namespace

void check_quotas(const std::string& ns, const std::vector<Starting>& starting, const NamespaceRules& rules,
                  const Impact& impact, Findings& findings, Unchecked& unchecked) {
  const NamespaceRules::Part quotas = rules.quotas();
  const auto is_of_claims = [](const std::string& name) {
    return name.ends_with("requests.storage") || name.ends_with("persistentvolumeclaims");
  };
  const bool counts_pods = !starting.empty() && limits_any(quotas.objects, std::not_fn(is_of_claims));
  const plan::Listed pods = counts_pods ? rules.existing(kinds::pod) : plan::Listed{};
  const plan::Listed claims = limits_any(quotas.objects, is_of_claims) ? rules.existing(kinds::claim) : plan::Listed{};
  if (quotas.error.is(Reason::denied) && !starting.empty()) unchecked.insert("list resourcequotas");
  if (pods.error.is(Reason::denied)) unchecked.insert("list pods");
  if (claims.error.is(Reason::denied)) unchecked.insert("list persistentvolumeclaims");

  std::vector<Demand> demands;
  if (pods.is_known) demands = demands_for_pods(ns, pods.objects, starting, rules, impact);
  if (claims.is_known) append(demands, demands_for_claims(ns, claims.objects, rules, impact));
  for (Demand& each : demands) {
    if (each.step != nullptr && quotas.changes_after(*each.step)) each.step = nullptr;
  }
  for (const Object& each : quotas.objects) check_quota(each, demands, findings);

  // Without the sums, the server has at least counted one pod. An update may free what it needs.
  for (const Starting& each : starting) {
    if ((quotas.error || pods.error) && !quotas.changes && each.refusal.exceeds_quota() && !each.step.live)
      findings.warn(Code::quota, each.step.object,
                    each.refusal.message.substr(each.refusal.message.find("exceeded quota")));
  }
}

}  // namespace davit::checks
