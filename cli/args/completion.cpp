#include "args/completion.hpp"

#include "args/help.hpp"
#include "base/environment.hpp"
#include "base/text.hpp"
#include "kinds/builtin.hpp"
#include "kube/requests.hpp"
#include "manifest/reader.hpp"
#include "source/files.hpp"
#include "stack/file.hpp"
#include "status/list_apps.hpp"

namespace davit::cli {
namespace {

// As much of a command line as has been typed.
class Typed {
 public:
  Typed(const Command& root, const std::vector<std::string>& words) : command(&root), root_(root) {
    for (const std::string& word : words) take(word);
  }

  const Command* command;
  const Flag* awaiting = nullptr;  // Its value comes next.

  [[nodiscard]] const Flag* flag_named(std::string_view name) const {
    for (const Command* owner : {command, &root_}) {
      for (const Flag& flag : owner->flags) {
        if (name.starts_with('-') && is_among(name, split(flag.names, ','))) return &flag;
      }
    }
    return nullptr;
  }

  [[nodiscard]] std::string value_of(const std::string& name) const {
    const auto found = values_.find(name);
    if (found != values_.end()) return found->second;
    const Flag* flag = flag_named(name);
    return flag == nullptr || flag->variable.empty() ? "" : environment(flag->variable);
  }

 private:
  void take(const std::string& word) {
    if (awaiting != nullptr) {
      values_[long_name(*std::exchange(awaiting, nullptr))] = word;
      return;
    }
    const std::size_t equals = word.find('=');
    if (const Flag* flag = flag_named(word.substr(0, equals)); flag != nullptr && !flag->value_name.empty()) {
      if (equals == std::string::npos) awaiting = flag;
      if (equals != std::string::npos) values_[long_name(*flag)] = word.substr(equals + 1);
    }
    const auto chosen =
        std::ranges::find_if(command->subcommands, [&](const Command& each) { return each.is_called(word); });
    if (chosen != command->subcommands.end()) command = &*chosen;
  }

  const Command& root_;
  std::map<std::string, std::string> values_;
};

std::vector<std::string> from_cluster(const Typed& typed, const kube::ConfigOptions& options, bool apps) {
  kube::Client client(std::make_shared<kube::Cluster>(kube::load_config(options)));
  // Nobody waits longer for a completion.
  client.loop().after(std::chrono::seconds(3), [] { throw Error("too slow"); });
  const auto name_of = [](const Object& each) { return each.id().name; };
  if (!apps) return mapped(kube::list_now(client, {kinds::resource_of(kinds::name_space)}).objects, name_of);
  std::string ns = client.config().ns;
  for (const char* flag : {"--namespace", "--app-namespace"}) {
    if (!typed.value_of(flag).empty()) ns = typed.value_of(flag);
  }
  Diagnostics ignored;
  return mapped(status::list_apps(client, ns, ignored), [](const status::AppSummary& app) { return app.name.name; });
}

// It runs no program, so the releases of a helmfile are not among them.
std::vector<std::string> from_stack(const std::string& flag, const std::string& file) {
  const std::string bytes = source::read_file(file);
  std::vector<std::string> words;
  stack::GivenVariables given;
  for_each_member(manifest::read_value(bytes), "variables", [&](const std::string& name, const Json& value) {
    if (flag == "--var") words.push_back(name + "=");
    // The line need not have its variables yet.
    if (value.is_null()) given.pairs.push_back(name + "=1");
  });
  if (flag == "--var") return words;
  for (const stack::Target& target : stack::read_stack(bytes, file, given).targets) {
    if (flag == "--target" && !target.name.empty()) words.push_back(target.name);
    if (flag == "--target" || target.entries.wait_for(Duration()) != std::future_status::ready) continue;
    for (const stack::Entry& entry : target.entries.get()) {
      if (flag == "--app") words.push_back(entry.app.name);
      for (const auto& [key, value] : text_map_at(flag == "--selector" ? entry.labels : Json(), ""))
        words.push_back(join({key, value}, "="));
    }
  }
  return words;
}

std::vector<std::string> values_for(const Flag& flag, const Typed& typed) {
  const std::string name = long_name(flag);
  const kube::ConfigOptions options{.kubeconfig = typed.value_of("--kubeconfig"),
                                    .context = typed.value_of("--context"),
                                    .as_user = typed.value_of("--as")};
  if (name == "--color") return {"auto", "always", "never"};
  if (flag.value_name.empty()) return {"true", "false"};
  try {
    if (const std::string file = typed.value_of("--stack");
        !file.empty() && is_among(name, {"--app", "--target", "--selector", "--var"}))
      return from_stack(name, file);
    if (name == "--context") return kube::context_names(options);
    if (flag.value_name == "NS" || is_among(name, {"--app", "--prev-app"})) {
      return from_cluster(typed, options, flag.value_name != "NS");
    }
  } catch (const Error&) {
    return {};
  }
  return flag.choices;
}

std::vector<std::string> names_for(const Typed& typed, const Command& root, const std::string& start) {
  std::vector<std::string> usual;
  std::vector<std::string> rarely;
  for (const Command& each : typed.command->subcommands) {
    if (each.instead.empty() && each.name.starts_with(start)) (each.rare ? rarely : usual).push_back(each.name);
  }
  for (const Command* owner : {typed.command, &root}) {
    for (const Flag& flag : owner->flags) {
      if (!flag.names.starts_with('-')) usual.insert(usual.end(), flag.choices.begin(), flag.choices.end());
      if (start.starts_with('-') && long_name(flag).starts_with(start)) {
        (flag.rare ? rarely : usual).push_back(long_name(flag));
      }
    }
  }
  return usual.empty() ? rarely : usual;
}

}  // namespace

std::vector<std::string> candidates_for(const Command& root, std::vector<std::string> words) {
  // bash makes a word of its own of the = in --flag=value.
  if (words.empty() || words.back() == "=") words.emplace_back();
  std::erase(words, "=");
  std::string start = words.back();
  words.pop_back();
  const Typed typed(root, words);
  const Flag* flag = typed.awaiting;
  std::string lead;
  if (const std::size_t equals = start.find('='); flag == nullptr && equals != std::string::npos) {
    flag = typed.flag_named(start.substr(0, equals));
    lead = start.substr(0, equals + 1);
    start.erase(0, equals + 1);
  }
  if (flag != nullptr && is_among(flag->value_name, {"PATH", "FILE", "DIR"})) return {":files"};
  std::set<std::string> found;
  for (const std::string& each : flag != nullptr ? values_for(*flag, typed) : names_for(typed, root, start)) {
    if (each.starts_with(start)) found.insert(printable(lead + replace_all(each, "\n", " ")));
  }
  return {found.begin(), found.end()};
}

}  // namespace davit::cli
