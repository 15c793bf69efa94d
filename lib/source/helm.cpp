#include "source/helm.hpp"

#include <re2/re2.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "kinds/field_tree.hpp"
#include "object/marks.hpp"
#include "source/files.hpp"
#include "source/sops.hpp"

namespace davit::source {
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

Output run_helm(std::vector<std::string> command, const Chart& chart, const std::string& path, const Release& release) {
  process::Program helm{.arguments = std::move(command), .timeout = chart.timeout};
  std::vector<std::string>& arguments = helm.arguments;
  std::map<std::string, std::string, std::greater<>> names;  // Of its inputs, as the user knows them.
  for (const ValuesFile& file : chart.values) {
    const std::string& input = names.emplace(helm.add_input({file.text}), file.name).first->first;
    arguments.push_back(file.key.empty() ? "--values=" + input : fmt::format("--set-file={}={}", file.key, input));
  }
  for (const std::string& each : chart.options.set) arguments.push_back("--set=" + each);
  for (const std::string& each : chart.options.set_string) arguments.push_back("--set-string=" + each);

  if (release.kubeconfig.empty()) {
    arguments.emplace_back("--dry-run=client");
  } else {
    // davit judges ownership and fields itself, and says more about them.
    append(arguments, {"--dry-run=server", "--take-ownership", "--disable-openapi-validation",
                       "--kubeconfig=" + helm.add_input({release.kubeconfig, /*is_read_again=*/true})});
  }
  // These would lead it to another cluster, or make it another user.
  for (const char* name :
       {"CONTEXT", "APISERVER", "TOKEN", "ASUSER", "ASGROUPS", "CAFILE", "TLS_SERVER_NAME", "INSECURE_SKIP_TLS_VERIFY"})
    helm.variables[std::string("HELM_KUBE") + name] = "";
  helm.variables["HELM_DEBUG"] = "false";
  append(arguments, {"--namespace=" + release.ns, "--", release.name, path});
  return output_of(std::move(helm), chart.options.reference, [&](const std::string& said) {
    std::string text = chart.mask().masked(plainly(said));
    for (const auto& [input, name] : names) text = replace_all(std::move(text), input, name);
    return text;
  });
}

// A comment before the first document of each gives its template, as in shop/templates/web.yaml.
std::vector<manifest::File> by_template(const std::string& text, const Chart& chart, std::set<std::string>& crd_files) {
  constexpr std::string_view lead = "---\n# Source: ";
  std::vector<manifest::File> files;
  for (std::size_t start = text.find(lead); start != std::string::npos;) {
    const std::size_t name = start + lead.size();
    const std::size_t body = std::min(text.find('\n', name), text.size());
    const std::size_t end = text.find("\n" + std::string(lead), body);
    const std::string source = text.substr(name, body - name);
    // That of a folder can be opened.
    const std::filesystem::path path = std::filesystem::path(chart.path) / source.substr(source.find('/') + 1);
    std::error_code ignored;
    files.push_back({std::filesystem::exists(path, ignored) ? path.lexically_normal().string() : source,
                     text.substr(body, end == std::string::npos ? end : end - body + 1)});
    static const RE2 of_crds("[^/]+(/charts/[^/]+)*/crds/.*");
    if (RE2::FullMatch(source, of_crds)) crd_files.insert(files.back().name);
    start = end == std::string::npos ? end : end + 1;
  }
  return files;
}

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

Json release_as_installed(const Chart& chart, const std::string& path, const Release& release) {
  return parse_json(run_helm({"helm", "install", "--output=json"}, chart, path, release).text).value_or(Json());
}

manifest::Loaded run_template(const Chart& chart, const Release& release) {
  std::vector<std::string> command{"helm", "template", "--include-crds"};
  if (release.is_upgrade) command.emplace_back("--is-upgrade");
  if (!release.kube_version.empty()) command.push_back("--kube-version=" + release.kube_version);
  for (const std::string& each : release.api_versions) command.push_back("--api-versions=" + each);
  Output output = run_helm(std::move(command), chart, chart.path, release);
  std::set<std::string> crd_files;
  manifest::Loaded loaded =
      decrypted_objects_in(by_template(output.text, chart, crd_files), Origin::renderer, chart.timeout);
  kinds::SecretMask mask = chart.mask();
  for (Diagnostic& each : loaded.problems) each.message = mask.masked(each.message);
  throw_if_any(std::move(loaded.problems));
  append(loaded.warnings, std::move(output.warnings));
  mark_crds(loaded.objects, crd_files);
  return loaded;
}

// A chart can put a value into any form. What changes with it has been made from it. Empty if the chart will not have
// other values.
Objects rendered_with_other_secrets(Chart chart, const Release& release) {
  for (ValuesFile& file : chart.values) file.text = file.altered_text;
  try {
    return run_template(chart, release).objects;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

manifest::Loaded render(const Chart& chart, const Release& release) {
  manifest::Loaded loaded = run_template(chart, release);
  if (chart.secret_values.empty()) return loaded;
  const Objects others = rendered_with_other_secrets(chart, release);
  std::map<ObjectId, const Object*> by_id;
  for (const Object& each : others) by_id.emplace(each.id(), &each);
  kinds::SecretMask mask = chart.mask();
  for (std::size_t index = 0; Object & each : loaded.objects) {
    const Object* twin = others.size() == loaded.objects.size() ? &others[index++] : by_id[each.id()];
    each.edit([&](Json& body) {
      const Json made_from =
          kinds::field_tree(body, twin != nullptr ? twin->body() : body,
                            [](const Json& own, const Json& other) { return !other.is_null() && own != other; });
      kinds::mark_secret_fields(body, mask.fields_with_secrets(body));
      kinds::mark_secret_fields(body, made_from);
    });
  }
  return loaded;
}

std::string notes_of(const Chart& chart, const Release& release) {
  try {
    return chart.traits.has_notes
               ? chart.mask().masked(text_at(release_as_installed(chart, chart.path, release), "info.notes"))
               : "";
  } catch (const Error&) {
    return {};
  }
}

Json merged_values(const Chart& chart) {
  if (!chart.options.has_values()) return Json::object();
  // A chart without templates cannot fail to render.
  const TemporaryFolder empty(environment("TMPDIR").empty() ? "/tmp" : environment("TMPDIR"));
  write_private_file(empty.path() / "Chart.yaml", "{apiVersion: v2, name: values, version: 1.0.0}\n");
  const Json values = at(release_as_installed(chart, empty.path(), {"values", "default"}), "config");
  return values.is_object() ? values : Json::object();
}

}  // namespace davit::source
