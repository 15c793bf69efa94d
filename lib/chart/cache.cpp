#include "chart/cache.hpp"

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "object/id.hpp"
#include "source/files.hpp"

namespace davit::chart {
namespace {

namespace fs = std::filesystem;
using source::ChartOptions;
using source::output_of;
using source::ProgramFailed;

fs::path cache_folder() {
  const std::string given = environment("XDG_CACHE_HOME");
  fs::path folder = fs::path(given.empty() ? environment("HOME") + "/.cache" : given) / "davit/charts";
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw Error("cannot keep charts here: " + error.message(), "Set XDG_CACHE_HOME to a folder that you may write.",
                {folder.string()});
  return folder;
}

bool is_pinned(const ChartOptions& options) {
  static const RE2 exact(R"(v?\d+\.\d+\.\d+([-+][\w.+-]+)?)");
  static const RE2 in_reference(R"(oci://.*(@sha256:\w+|:v?\d+\.\d+\.\d+([-_][\w.-]+)?))");
  return RE2::FullMatch(options.version, exact) || RE2::FullMatch(options.reference, in_reference);
}

// The address of each repository that Helm knows, by its name.
std::map<std::string, std::string> known_repositories(const ChartOptions& options, Duration timeout) {
  Json listed;
  try {
    const process::Program helm{.arguments = {"helm", "repo", "list", "--output=json"}, .timeout = timeout};
    listed = parse_json(output_of(helm, options.reference).text).value_or(Json());
  } catch (const ProgramFailed&) {
    return {};  // Helm 3 fails if there is none.
  }
  std::map<std::string, std::string> known;
  for (const Json& each : list_at(listed, "")) known[text_at(each, "name")] = text_at(each, "url");
  return known;
}

// In NAME/CHART, the name stands for whichever address it was last given.
std::string repository_of(const ChartOptions& options, Duration timeout) {
  if (!options.repository.empty() || contains(options.reference, "://")) return options.repository;
  for (const auto& [name, address] : known_repositories(options, timeout)) {
    if (options.reference.starts_with(name + "/")) return address;
  }
  throw Error("there is no such folder or file, and it names no repository that Helm knows",
              "For a chart in a repository, add --repo URL.", {options.reference});
}

void pull(const ChartOptions& options, const fs::path& folder, Duration timeout) {
  process::Program helm{.arguments = {"helm", "pull", "--destination=" + folder.string()}, .timeout = timeout};
  if (!options.repository.empty()) helm.arguments.push_back("--repo=" + options.repository);
  if (!options.version.empty()) helm.arguments.push_back("--version=" + options.version);
  if (options.plain_http) helm.arguments.emplace_back("--plain-http");
  append(helm.arguments, {"--", options.reference});
  try {
    output_of(std::move(helm), options.reference);
  } catch (const ProgramFailed& error) {
    // Helm uses a repository's login only for a chart that is named after the repository.
    if (!options.repository.empty()) {
      for (const auto& [name, address] : known_repositories(options, timeout)) {
        if (fs::path(address) / "" != fs::path(options.repository) / "") continue;
        output_of({.arguments = {"helm", "repo", "update", "--", name}, .timeout = timeout}, options.reference);
        return pull({.reference = name + "/" + options.reference, .version = options.version}, folder, timeout);
      }
    }
    // As for container tools, a registry on this machine needs no TLS.
    static const RE2 loopback(R"(oci://(localhost|127\.0\.0\.1|\[::1\])[:/].*)");
    if (options.plain_http || !RE2::FullMatch(options.reference, loopback) || !contains(error.what(), "HTTP response"))
      throw;
    ChartOptions plain = options;
    plain.plain_http = true;
    pull(plain, folder, timeout);
  }
}

std::string path_of_dependency(const Json& dependency, const fs::path& parent, const ChartOptions& of_parent,
                               Duration timeout) {
  const std::string& name = text_at(dependency, "name");
  std::string repository = text_at(dependency, "repository");
  ChartOptions options{.version = text_at(dependency, "version"), .plain_http = of_parent.plain_http};
  if (std::string rest; RE2::FullMatch(repository, "file://(.*)", &rest)) {
    options.reference = fs::absolute(parent / rest).lexically_normal();
    if (fs::weakly_canonical(parent / "") == fs::weakly_canonical(fs::path(options.reference) / ""))
      throw Error("the chart is its own dependency", "", {parent});
  } else if (RE2::FullMatch(repository, "(?:@|alias:)(.*)", &rest) ||
             RE2::FullMatch(repository, "(oci://.*?)/?", &rest)) {
    options.reference = rest + "/" + name;
  } else {
    options.reference = name;
    options.repository = repository;
  }
  return path_of_chart(options, timeout);
}

// The versions are those of Chart.lock, if there is one.
std::string with_dependencies(const fs::path& folder, const ChartOptions& options, Duration timeout) {
  std::error_code error;
  if (!fs::exists(folder / "Chart.yaml", error)) {
    const bool is_kustomization = fs::exists(folder / "kustomization.yaml", error);
    throw Error("this folder is no chart: it has no Chart.yaml",
                is_kustomization ? "Pass a kustomization with -k." : "Pass plain manifests with -f.", {folder});
  }
  std::string present;
  for (const fs::directory_entry& each : fs::directory_iterator(folder / "charts", error))
    present += "/" + each.path().filename().string() + "/";
  const Json listed = manifest::read_value(
      source::read_file(folder / (fs::exists(folder / "Chart.lock", error) ? "Chart.lock" : "Chart.yaml")));
  std::map<std::string, fs::path> parts;  // By their place in the copy.
  for (const Json& each : list_at(listed, "dependencies")) {
    const std::string& name = text_at(each, "name");
    if (!is_path_segment(name) || text_at(each, "repository").empty() ||
        RE2::PartialMatch(present, "/" + RE2::QuoteMeta(name) + R"((-v?\d[^/]*)?/)"))
      continue;
    const fs::path path = path_of_dependency(each, folder, options, timeout);
    parts["charts/" + name + (fs::is_directory(path, error) ? "" : "-" + text_at(each, "version") + ".tgz")] = path;
  }
  if (parts.empty()) return folder;
  parts[""] = folder;
  std::map<fs::path, std::string> files;
  std::string digest;
  for (const auto& [place, path] : parts) {
    if (!fs::is_directory(path, error)) files[place] = source::read_file(path);
    for (const fs::path& file : fs::is_directory(path, error) ? source::files_in(path, true) : std::vector<fs::path>())
      files[place / file.lexically_relative(path)] = source::read_file(file);
  }
  for (const auto& [name, bytes] : files) digest = sha256_hex(digest.append(name.string()).append(sha256_hex(bytes)));
  const fs::path kept = cache_folder() / digest;
  if (fs::exists(kept, error)) return kept;
  const source::TemporaryFolder copy(kept.parent_path());
  for (const auto& [name, bytes] : files) {
    fs::create_directories((copy.path() / name).parent_path(), error);
    source::write_private_file(copy.path() / name, bytes);
  }
  // Another run may have made the same copy meanwhile.
  fs::rename(copy.path(), kept, error);
  return kept;
}

}  // namespace

std::string path_of_chart(const ChartOptions& options, Duration timeout) {
  std::error_code error;
  if (options.repository.empty() && fs::exists(options.reference, error))
    return fs::is_directory(options.reference, error) ? with_dependencies(options.reference, options, timeout)
                                                      : options.reference;
  if (options.repository.empty() && (options.reference.starts_with('.') || options.reference.starts_with('/'))) {
    throw Error("there is no such folder or file", "", {options.reference});
  }
  const fs::path folder = cache_folder();
  const std::string key = sha256_hex(join({repository_of(options, timeout), options.reference, options.version}, "\n"));
  fs::path kept = folder / (key + ".tgz");
  if (is_pinned(options) && fs::exists(kept, error)) return kept;

  const source::TemporaryFolder download(folder);
  pull(options, download.path(), timeout);
  const std::vector<fs::path> files = source::files_in(download.path());
  if (files.empty()) throw Error("helm pull gave no chart", "", {options.reference});
  if (!is_pinned(options)) kept = folder / (sha256_hex(source::read_file(files.front())) + ".tgz");
  fs::rename(files.front(), kept, error);
  if (error) throw Error("cannot write it: " + error.message(), "", {kept.string()});
  return kept;
}

}  // namespace davit::chart
