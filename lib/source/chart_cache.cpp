#include "source/chart_cache.hpp"

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "source/files.hpp"

namespace davit::source {
namespace {

std::filesystem::path cache_folder() {
  const std::string given = environment("XDG_CACHE_HOME");
  std::filesystem::path folder =
      std::filesystem::path(given.empty() ? environment("HOME") + "/.cache" : given) / "davit/charts";
  std::error_code error;
  std::filesystem::create_directories(folder, error);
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

// In NAME/CHART, the name stands for whichever address it was last given.
std::string repository_of(const ChartOptions& options, Duration timeout) {
  if (!options.repository.empty() || contains(options.reference, "://")) return options.repository;
  std::string listed;
  try {
    listed =
        output_of({.arguments = {"helm", "repo", "list", "--output=json"}, .timeout = timeout}, options.reference).text;
  } catch (const ProgramFailed&) {
    listed.clear();  // Helm 3 fails if there is none.
  }
  const Json repositories = parse_json(listed).value_or(Json());
  for (const Json& each : list_at(repositories, "")) {
    if (options.reference.starts_with(text_at(each, "name") + "/")) return text_at(each, "url");
  }
  throw Error("there is no such folder or file, and it names no repository that Helm knows",
              "For a chart in a repository, add --repo URL.", {options.reference});
}

void pull(const ChartOptions& options, const std::filesystem::path& folder, Duration timeout) {
  process::Program helm{.arguments = {"helm", "pull", "--destination=" + folder.string()}, .timeout = timeout};
  if (!options.repository.empty()) helm.arguments.push_back("--repo=" + options.repository);
  if (!options.version.empty()) helm.arguments.push_back("--version=" + options.version);
  if (options.plain_http) helm.arguments.emplace_back("--plain-http");
  append(helm.arguments, {"--", options.reference});
  try {
    output_of(std::move(helm), options.reference);
  } catch (const ProgramFailed& error) {
    // As for container tools, a registry on this machine needs no TLS.
    static const RE2 loopback(R"(oci://(localhost|127\.0\.0\.1|\[::1\])[:/].*)");
    if (options.plain_http || !RE2::FullMatch(options.reference, loopback) || !contains(error.what(), "HTTP response"))
      throw;
    ChartOptions plain = options;
    plain.plain_http = true;
    pull(plain, folder, timeout);
  }
}

}  // namespace

std::string path_of_chart(const ChartOptions& options, Duration timeout) {
  std::error_code error;
  if (options.repository.empty() && std::filesystem::exists(options.reference, error)) return options.reference;
  if (options.repository.empty() && (options.reference.starts_with('.') || options.reference.starts_with('/'))) {
    throw Error("there is no such folder or file", "", {options.reference});
  }
  const std::filesystem::path folder = cache_folder();
  const std::string key = sha256_hex(join({repository_of(options, timeout), options.reference, options.version}, "\n"));
  std::filesystem::path kept = folder / (key + ".tgz");
  if (is_pinned(options) && std::filesystem::exists(kept, error)) return kept;

  const TemporaryFolder download(folder);
  pull(options, download.path(), timeout);
  const std::vector<std::filesystem::path> files = files_in(download.path());
  if (files.empty()) throw Error("helm pull gave no chart", "", {options.reference});
  if (!is_pinned(options)) kept = folder / (sha256_hex(read_file(files.front())) + ".tgz");
  std::filesystem::rename(files.front(), kept, error);
  if (error) throw Error("cannot write it: " + error.message(), "", {kept.string()});
  return kept;
}

}  // namespace davit::source
