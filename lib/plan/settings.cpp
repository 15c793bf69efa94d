#include "plan/settings.hpp"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "plan/desired_state.hpp"
#include "plan/guard.hpp"

namespace davit::plan {
namespace {

// A name alone means the one account of that name that the app knows, or else the one in the default namespace.
ObjectId account_for(const AnnotationEdit& edit, Intent& intent) {
  if (!edit.ns.empty()) return make_id(kinds::service_account, edit.ns, edit.account);
  std::set<std::string> namespaces;
  for (const Object& manifest : intent.manifests) {
    if (manifest.is(kinds::service_account) && manifest.id().name == edit.account) namespaces.insert(manifest.id().ns);
  }
  for (const auto& [id, settings] : intent.settings.accounts) {
    if (id.name == edit.account && settings.outside) namespaces.insert(id.ns);
  }
  if (namespaces.size() > 1) {
    intent.problems.push_back({.message = fmt::format("--sa-annotation: there is a ServiceAccount {} in each of {}",
                                                      edit.account, some_of({namespaces.begin(), namespaces.end()})),
                               .hint = "Write NAMESPACE/" + edit.account + "."});
  }
  return make_id(kinds::service_account, namespaces.empty() ? intent.options.usual_ns() : *namespaces.begin(),
                 edit.account);
}

void apply_edit(Intent& intent, const AnnotationEdit& edit) {
  const ObjectId id = account_for(edit, intent);
  AccountSettings& account = intent.settings.accounts[id];
  if (edit.value) {
    account.annotations[edit.key] = *edit.value;
    account.outside = true;
  } else if (account.annotations.erase(edit.key) > 0) {
    intent.unset[id].push_back(edit.key);
  } else {
    intent.warnings.push_back(
        {.message = fmt::format("--sa-annotation: {} was not set on {} with this flag, so there is nothing to remove",
                                edit.key, id.str())});
  }
  if (account.annotations.empty()) intent.settings.accounts.erase(id);
}

Object annotated(Object account, const AccountSettings& settings) {
  const Location source = account.source();
  Json body = std::move(account).take_body();
  for (const auto& [key, value] : settings.annotations) body["metadata"]["annotations"][key] = value;
  return Object(std::move(body), source);
}

void annotate_accounts(Intent& intent) {
  for (Object& manifest : intent.manifests) {
    const auto found = intent.settings.accounts.find(manifest.id());
    if (found == intent.settings.accounts.end()) continue;
    found->second.outside = false;
    manifest = annotated(std::move(manifest), found->second);
  }
  // An account that has left the manifests is pruned. Its annotations stay remembered, in case it returns.
  for (const auto& [id, settings] : intent.settings.accounts) {
    if (!settings.outside) continue;
    const Json bare = {
        {"apiVersion", "v1"}, {"kind", id.kind}, {"metadata", {{"namespace", id.ns}, {"name", id.name}}}};
    intent.manifests.push_back(annotated(Object(bare), settings));
    intent.partial.insert(id);
  }
}

void add_guards(Intent& intent) {
  if (intent.catalog.find(make_id(kinds::admission_policy, "", "").group_kind(), "v1") == nullptr) {
    intent.problems.push_back(
        {.message = fmt::format(
             "the guard needs ValidatingAdmissionPolicy, which came with Kubernetes 1.30; this cluster is {}",
             intent.catalog.server_version),
         .hint = "Deploy with --guard=false. davit's own deletes are in safe order without it."});
    return;
  }
  const Objects guards = guards_for(intent.manifests, intent.catalog);
  if (guards.empty() && intent.options.guard) {
    intent.warnings.push_back({.message = "--guard has nothing to protect: no custom resource names an account"});
  }
  // The output of `davit guard` may be among the manifests already.
  const std::set<ObjectId> given = ids_of(intent.manifests);
  for (const Object& guard : guards) {
    if (!given.contains(guard.id())) intent.manifests.push_back(guard);
  }
}

}  // namespace

AnnotationEdit parse_annotation_edit(std::string_view text) {
  const std::size_t colon = text.find(':');
  const std::size_t equals = text.find('=');
  const std::vector<std::string> account = split(text.substr(0, colon), '/');
  AnnotationEdit edit{.ns = account.size() == 2 ? account[0] : "", .account = account.back()};
  if (colon < equals && (equals != std::string_view::npos || text.ends_with('-'))) {
    edit.key = text.substr(colon + 1, std::min(equals, text.size() - 1) - colon - 1);
    if (equals != std::string_view::npos) edit.value = text.substr(equals + 1);
  }
  if (edit.key.empty() || account.size() > 2 || !is_path_segment(edit.account) ||
      (account.size() == 2 && !is_dns_label(edit.ns))) {
    throw Error(fmt::format("--sa-annotation: cannot read \"{}\"", text),
                "Write [NAMESPACE/]NAME:KEY=VALUE, or [NAMESPACE/]NAME:KEY- to remove it.");
  }
  if (edit.key.starts_with("davit/")) throw Error("--sa-annotation: annotations under davit/ are davit's own");
  return edit;
}

void apply_settings(Intent& intent, const Settings& remembered) {
  intent.settings = remembered;
  if (intent.options.goal != Goal::deploy) return;
  for (const AnnotationEdit& edit : intent.options.annotation_edits) apply_edit(intent, edit);
  for (const auto& [key, value] : intent.options.record_labels) {
    if (const std::string& kept = intent.settings.record_labels.try_emplace(key, value).first->second; kept != value) {
      intent.problems.push_back(
          {.message = fmt::format("the app has the label {}={}, which cannot change", key, kept)});
    }
  }
  intent.settings.guard = intent.options.guard.value_or(remembered.guard);
  annotate_accounts(intent);
  if (intent.settings.guard) add_guards(intent);
}

}  // namespace davit::plan
