#include "app/diagnose.hpp"

#include <fmt/core.h>

#include "kinds/accounts.hpp"
#include "kinds/builtin.hpp"
#include "kinds/names.hpp"
#include "kinds/workloads.hpp"
#include "kube/requests.hpp"
#include "plan/account_guards.hpp"

namespace davit::app {
namespace {

void add_line(Diagnostic& failure, const std::string& line) {
  failure.hint += (failure.hint.empty() ? "" : "\n") + line;
}

// Replicas fail alike, so each trouble is shown once.
void describe_pods(const Objects& pods, Diagnostic& failure) {
  std::map<std::string, std::vector<ObjectId>> by_trouble;
  for (const Object& pod : pods) {
    if (const std::string trouble = kinds::pod_trouble(pod); !trouble.empty()) by_trouble[trouble].push_back(pod.id());
  }
  for (const auto& [trouble, ids] : by_trouble) {
    const std::string others = ids.size() > 1 ? fmt::format(" and {} more", ids.size() - 1) : "";
    add_line(failure, fmt::format("{}{}: {}", ids.front().str(ids.front().ns), others, trouble));
  }
}

}  // namespace

void diagnose(kube::Batch& batch, const plan::Step& step, const Object& last_seen, Diagnostic& failure) {
  if (step.object.is(kinds::pod)) {
    describe_pods({last_seen}, failure);
  } else if (kinds::is_workload(step.id()) && !step.leaves()) {
    const kube::Collection pods{kinds::resource_of(kinds::pod), step.id().ns, kube::Detail::whole,
                                kinds::pod_query(last_seen)};
    kube::list(batch.client(), pods, batch.expect([last_seen, &failure](kube::Listing listing) {
      std::erase_if(listing.objects, [&](const Object& pod) { return !kinds::runs_pod(last_seen, pod); });
      describe_pods(listing.objects, failure);
    }));
  } else if (kinds::is_custom(step.id()) && last_seen.terminating()) {
    for (const kinds::AccountUse& use : kinds::accounts_named_by(last_seen)) {
      if (use.account.ns.empty()) continue;
      batch.send(kube::get(kinds::resource_of(kinds::service_account), use.account, kube::Detail::metadata),
                 [last_seen, use, &failure](const kube::Reply& reply) {
                   if (!reply.refusal.absent()) return;
                   const Diagnostic stuck = plan::account_gone(last_seen, use.account);
                   add_line(failure, stuck.message + ".\n" + stuck.hint);
                 });
    }
  }
}

}  // namespace davit::app
