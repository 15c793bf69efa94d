#include "support/helm_oracle.hpp"

#include <ranges>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "chart/template_functions.hpp"
#include "kinds/names.hpp"
#include "kinds/normalize.hpp"
#include "object/other_tools.hpp"

namespace davit::test {
namespace {

using FieldsByPath = std::map<std::string, std::string>;

constexpr const char* chart_kinds =
    "configmaps,secrets,serviceaccounts,services,persistentvolumeclaims,deployments,statefulsets,jobs,cronjobs,"
    "ingresses,"
    "roles,rolebindings,clusterroles,clusterrolebindings,mutatingwebhookconfigurations,validatingwebhookconfigurations";

// Without the marks of either tool, and what the cluster gives out.
void add_fields(const Object& object, FieldsByPath& fields) {
  const Json flat = kinds::normalize(object).manifest.body().flatten();
  for (const auto& [path, value] : flat.items()) {
    const auto has_part = [&](const char* part) { return contains(path, part); };
    if (value.is_null() || path.starts_with("/status") ||
        std::ranges::any_of(
            std::array{"davit~1", "meta.helm.sh", "~1managed-by", "kubernetes.io~1revision", "/clusterIP",
                       "/volumeName", "pv.kubernetes.io", "controller-uid", "/finalizers", "/nodePort"},
            has_part))
      continue;
    const bool is_encoded = (object.is(kinds::secret) && path.starts_with("/data/")) || path.ends_with("/caBundle");
    fields[object.id().str(object.id().ns) + path] =
        is_encoded ? base64_decode(text_of(value)).value_or("") : bare_text(value);
  }
}

FieldsByPath part_of(FieldsByPath fields, const std::string& prefix) {
  std::erase_if(fields, [&](const auto& each) { return !each.first.starts_with(prefix); });
  return fields;
}

std::set<std::string> differing(const FieldsByPath& a, const FieldsByPath& b) {
  std::vector<std::pair<std::string, std::string>> others;
  std::ranges::set_symmetric_difference(a, b, std::back_inserter(others));
  std::set<std::string> paths;
  for (const auto& [path, value] : others) paths.insert(path);
  return paths;
}

std::string listed(const std::set<std::string>& paths) { return join({paths.begin(), paths.end()}, "\n"); }

}  // namespace

// Whether a hook's Job is left is a matter of time, and of its TTL.
HelmOracle::Fields HelmOracle::fields() const {
  Fields all;
  const Json list = get(chart_kinds);
  for (const Json& each : list_at(list, "items")) {
    const Object object(each);
    const bool is_of_app = object.annotation("davit/owner") == in("app") || helm_release_of(object) == in("app");
    if (is_hook(each) ? !object.is(kinds::job) && !object.id().ns.empty() : is_of_app && !object.terminating())
      add_fields(object, all);
  }
  return all;
}

// What is left of a text without its randomness: a certificate's names, a hash's password, and the length of a word.
std::string HelmOracle::shape_of(const std::string& text, const Words& passwords) const {
  if (text.starts_with("-----BEGIN CERTIFICATE"))
    return run(words("openssl x509 -noout -subject -issuer -ext subjectAltName,keyUsage,extendedKeyUsage"), text).out;
  if (text.starts_with("-----BEGIN")) return text.substr(0, text.find('\n'));
  if (const std::size_t at = text.find("$2a$"); at != std::string::npos) {
    const std::string hash = text.substr(at, 60);
    const auto right = std::ranges::find_if(
        passwords, [&](const std::string& each) { return davit::chart::bcrypt(each, hash) == hash; });
    return text.substr(0, at) + (right == passwords.end() ? "another" : *right);
  }
  std::string shape;
  std::string word;
  for (const char c : text + " ") {
    if (std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '+' || c == '/') {
      word += c;
      continue;
    }
    shape += (word.size() >= 5 ? std::to_string(word.size()) : word) + c;
    word.clear();
  }
  return shape;
}

void HelmOracle::check_same(const Fields& of_helm, const Fields& of_davit, const std::set<std::string>& generated,
                            const Life& life) const {
  std::set<std::string> wrong = differing(of_helm, of_davit);
  std::erase_if(wrong, [&](const std::string& path) {
    return generated.contains(path) && of_helm.contains(path) && of_davit.contains(path) &&
           shape_of(of_helm.at(path), life.passwords) == shape_of(of_davit.at(path), life.passwords);
  });
  CHECK(listed(wrong) == "");
  life.check();
}

// A workload restarts if it does under Helm and the change concerns it: its pods, or the settings that they name.
void HelmOracle::check_restarts(const Fields& before, const Fields& after, const Fields& helm_before,
                                const Fields& helm_after) const {
  const std::set<std::string> changed = differing(before, after);
  for (const auto& [path, kind] : after) {
    if (!is_among(kind, {"Deployment", "StatefulSet"}) || std::ranges::count(path, '/') != 2) continue;
    const std::string pods = path.substr(0, path.rfind('/')) + "/spec/template/";
    const Fields own = part_of(after, pods);
    const bool is_concerned = std::ranges::any_of(changed, [&](const std::string& each) {
      const Words parts = split(each, '/');
      if (each.starts_with(pods))
        return !contains(each, "/annotations/checksum") && !contains(each, "/annotations/rollme");
      return is_among(parts[0], {"Secret", "ConfigMap"}) && parts[2] == "data" && is_among(parts[1], values_of(own));
    });
    CAPTURE(pods);
    CHECK((own != part_of(before, pods)) == (is_concerned && part_of(helm_before, pods) != part_of(helm_after, pods)));
  }
}

void HelmOracle::empty_namespace() const {
  kubectl("delete jobs,pods,secrets,configmaps,persistentvolumeclaims --all --wait=false");
  REQUIRE(eventually([&] { return names("persistentvolumeclaims,pods,jobs").empty(); }));
}

void HelmOracle::compare(const Life& life) {
  const std::string first = life.chart + " " + life.values;
  const std::string second = first + " " + life.change;
  const auto with_helm = [&](const std::string& command) {
    REQUIRE(exited(helm(command)));
    return fields();
  };
  const auto with_davit = [&](const std::string& command) {
    REQUIRE(exited(davit(command + " -a app -y --wait=false")));
    return fields();
  };
  const Fields installed = with_helm("install app " + first);
  const Fields upgraded = with_helm("upgrade app " + second);
  // Helm 3 cannot go back to a claim that lacked its volumeName.
  const Ran rollback = helm("rollback app");
  REQUIRE((rollback.code == 0 || contains(rollback.err, "spec is immutable")));
  const Fields rolled_back = rollback.code == 0 ? fields() : installed;
  const Fields uninstalled = with_helm("uninstall app");
  empty_namespace();

  // What two installs do not agree on is generated.
  const Fields other_install = with_helm("install app " + first);
  const std::set<std::string> generated = differing(installed, other_install);
  CHECK(listed(differing(other_install, with_davit("deploy --take-over --chart " + first))) == "");
  CHECK(exited(davit("diff -a app --exit-code --chart " + first), 0));
  with_davit("delete");
  empty_namespace();

  helm_calls();
  const Fields deployed = with_davit("deploy --chart " + first);
  CHECK(helm_calls() <= 4);
  check_same(installed, deployed, generated, life);
  CHECK(says(davit("deploy -a app --wait=false --chart " + first).out, "No changes:"));
  helm_calls();
  CHECK(says(davit("deploy -a app --wait=false --chart " + first).out, "No changes:"));
  CHECK(helm_calls() == 0);

  const Fields changed = with_davit("deploy --chart " + second);
  check_same(upgraded, changed, generated, life);
  check_restarts(deployed, changed, installed, upgraded);
  for (const std::string& path : generated) {
    // A generated secret keeps its value unless the change gives it another shape. A key goes with its certificate.
    const bool is_secret =
        path.starts_with("Secret/") && changed.contains(path) && !contains(changed.at(path), "-----BEGIN");
    if (is_secret && shape_of(deployed.at(path), life.passwords) == shape_of(changed.at(path), life.passwords))
      CHECK_MESSAGE(deployed.at(path) == changed.at(path), path);
  }
  CHECK(exited(davit("diff -a app --exit-code --chart " + second), 0));

  check_same(rolled_back, with_davit("rollback"), generated, life);
  const Fields deleted = with_davit("delete");
  CHECK(std::ranges::includes(uninstalled | std::views::keys, deleted | std::views::keys));
  variables.erase("PATH");
}

}  // namespace davit::test
