// The manifests that follow from an app's settings: annotations of accounts, and the guard.
#include "plan/settings.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "plan/desired_state.hpp"
#include "plan/guard.hpp"

namespace davit::plan {
namespace {

// A name alone means the one account of that name that the app knows, or else the one in the default namespace.
ObjectId account_for(const AnnotationEdit& edit, DesiredState& want) {
  if (!edit.ns.empty()) return make_id(kinds::service_account, edit.ns, edit.account);
  std::set<std::string> namespaces;
  for (const Object& manifest : want.manifests()) {
    if (manifest.is(kinds::service_account) && manifest.id().name == edit.account) namespaces.insert(manifest.id().ns);
  }
  for (const auto& [id, settings] : want.settings.accounts) {
    if (id.name == edit.account && settings.outside) namespaces.insert(id.ns);
  }
  if (namespaces.size() > 1) {
    want.findings.error(Code::invalid_option,
                        {.message = fmt::format("--sa-annotation: there is a ServiceAccount {} in each of {}",
                                                edit.account, some_of({namespaces.begin(), namespaces.end()})),
                         .hint = "Write NAMESPACE/" + edit.account + "."});
  }
  return make_id(kinds::service_account, namespaces.empty() ? want.options.usual_ns() : *namespaces.begin(),
                 edit.account);
}

void apply_edit(DesiredState& want, const AnnotationEdit& edit) {
  const ObjectId id = account_for(edit, want);
  AccountSettings& account = want.settings.accounts[id];
  if (edit.value) {
    account.annotations[edit.key] = *edit.value;
    account.outside = true;
  } else if (account.annotations.erase(edit.key) > 0) {
    want.unset[id].push_back(edit.key);
  } else {
    want.findings.warn(
        Code::no_effect,
        {.message = fmt::format("--sa-annotation: {} was not set on {} with this flag, so there is nothing to remove",
                                edit.key, id.str())});
  }
  if (account.annotations.empty()) want.settings.accounts.erase(id);
}

void annotate(Object& account, const AccountSettings& settings) {
  account.edit([&](Json& body) {
    for (const auto& [key, value] : settings.annotations) body["metadata"]["annotations"][key] = value;
  });
}

void annotate_accounts(DesiredState& want) {
  annotate_own_accounts(want);
  // An account that has left the manifests is pruned. Its annotations stay remembered, in case it returns.
  for (const auto& [id, settings] : want.settings.accounts) {
    if (!settings.outside) continue;
    want.objects.push_back({bare_manifest(id), {.manage = Manage::annotate}});
    annotate(want.objects.back().manifest, settings);
  }
}

void add_guards(DesiredState& want) {
  if (want.discovery.find(make_id(kinds::admission_policy, "", "").group_kind(), "v1") == nullptr) {
    want.findings.error(
        Code::invalid_option,
        {.message = fmt::format(
             "the guard needs ValidatingAdmissionPolicy, which came with Kubernetes 1.30; this cluster is {}",
             want.discovery.server_version),
         .hint = "Deploy with --guard=false. davit's own deletes are in safe order without it."});
    return;
  }
  const Objects guards = guards_for(want.manifests(), want.discovery);
  if (guards.empty() && want.options.remembered.guard) {
    want.findings.warn(Code::no_effect,
                       {.message = "--guard has nothing to protect: no custom resource names an account"});
  }
  // The output of `davit guard` may be among the manifests already.
  const std::set<ObjectId> given = ids_of(want.manifests());
  for (const Object& guard : guards)
    if (!given.contains(guard.id())) want.objects.push_back({guard});
}

}  // namespace

void annotate_own_accounts(DesiredState& want) {
  for (Desired& each : want.objects) {
    const auto found = want.settings.accounts.find(each.manifest.id());
    if (found == want.settings.accounts.end()) continue;
    found->second.outside = false;
    annotate(each.manifest, found->second);
  }
}

void apply_settings(DesiredState& want) {
  for (const AnnotationEdit& edit : want.options.remembered.annotation_edits) apply_edit(want, edit);
  for (const auto& [key, value] : want.options.remembered.record_labels) {
    if (const std::string& kept = want.settings.record_labels.try_emplace(key, value).first->second; kept != value) {
      want.findings.error(Code::invalid_option,
                          {.message = fmt::format("the app has the label {}={}, which cannot change", key, kept)});
    }
  }
  want.settings.guard = want.options.remembered.guard.value_or(want.settings.guard);
  if (!want.options.remembered.stack.empty()) want.settings.stack = want.options.remembered.stack;
  if (want.options.remembered.history_max) want.settings.history_max = want.options.remembered.history_max;
  annotate_accounts(want);
  if (want.settings.guard) add_guards(want);
}

}  // namespace davit::plan
