#include "source/files.hpp"

#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <glob.h>
#include <set>
#include <sys/stat.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "http/transport.hpp"
#include "http/url.hpp"

namespace davit::source {
namespace {

namespace fs = std::filesystem;

Error too_large(const std::string& name) {
  return Error(fmt::format("the input is larger than {} MiB", manifest::max_input_bytes >> 20U), "", {name});
}

Error unreadable(const std::string& name, const std::error_code& code) {
  return Error("cannot read it: " + code.message(), "", {name});
}

std::string read_stream(std::FILE* stream, const std::string& name) {
  std::string bytes;
  std::string block(std::size_t{64} * 1024, '\0');
  while (std::feof(stream) == 0) {
    bytes.append(block, 0, std::fread(block.data(), 1, block.size(), stream));
    if (std::ferror(stream) != 0) throw unreadable(name, {errno, std::generic_category()});
    if (bytes.size() > manifest::max_input_bytes) throw too_large(name);
  }
  return bytes;
}

// It has a transport of its own, and so none of the cluster's credentials or trust.
manifest::File download(std::string address) {
  constexpr int most_redirects = 10;
  http::Transport transport;
  std::string name;
  for (int redirects = 0; redirects <= most_redirects; ++redirects) {
    const auto url = http::parse_url(address);
    if (!url) throw Error("not a valid https URL", "", {name.empty() ? address : name});
    const std::string origin =
        url->scheme + "://" + url->host + (is_among(url->port, {"443", "80"}) ? "" : ":" + url->port);
    // A password or a query may be secret, so messages name the URL without them.
    if (name.empty()) name = origin + url->path;
    if (url->scheme != "https") {
      throw Error("manifests are not read over plain http", "Use https, or download the file first.", {name});
    }

    const auto route = std::make_shared<http::Route>(
        http::Route{.proxy = http::proxy_for(*url, http::ProxySettings::from_environment())});
    std::optional<http::Response> reply;
    transport.send({.url = address, .route = route, .max_size = manifest::max_input_bytes},
                   [&](http::Response response) { reply = std::move(response); });
    transport.run_until([&] { return reply.has_value(); });
    http::Response response = std::move(reply).value_or(http::Response{});
    if (response.failure != http::Failure::none) throw Error("cannot download it: " + response.error, "", {name});
    if (response.status == 200) return {name, std::move(response.body)};
    address = response.redirect;
    if (response.status / 100 != 3 || address.empty()) {
      throw Error(fmt::format("cannot download it: HTTP status {}", response.status), "", {name});
    }
  }
  throw Error("cannot download it: too many redirects", "", {name});
}

void find_files(const fs::path& folder, bool with_hidden, std::set<fs::path>& visited, std::vector<fs::path>& found) {
  std::error_code error;
  if (!visited.insert(fs::canonical(folder, error)).second) return;
  std::set<fs::path> entries;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const std::string name = entry->path().filename().string();
    if (!name.starts_with('.') || (with_hidden && name != ".git")) entries.insert(entry->path());
  }
  if (error) throw unreadable(folder.string(), error);
  for (const fs::path& entry : entries) {
    if (fs::is_directory(entry, error)) {
      find_files(entry, with_hidden, visited, found);
    } else {
      found.push_back(entry);
    }
  }
}

std::vector<manifest::File> files_of_input(const std::string& input) {
  if (input == "-") return {{"(stdin)", read_stream(stdin, "(stdin)")}};
  if (input.starts_with("oci://"))
    throw Error("this is not a file or an https URL", "Pass a Helm chart with --chart instead of -f.", {input});
  if (contains(input, "://")) return {download(input)};
  std::error_code ignored;
  if (!fs::is_directory(input, ignored)) return {{input, read_file(input)}};

  std::vector<fs::path> paths = files_in(input);
  std::erase_if(paths, [](const fs::path& each) {
    return !is_among(lower(each.extension().string()), {".yaml", ".yml", ".json"});
  });
  if (paths.empty()) throw Error("this folder holds no .yaml, .yml or .json file", "", {input});
  std::vector<manifest::File> files;
  std::size_t total = 0;
  for (const fs::path& path : paths) {
    total += files.emplace_back(manifest::File{path.string(), read_file(path)}).bytes.size();
    if (total > manifest::max_input_bytes) throw too_large(input);
  }
  return files;
}

}  // namespace

std::string read_file(const fs::path& path) {
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"), close);
  if (!file) throw unreadable(path.string(), {errno, std::generic_category()});
  return read_stream(file.get(), path.string());
}

std::vector<fs::path> files_in(const fs::path& folder, bool with_hidden) {
  std::set<fs::path> visited;
  std::vector<fs::path> paths;
  find_files(folder, with_hidden, visited, paths);
  return paths;
}

TemporaryFolder::TemporaryFolder(const fs::path& parent) {
  std::string pattern = (parent / "davit-XXXXXX").string();
  if (mkdtemp(pattern.data()) == nullptr) {
    throw Error("cannot make a folder here: " + std::generic_category().message(errno), "", {parent.string()});
  }
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

void write_private_file(const std::string& path, std::string_view content) {
  constexpr mode_t mode = S_IRUSR | S_IWUSR;
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, mode);
  struct stat status{};
  bool sound = file >= 0 && fstat(file, &status) == 0 && (!S_ISREG(status.st_mode) || fchmod(file, mode) == 0);
  while (sound && !content.empty()) {
    const ssize_t count = write(file, content.data(), content.size());
    sound = count > 0;
    if (sound) content.remove_prefix(static_cast<std::size_t>(count));
  }
  const std::error_code cause(errno, std::generic_category());
  if (file >= 0 && close(file) != 0) sound = false;
  if (!sound) throw Error("cannot write it: " + cause.message(), "", {path});
}

void replace_private_file(const std::string& path, std::string_view content) {
  std::error_code error;
  const fs::path target = fs::weakly_canonical(path, error);
  if (path.starts_with("/dev/") || error || (fs::exists(target, error) && !fs::is_regular_file(target, error))) {
    write_private_file(path, content);
    return;
  }
  const fs::path draft = target.parent_path() / (".davit-" + random_hex(8));
  try {
    write_private_file(draft, content);
    fs::rename(draft, target, error);
    if (error) throw Error("cannot write it: " + error.message());
  } catch (const Error& failure) {
    fs::remove(draft, error);
    throw Error(failure.what(), "", {path});
  }
}

std::vector<manifest::File> read_inputs(const std::vector<std::string>& inputs, Diagnostics& problems) {
  std::vector<manifest::File> files;
  std::size_t total = 0;
  for (const std::string& input : inputs) {
    try {
      for (manifest::File& file : files_of_input(input)) total += files.emplace_back(std::move(file)).bytes.size();
    } catch (const Error& error) {
      problems.push_back(error.problems().front());
    }
    if (total > manifest::max_input_bytes) throw too_large(input);
  }
  return files;
}

manifest::File read_input(const std::string& input) {
  if (std::error_code ignored; std::filesystem::is_directory(input, ignored))
    throw Error("this is a folder, and a file is needed", "", {input});
  Diagnostics problems;
  std::vector<manifest::File> files = read_inputs({input}, problems);
  throw_if_any(std::move(problems));
  return std::move(files.front());
}

std::vector<std::string> files_matching(const std::filesystem::path& folder, const std::string& pattern) {
  std::string start = folder.string();
  for (const std::string_view escape : {R"(\\)", R"(\*)", R"(\?)", R"(\[)"})
    start = replace_all(std::move(start), escape.substr(1), escape);
  glob_t found{};
  const auto is_fatal = [](const char* /*path*/, int error) { return error == ENOENT || error == ENOTDIR ? 0 : 1; };
  // NOLINTNEXTLINE(concurrency-mt-unsafe): it is unsafe only for a pattern with ~, which is not asked for.
  const int result = glob((std::filesystem::path(start) / pattern).c_str(), 0, is_fatal, &found);
  const std::vector<std::string> files(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (result != 0 && result != GLOB_NOMATCH) throw Error("a folder on its way cannot be read", "", {pattern});
  return files;
}

}  // namespace davit::source
