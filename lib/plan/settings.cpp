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
  for (const Object& manifest : want.manifests) {
    if (manifest.is(kinds::service_account) && manifest.id().name == edit.account) namespaces.insert(manifest.id().ns);
  }
  for (const auto& [id, settings] : want.settings.accounts) {
    if (id.name == edit.account && settings.outside) namespaces.insert(id.ns);
  }
  if (namespaces.size() > 1) {
    want.problems.push_back({.message = fmt::format("--sa-annotation: there is a ServiceAccount {} in each of {}",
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
    want.warnings.push_back(
        {.message = fmt::format("--sa-annotation: {} was not set on {} with this flag, so there is nothing to remove",
                                edit.key, id.str())});
  }
  if (account.annotations.empty()) want.settings.accounts.erase(id);
}

Object annotated(Object account, const AccountSettings& settings) {
  const Location source = account.source();
  Json body = std::move(account).take_body();
  for (const auto& [key, value] : settings.annotations) body["metadata"]["annotations"][key] = value;
  return Object(std::move(body), source);
}

void annotate_accounts(DesiredState& want) {
  for (Object& manifest : want.manifests) {
    const auto found = want.settings.accounts.find(manifest.id());
    if (found == want.settings.accounts.end()) continue;
    found->second.outside = false;
    manifest = annotated(std::move(manifest), found->second);
  }
  // An account that has left the manifests is pruned. Its annotations stay remembered, in case it returns.
  for (const auto& [id, settings] : want.settings.accounts) {
    if (!settings.outside) continue;
    const Json bare = {
        {"apiVersion", "v1"}, {"kind", id.kind}, {"metadata", {{"namespace", id.ns}, {"name", id.name}}}};
    want.manifests.push_back(annotated(Object(bare), settings));
    want.partial.insert(id);
  }
}

void add_guards(DesiredState& want) {
  if (want.discovery.find(make_id(kinds::admission_policy, "", "").group_kind(), "v1") == nullptr) {
    want.problems.push_back(
        {.message = fmt::format(
             "the guard needs ValidatingAdmissionPolicy, which came with Kubernetes 1.30; this cluster is {}",
             want.discovery.server_version),
         .hint = "Deploy with --guard=false. davit's own deletes are in safe order without it."});
    return;
  }
  const Objects guards = guards_for(want.manifests, want.discovery);
  if (guards.empty() && want.options.guard) {
    want.warnings.push_back({.message = "--guard has nothing to protect: no custom resource names an account"});
  }
  // The output of `davit guard` may be among the manifests already.
  const std::set<ObjectId> given = ids_of(want.manifests);
  for (const Object& guard : guards) {
    if (!given.contains(guard.id())) want.manifests.push_back(guard);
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

void apply_settings(DesiredState& want, const Settings& remembered) {
  want.settings = remembered;
  if (want.options.goal != Goal::deploy) return;
  for (const AnnotationEdit& edit : want.options.annotation_edits) apply_edit(want, edit);
  for (const auto& [key, value] : want.options.record_labels) {
    if (const std::string& kept = want.settings.record_labels.try_emplace(key, value).first->second; kept != value) {
      want.problems.push_back({.message = fmt::format("the app has the label {}={}, which cannot change", key, kept)});
    }
  }
  want.settings.guard = want.options.guard.value_or(remembered.guard);
  annotate_accounts(want);
  if (want.settings.guard) add_guards(want);
}

}  // namespace davit::plan
