#include "review/checkout.hpp"

#include <fmt/core.h>

#include "base/bytes.hpp"
#include "base/text.hpp"
#include "source/manifest_sources.hpp"

namespace davit::review {
namespace {

namespace fs = std::filesystem;

bool is_in(const fs::path& path, const fs::path& folder) {
  return (path / "").string().starts_with((folder / "").string());
}

// A link itself may differ between revisions, so only those on the way to it are followed.
fs::path whole_path(const std::string& path) {
  fs::path whole = fs::absolute(path).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  std::error_code ignored;
  return fs::weakly_canonical(whole.parent_path(), ignored) / whole.filename();
}

}  // namespace

Checkout::Checkout(const std::string& path, std::string revision, Duration timeout)
    : revision_(std::move(revision)), timeout_(timeout) {
  std::error_code ignored;
  const fs::path folder = fs::is_directory(path, ignored) ? fs::absolute(path) : whole_path(path).parent_path();
  top_ = trim(git(folder, {"rev-parse", "--show-toplevel"}));
  try {
    commit_ = trim(git(top_, {"rev-parse", "--verify", "--end-of-options", revision_ + "^{commit}"}));
  } catch (const source::ProgramFailed&) {
    throw Error(fmt::format("--base: this repository has no revision \"{}\"", revision_),
                "Check its name, or get it with git fetch. A pipeline's clone often has only one commit.");
  }
  write_files(top_, commit_);
}

std::string Checkout::git(const fs::path& folder, std::vector<std::string> arguments, const std::string& index) const {
  process::Program program{.arguments = {"git", "-C", folder}, .timeout = timeout_};
  // With these, git would write into the repository, run its hooks, or leave files out.
  for (const char* setting :
       {"core.splitIndex=false", "core.fsmonitor=false", "core.hooksPath=/dev/null", "core.sparseCheckout=false"})
    append(program.arguments, {"-c", setting});
  append(program.arguments, std::move(arguments));
  if (!index.empty()) program.variables["GIT_INDEX_FILE"] = index;
  return source::output_of(std::move(program), "--base").text;
}

// Unlike `git archive`, this heeds no export-ignore, and decrypts what the repository's filters do.
void Checkout::write_files(const fs::path& repository, const std::string& commit) const {
  const std::string index = folder_.path() / random_hex(8);
  fs::create_directories(copy_of(repository));
  static_cast<void>(git(repository, {"read-tree", commit}, index));
  static_cast<void>(git(
      repository, {"checkout-index", "--all", "--force", "--prefix=" + (copy_of(repository) / "").string()}, index));
  // Each line is "MODE COMMIT STAGE\tPATH".
  for (const std::string& line : split(git(repository, {"ls-files", "--stage", "-z"}, index), '\0')) {
    const fs::path submodule = repository / line.substr(line.find('\t') + 1);
    if (std::error_code ignored; line.starts_with("160000 ") && fs::exists(submodule / ".git", ignored))
      write_files(submodule, split(line, ' ').at(1));
  }
}

std::string Checkout::path_of(const std::string& path) const {
  if (source::is_remote(path)) return path;
  fs::path whole = fs::absolute(path).lexically_normal();
  whole =
      is_in(whole, copy_of("/")) ? ("/" / whole.lexically_relative(copy_of("/"))).lexically_normal() : whole_path(path);
  return is_in(whole, top_) ? copy_of(whole) : whole;
}

bool Checkout::lacks(const std::string& path) const {
  std::error_code ignored;
  return is_in(path_of(path), copy_of(top_)) && !fs::exists(path_of(path), ignored);
}

source::Inputs Checkout::inputs_of(source::Inputs inputs, bool skips_missing) const {
  const auto is_skipped = [&](const std::string& path) { return skips_missing && lacks(path); };
  for (const source::ManifestSource& source : source::manifest_sources()) {
    if (!source.has_paths()) continue;
    std::erase_if(inputs.*source.arguments, is_skipped);
    for (std::string& each : inputs.*source.arguments) each = path_of(each);
  }
  source::ChartOptions& chart = inputs.chart;
  std::erase_if(chart.values, [&](const source::Text& each) { return !each.text && is_skipped(each.name); });
  for (source::Text& each : chart.values) each.name = each.text ? each.name : path_of(each.name);
  for (source::Patch& each : inputs.patches) each.name = each.text ? each.name : path_of(each.name);
  for (const std::string& pair :
       chart.set_file.empty() ? chart.set_file : split(join(std::exchange(chart.set_file, {}), ","), ',')) {
    const std::size_t start = pair.find('=') + 1;
    if (!is_skipped(pair.substr(start))) chart.set_file.push_back(pair.substr(0, start) + path_of(pair.substr(start)));
  }
  if (std::error_code ignored;
      chart.repository.empty() && (fs::exists(chart.reference, ignored) || is_in(chart.reference, copy_of("/"))))
    chart.reference = is_skipped(chart.reference) ? "" : path_of(chart.reference);
  return inputs;
}

Diagnostics Checkout::reworded(Diagnostics problems) const {
  for (Diagnostic& each : problems) {
    for (std::string* text : {&each.message, &each.where.file, &each.hint})
      *text = replace_all(std::move(*text), (copy_of(top_) / "").string(), revision_ + ":");
  }
  return problems;
}

}  // namespace davit::review
