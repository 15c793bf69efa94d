#include "support/stacks.hpp"

namespace davit::test {

std::string StackScenario::app(const std::string& name, const std::string& manifests, const std::string& more) const {
  folder.write(name + ".yaml", manifests);
  return "- {name: " + name + ", files: [" + name + ".yaml]" + more + "}\n";
}

void StackScenario::write_stack(const std::string& apps, const std::string& targets) const {
  folder.write("stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: platform\nnamespace: " + ns + "\n" +
                                 (targets.empty() ? "" : "targets: " + targets + "\n") + "apps:\n" + apps);
}

Ran StackScenario::stack(const std::string& command) const {
  return cluster.davit(command + stack_flag(), "", variables);
}

}  // namespace davit::test
