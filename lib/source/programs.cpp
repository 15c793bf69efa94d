#include "source/programs.hpp"

#include <set>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::source {
namespace {

std::string how_to_get(const std::string& program) {
  if (program == "helm") return "helm is not installed; get it from https://helm.sh";
  if (program == "helmfile") return "helmfile is not installed; get it from https://helmfile.readthedocs.io";
  if (program == "sops") return "this is encrypted, and sops is not installed; get it from https://getsops.io";
  if (!is_among(program, {"kustomize", "kubectl"})) return "there is no such program";
  return "neither kustomize nor kubectl is installed; get one from https://kubectl.docs.kubernetes.io/installation";
}

std::vector<std::string> lines_in(const std::string& text) {
  constexpr std::size_t most_lines = 60;
  std::vector<std::string> lines = split(text, '\n');
  std::erase_if(lines, [](const std::string& line) { return trim(line).empty(); });
  if (lines.size() > most_lines) lines.erase(lines.begin(), lines.end() - most_lines);
  return lines;
}

Diagnostic refusal(const std::string& program, std::vector<std::string> lines, const std::string& subject) {
  if (lines.empty()) return {program + " failed, and did not say why", {subject}};
  constexpr std::string_view lead = "error: ";
  auto chief = std::ranges::find_if(lines, [&](const std::string& line) { return lower(line).starts_with(lead); });
  const std::string message = chief == lines.end() ? lines.front() : chief->substr(lead.size());
  lines.erase(chief == lines.end() ? lines.begin() : chief);
  return {program + ": " + message, {subject}, join(lines, "\n")};
}

}  // namespace

Output output_of(process::Program program, const std::string& subject,
                 const std::function<std::string(std::string)>& reword) {
  const std::string name = program.description = program.arguments.front();
  program.timeout_hint = "--render-timeout gives it longer.";
  process::Ended ended;
  try {
    ended = process::run(program);
  } catch (const process::NotInstalled&) {
    throw process::NotInstalled(how_to_get(name), "", {subject});
  } catch (const Error& error) {
    const std::string& hint = error.problems().front().hint;
    throw Error(error.what(), reword ? reword(hint) : hint, {subject});
  }
  const std::vector<std::string> lines = lines_in(reword ? reword(std::move(ended.errors)) : ended.errors);
  if (!ended.succeeded) throw ProgramFailed(Diagnostics{refusal(name, lines, subject)});
  Output output{std::move(ended.output)};
  for (const std::string& line : std::set(lines.begin(), lines.end()))
    output.warnings.push_back({fmt::format("{} says: {}", name, line), {subject}});
  return output;
}

}  // namespace davit::source
