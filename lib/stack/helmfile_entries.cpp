#include "stack/helmfile_entries.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "helmfile/releases.hpp"
#include "plan/foreign_objects.hpp"

namespace davit::stack {
namespace {

Entry entry_of_release(const helmfile::Release& release, const Entry& usual) {
  Entry entry = usual;
  entry.app = {release.name.ns.empty() ? usual.app.ns : release.name.ns, release.name.name};
  // helmfile does not wait unless it is told to.
  entry.keys.emplace("wait", false);
  entry.keys.update(release.options);
  entry.where = {release.file};
  entry.inputs = release.inputs;
  append(entry.inputs.patches, usual.inputs.patches);
  for_each_member(release.labels, "", [&](const std::string& key, const Json& value) { entry.labels[key] = value; });
  std::erase(entry.needs, entry.app.name);
  entry.origin = Entry::Origin::helmfile;
  entry.state = !release.is_enabled ? Entry::State::disabled
                                    : (release.is_installed ? Entry::State::installed : Entry::State::uninstalled);
  entry.context = release.context;
  entry.refusals = release.refusals;
  return entry;
}

bool is_installed(const Entry& entry) { return entry.state == Entry::State::installed; }

std::string name_in_needs(const Entry& entry) { return entry.app.ns.empty() ? entry.app.name : entry.app.str(); }

void check_entries(const Entries& entries) {
  Diagnostics problems;
  std::set<std::string> names;
  for (const Entry& each : entries | std::views::filter(is_installed)) names.insert(each.app.name);
  std::set<std::string> seen;
  for (const Entry& each : entries | std::views::filter(is_installed)) {
    const auto add = [&](const std::string& message, const std::string& hint = "") {
      problems.push_back({fmt::format("{} {}", each.app.name, message), each.where, hint});
    };
    if (!seen.insert(each.app.str()).second) add("is there twice, as an app or a release");
    if (each.app.name.starts_with(plan::stack_prefix) || !is_dns_subdomain(each.app.name))
      add("cannot be the name of an app");
    if (!each.app.ns.empty() && !is_dns_label(each.app.ns))
      add(fmt::format("has the namespace \"{}\", which cannot be one", each.app.ns));
    for (const std::string& need : each.needs) {
      if (names.contains(split(need, '/').back())) continue;
      add("needs " + need + ", and there is no such app or release", did_you_mean(need, {names.begin(), names.end()}));
    }
  }
  throw_if_any(std::move(problems));
}

}  // namespace

Entries with_releases(Entries entries, const std::string& helmfile, const Entry& usual) {
  const std::vector<helmfile::Release> releases =
      helmfile::releases_of({helmfile, usual.target.empty() ? "default" : usual.target, usual.inputs.timeout});
  Entries own = mapped(releases, [&](const helmfile::Release& each) { return entry_of_release(each, usual); });
  std::vector<std::string> earlier;  // The releases of the last file that had any.
  std::vector<std::string> of_file;
  for (std::size_t index = 0; index < releases.size(); ++index) {
    if (index > 0 && releases[index].turn != releases[index - 1].turn && !of_file.empty())
      earlier = std::exchange(of_file, {});
    if (!is_installed(own[index])) continue;
    for (const std::size_t need : releases[index].needs) {
      if (is_installed(own[need])) own[index].needs.push_back(name_in_needs(own[need]));
    }
    own[index].after = earlier;
    of_file.push_back(name_in_needs(own[index]));
  }
  append(entries, std::move(own));
  check_entries(entries);
  return entries;
}

}  // namespace davit::stack
