#include "object/other_tools.hpp"

#include "base/text.hpp"

namespace davit {

std::string helm_release_of(const Object& live) {
  const std::string& release = live.annotation("meta.helm.sh/release-name");
  const std::string& ns = live.annotation("meta.helm.sh/release-namespace");
  if (release.empty() || ns.empty() || live.label("app.kubernetes.io/managed-by") != "Helm") return {};
  return ns + "/" + release;
}

bool is_helm_record(const Object& live) {
  return live.id().name.starts_with("sh.helm.release.v1.") && live.label("owner") == "helm";
}

std::string helm_line(CommandLine command, const AppName& release, CommandLine connection_flags) {
  static const std::map<std::string, std::string> spellings{
      {"--context", "--kube-context"}, {"--as", "--kube-as-user"}, {"--as-group", "--kube-as-group"}};
  for (std::string& word : connection_flags) word = spellings.contains(word) ? spellings.at(word) : word;
  append(command, {release.name, "-n", release.ns});
  return "helm " + shell_line(std::move(command), connection_flags);
}

bool is_hook(const Json& body) {
  const Json& annotations = at(body, "metadata.annotations");
  return annotations.contains("helm.sh/hook") || annotations.contains("argocd.argoproj.io/hook");
}

std::string kapp_key_of(const ObjectId& id) { return join({id.ns, id.group, id.kind, id.name}, "/"); }

// Controllers copy kapp's annotation too, but only the original's names the object itself.
bool is_written_by_kapp(const Object& live) {
  const std::string& identity = live.annotation("kapp.k14s.io/identity");
  return !identity.empty() && contains(identity, join({"", kapp_key_of(live.id()), ""}, ";"));
}

bool has_label(const Object& live, const std::string& label) {
  const std::size_t equals = label.find('=');
  return equals != std::string::npos && member(live.labels(), label.substr(0, equals)) == label.substr(equals + 1);
}

std::string other_tool(const Object& live) {
  if (const std::string release = helm_release_of(live); !release.empty()) return "the Helm release " + release;
  if (live.labels().contains(kapp_record_label)) return "kapp, as the record of an app";
  const std::string& app = live.label("kapp.k14s.io/app");
  return !app.empty() && is_written_by_kapp(live) ? "the kapp app labelled kapp.k14s.io/app=" + app : "";
}

std::vector<std::string> bookkeeping_annotations() {
  return {"kapp.k14s.io/identity", "kapp.k14s.io/original", "kapp.k14s.io/original-diff-md5",
          "meta.helm.sh/release-name", "meta.helm.sh/release-namespace"};
}

std::vector<std::string> managers_of_other_tools(const Object& live) {
  const std::vector<std::string> keys = bookkeeping_annotations();
  std::vector<std::string> managers;
  for (const Json& entry : list_at(live.body(), "metadata.managedFields")) {
    const Json& owned = at(entry, "fieldsV1.f:metadata.f:annotations");
    if (std::ranges::any_of(keys, [&](const std::string& key) { return owned.contains("f:" + key); })) {
      managers.push_back(text_at(entry, "manager"));
    }
  }
  return managers;
}

void remove_other_marks(Json& body) {
  for (const char* map : {"labels", "annotations"}) {
    if (!at(body["metadata"], map).is_object()) continue;
    std::erase_if(body["metadata"][map].get_ref<Json::object_t&>(), [](const auto& entry) {
      return entry.first.starts_with("kapp.k14s.io/") || entry.first.starts_with("meta.helm.sh/") ||
             (entry.first == "app.kubernetes.io/managed-by" && entry.second == "Helm");
    });
  }
}

}  // namespace davit
