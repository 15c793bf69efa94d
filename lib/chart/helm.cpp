#include "chart/helm.hpp"

#include <condition_variable>
#include <fstream>
#include <thread>

#include <fmt/core.h>
#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/containers.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "object/marks.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::chart {
namespace {

// Without its log's fields, and without what is about Helm's own flags and doubts.
std::string plainly(const std::string& said) {
  static const RE2 logged(R"re((?:time=\S+ )?level=(\w+) msg="(.*?)"( .*)?)re");
  std::string text;
  for (std::string line : split(said, '\n')) {
    std::string level;
    std::string message;
    if (std::string rest; RE2::FullMatch(line, logged, &level, &message, &rest)) line = message + rest;
    if (level != "ERROR" && !line.starts_with("Use --debug flag") &&
        !contains(line, "contains CRDs. Rendering may fail"))
      text += line + "\n";
  }
  return text;
}

// A message may quote a part of a value, or a number in groups of digits. So every word of a secret is hidden.
std::string without_secrets(const std::string& text, const Chart& chart) {
  static const RE2 word(R"(([^\pL\pN]*)([\pL\pN]+))");
  const std::vector<Json> secrets = chart.secret_values();
  const std::string masked = chart.mask().masked(text);
  std::string result;
  re2::StringPiece rest = masked;
  for (std::string before, each; !secrets.empty() && RE2::Consume(&rest, word, &before, &each);) {
    const bool is_secret = std::ranges::any_of(secrets, [&](const Json& secret) {
      if (secret.is_number()) return contains(to_json(secret), each);
      return each.size() >= 3 ? contains(text_of(secret), each) : text_of(secret) == each;
    });
    result += before + (is_secret && each != "hidden" ? std::string(kinds::hidden) : each);
  }
  return result.append(rest.data(), rest.size());
}

// One of the renders that may run at once. There are a few more than cores, since a render waits for its lookups.
// g++ 12's counting_semaphore can miss a release.
class RenderSlot {
 public:
  RenderSlot() {
    std::unique_lock lock(mutex_);
    freed_.wait(lock, [] { return taken_ < std::min(std::thread::hardware_concurrency() + 2, 16U); });
    ++taken_;
  }
  RenderSlot(const RenderSlot&) = delete;
  RenderSlot& operator=(const RenderSlot&) = delete;
  ~RenderSlot() {
    const std::scoped_lock lock(mutex_);
    --taken_;
    freed_.notify_one();
  }

 private:
  static inline std::mutex mutex_;
  static inline std::condition_variable freed_;
  static inline unsigned taken_ = 0;
};

source::Output call_helm(std::vector<std::string> command, const Chart& chart, const Release& release) {
  process::Program helm{.arguments = std::move(command), .timeout = chart.timeout};
  std::vector<std::string>& arguments = helm.arguments;
  std::map<std::string, std::string, std::greater<>> names;  // Of its inputs, as the user knows them.
  for (const ValuesFile& file : chart.values) {
    const std::string& input = names.emplace(helm.add_input({file.text}), file.name).first->first;
    arguments.push_back(file.key.empty() ? "--values=" + input : fmt::format("--set-file={}={}", file.key, input));
  }
  append(arguments, chart.flags);
  if (!release.kubeconfig.empty()) {
    // With its releases in memory, Helm takes the revision from there, writes nothing, and reads only what the chart
    // looks up. Helm 3 makes some requests by KUBECONFIG, whatever its flags say.
    const Json last = {{"name", release.name},
                       {"namespace", release.ns},
                       {"version", release.revision - 1},
                       {"info", {{"status", "deployed"}}}};
    helm.variables = {
        {"HELM_DRIVER", "memory"},
        {"HELM_MEMORY_DRIVER_DATA", helm.add_input({release.is_upgrade ? to_json(Json::array({last})) : "[]", true})},
        {"KUBECONFIG", helm.add_input({release.kubeconfig, /*is_read_again=*/true})},
        {"KUBECACHEDIR", "/dev/null"}};
    append(arguments, {"--dry-run=server", "--disable-openapi-validation"});
  }
  // These would lead it to another cluster, or make it another user.
  for (const char* name :
       {"CONTEXT", "APISERVER", "TOKEN", "ASUSER", "ASGROUPS", "CAFILE", "TLS_SERVER_NAME", "INSECURE_SKIP_TLS_VERIFY"})
    helm.variables[std::string("HELM_KUBE") + name] = "";
  helm.variables["HELM_DEBUG"] = "false";
  // Collecting garbage less often saves Helm a tenth of its time or more.
  if (environment("GOGC").empty()) helm.variables["GOGC"] = "300";
  append(arguments, {"--namespace=" + release.ns, "--", release.name, chart.path});
  const RenderSlot slot;
  return source::output_of(std::move(helm), chart.options.reference, [&](const std::string& said) {
    std::string text = replace_all(replace_all(plainly(said), "UPGRADE FAILED: ", ""), "INSTALLATION FAILED: ", "");
    text = without_secrets(text, chart);
    for (const auto& [input, name] : names) text = replace_all(std::move(text), input, name);
    return text;
  });
}

constexpr std::string_view source_comment = "---\n# Source: ";

// Helm creates those of crds/ only if they are missing, so the first counts, and a template wins over them all.
void mark_crds(Objects& objects, const std::set<std::string>& crd_files) {
  std::set<ObjectId> known;
  for (const Object& each : objects) {
    if (!crd_files.contains(each.source().file)) known.insert(each.id());
  }
  for (Object& each : std::exchange(objects, {})) {
    if (crd_files.contains(each.source().file)) {
      if (!known.insert(each.id()).second) continue;
      each.edit([](Json& body) {
        set_field(body, field_path("metadata.annotations") / std::string(chart_crd_annotation), "true");
      });
    }
    objects.push_back(std::move(each));
  }
}

// A comment before the first document of each template names it, as in shop/templates/web.yaml.
Output objects_in(const std::string& text, const Chart& chart) {
  static const RE2 of_crds("[^/]+(/charts/[^/]+)*/crds/.*");
  std::vector<manifest::File> files;
  std::set<std::string> crd_files;
  for (std::size_t start = text.find(source_comment); start != std::string::npos;) {
    const std::size_t name = start + source_comment.size();
    const std::size_t body = std::min(text.find('\n', name), text.size());
    const std::size_t end = text.find("\n" + std::string(source_comment), body);
    const std::string source = text.substr(name, body - name);
    // A folder's template can be opened.
    const auto path = std::filesystem::path(chart.options.reference) / source.substr(source.find('/') + 1);
    std::error_code ignored;
    files.push_back({std::filesystem::exists(path, ignored) ? path.lexically_normal().string() : source,
                     text.substr(body, end == std::string::npos ? end : end - body + 1)});
    if (RE2::FullMatch(source, of_crds)) {
      crd_files.insert(files.back().name);
      // Tools that generate CRDs leave this beside them.
      if (source.ends_with("/kustomization.yaml")) files.pop_back();
    }
    start = end == std::string::npos ? end : end + 1;
  }
  manifest::Loaded loaded = source::decrypted_objects_in(std::move(files), source::Origin::renderer, chart.timeout);
  for (Diagnostic& each : loaded.problems) each.message = without_secrets(each.message, chart);
  throw_if_any(std::move(loaded.problems));
  mark_crds(loaded.objects, crd_files);
  source::Patched patched = chart.patches.apply(std::move(loaded.objects),
                                                [&](const std::string& said) { return without_secrets(said, chart); });
  return {std::move(patched.objects), std::move(loaded.warnings), std::move(patched.matched)};
}

source::Output helm_template(const Chart& chart, const Release& release) {
  std::vector<std::string> command{"helm", "template", chart.options.skip_crds ? "--skip-crds" : "--include-crds"};
  if (release.is_upgrade) command.emplace_back("--is-upgrade");
  if (!release.kube_version.empty()) command.push_back("--kube-version=" + release.kube_version);
  for (const std::string& each : release.api_versions) command.push_back("--api-versions=" + each);
  return call_helm(std::move(command), chart, release);
}

// As `helm template` would print them.
std::string manifests_of(const Json& release, const Chart& chart) {
  static const RE2 of_crds(R"((?i)crds/.*\.(yaml|yml|json))");
  std::string text;
  const auto add = [&](const std::string& name, const std::string& manifests) {
    text += fmt::format("{}{}\n{}\n", source_comment, name, manifests);
  };
  for (const Json& file : list_at(release, "chart.files")) {
    if (!chart.options.skip_crds && RE2::FullMatch(text_at(file, "name"), of_crds))
      add(text_at(release, "chart.metadata.name") + "/" + text_at(file, "name"),
          base64_decode(text_at(file, "data")).value_or(""));
  }
  text += text_at(release, "manifest") + "\n";
  for (const Json& hook : list_at(release, "hooks")) add(text_at(hook, "path"), text_at(hook, "manifest"));
  return text;
}

}  // namespace

Output run_helm(const Chart& chart, const Release& release) {
  const bool has_cluster = !release.kubeconfig.empty();
  source::Output said =
      has_cluster ? call_helm({"helm", release.is_upgrade ? "upgrade" : "install", "--output=json"}, chart, release)
                  : helm_template(chart, release);
  const Json given = has_cluster ? parse_json(said.text).value_or(Json()) : Json();
  if (has_cluster && !has(given, "chart")) throw Error("helm did not print a release", "", {chart.options.reference});
  Output output = objects_in(has_cluster ? manifests_of(given, chart) : said.text, chart);
  append(output.warnings, std::move(said.warnings));
  output.notes = text_at(given, "info.notes");
  output.metadata = at(given, "chart.metadata");
  output.values = has(given, "config") ? at(given, "config") : Json::object();
  output.defaults = at(given, "chart.values");
  return output;
}

Objects crds_in_folder(const Chart& chart) {
  if (chart.options.skip_crds || !chart.traits.reads_capabilities) return {};
  Diagnostics left_to_helm;
  return manifest::objects_in(source::read_inputs({chart.path + "/crds"}, left_to_helm)).objects;
}

Output crds_of_subcharts(const Chart& chart, const Release& release) {
  if (!chart.traits.has_crds_in_subcharts || chart.options.skip_crds || release.kubeconfig.empty()) return {};
  Output output = objects_in(helm_template(chart, release).text, chart);
  std::erase_if(output.objects, [](const Object& each) { return !each.annotations().contains(chart_crd_annotation); });
  return output;
}

// The first bytes of a Go program hold the id of its build.
std::string helm_identity() {
  for (const std::string& folder : split(environment("PATH"), ':')) {
    std::ifstream program(std::filesystem::path(folder) / "helm", std::ios::binary);
    std::string start(std::size_t{64} * 1024, '\0');
    if (program.read(start.data(), std::ssize(start)).gcount() > 0) return sha256_hex(start);
  }
  return {};
}

}  // namespace davit::chart
