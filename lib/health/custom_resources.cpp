#include "health/custom_resources.hpp"

#include "base/text.hpp"
#include "kinds/olm.hpp"

namespace davit::health {
namespace {

Readiness unreported() { return pending("its controller has not reported on it yet"); }

std::string carvel_error(const Json& body, const Condition& condition) {
  const std::string& useful = text_at(body, "status.usefulErrorMessage");
  return useful.empty() ? condition.text() : std::string(trim(useful));
}

Readiness carvel(const Json& body) {
  if (true_at(body, "spec.paused") || true_at(body, "spec.canceled")) return ready("paused");
  if (!observed(body)) return unreported();
  for (const std::string_view type : {"ReconcileFailed", "DeleteFailed"}) {
    if (const Condition failure(body, type); failure.is_true()) return failed(carvel_error(body, failure));
  }
  return Condition(body, "ReconcileSucceeded").is_true() ? ready() : pending("reconciling");
}

Readiness flux(const Json& body) {
  if (true_at(body, "spec.suspend")) return ready("suspended");
  if (const Condition stalled(body, "Stalled"); stalled.is_true()) return failed(stalled.text());
  // Flux moves status.observedGeneration only on success, so a current failure is in the condition alone.
  const Condition is_ready(body, "Ready");
  if (!is_ready.present() || is_ready.stale()) return unreported();
  return is_ready.is_true() ? by_convention(body) : pending(is_ready.text());
}

Readiness olm(const Json& body) {
  const Condition progressing(body, "Progressing");
  if (progressing.is_false() && progressing.reason() == "Blocked") return failed(progressing.text());
  // Installed stays true for the old bundle while an upgrade is being retried.
  const bool under_way = progressing.is_true() && progressing.reason() != "Succeeded";
  if (under_way) return pending(progressing.text());
  return Condition(body, "Installed").is_true() ? ready() : unreported();
}

struct KnownKind {
  KindName kind;
  ReadinessRule rule;
};

constexpr KnownKind known_kinds[] = {
    {{"kappctrl.k14s.io", "App"}, carvel},
    {{"packaging.carvel.dev", "PackageInstall"}, carvel},
    {{"packaging.carvel.dev", "PackageRepository"}, carvel},
    {{"kustomize.toolkit.fluxcd.io", "Kustomization"}, flux},
    {{"helm.toolkit.fluxcd.io", "HelmRelease"}, flux},
    {{"fluxcd.controlplane.io", "ResourceSet"}, flux},
    {{"source.toolkit.fluxcd.io", "Bucket"}, flux},
    {{"source.toolkit.fluxcd.io", "GitRepository"}, flux},
    {{"source.toolkit.fluxcd.io", "OCIRepository"}, flux},
    {kinds::cluster_extension, olm},
};

}  // namespace

ReadinessRule known_custom_rule(const ObjectId& id) {
  for (const KnownKind& known : known_kinds)
    if (id.is(known.kind)) return known.rule;
  return nullptr;
}

Readiness by_convention(const Json& body) {
  if (at(body, "status.observedGeneration").is_number() && !observed(body)) return unobserved();
  if (const Condition stalled(body, "Stalled"); stalled.is_true()) return failed(stalled.text());
  if (const Condition reconciling(body, "Reconciling"); reconciling.is_true()) return pending(reconciling.text());
  const Condition is_ready(body, "Ready");
  if (is_ready.stale()) return unobserved();
  return !is_ready.present() || is_ready.is_true() ? ready() : pending(is_ready.text());
}

std::string delete_failure(const Json& body) {
  if (const Condition failure(body, "DeleteFailed"); failure.is_true()) return carvel_error(body, failure);
  if (const Condition is_ready(body, "Ready"); is_ready.is_false()) return is_ready.text();
  return {};
}

}  // namespace davit::health
