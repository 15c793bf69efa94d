#include "helmfile/states.hpp"

#include <re2/re2.h>

#include "base/text.hpp"
#include "manifest/reader.hpp"
#include "source/files.hpp"

namespace davit::helmfile {

std::string State::resolve(const std::string& path) const {
  const std::filesystem::path whole = (file.parent_path() / path).lexically_normal();
  const std::string relative = whole.lexically_proximate(std::filesystem::current_path());
  return relative.starts_with("..") ? whole.string() : relative;
}

std::vector<std::string> State::files_at(const std::string& pattern) const {
  return mapped(source::files_matching(file.parent_path(), pattern),
                [&](const std::string& each) { return resolve(each); });
}

std::string run(const Helmfile& helmfile, std::vector<std::string> arguments, const std::filesystem::path& scratch) {
  arguments.insert(arguments.begin(), {"helmfile", "--file=" + helmfile.file, "--environment=" + helmfile.environment,
                                       "--no-color", "--log-level=error", "--debug=false"});
  // The files of a folder would otherwise come in any order.
  if (std::error_code ignored; std::filesystem::is_directory(helmfile.file, ignored))
    arguments.emplace_back("--sequential-helmfiles");
  const auto reword = [&](const std::string& said) {
    return contains(said, "no releases found")
               ? "it has no release in the environment " + helmfile.environment +
                     "\nThe name of a target is its environment. Without targets, that is default."
               : said;
  };
  return source::output_of(
             {.arguments = std::move(arguments), .variables = {{"TMPDIR", scratch}}, .timeout = helmfile.timeout},
             helmfile.file, reword)
      .text;
}

std::vector<State> build(const Helmfile& helmfile, std::vector<std::string> arguments,
                         const std::filesystem::path& scratch) {
  static const RE2 heading(R"((?m)^# +Source: (.+)$)", RE2::Latin1);
  arguments.insert(arguments.begin(), "build");
  const std::string text = run(helmfile, std::move(arguments), scratch);
  manifest::Reading reading = manifest::read_documents(text, helmfile.file);
  std::vector<State> states;
  re2::StringPiece rest = text;
  for (std::string file; states.size() < reading.documents.size() && RE2::FindAndConsume(&rest, heading, &file);)
    states.push_back({std::filesystem::absolute(file), std::move(reading.documents[states.size()].value)});
  // The problems might quote a secret.
  if (!reading.problems.empty() || states.empty() || states.size() != reading.documents.size())
    throw Error("what helmfile makes of this cannot be read", "davit is tested with helmfile 1.5.", {helmfile.file});
  return states;
}

}  // namespace davit::helmfile
