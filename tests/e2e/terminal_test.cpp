// The prompt, the live view and completion, through a pseudo-terminal.
#include <csignal>
#include <filesystem>

#include "base/environment.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

const std::string erase_sequence = "\r\x1b[J";

// The lines of the last whole frame of the live view.
Words last_frame(const std::string& shown) {
  const std::size_t end = shown.rfind(erase_sequence);
  const std::size_t start =
      end == std::string::npos || end == 0 ? std::string::npos : shown.rfind(erase_sequence, end - 1);
  if (start == std::string::npos) return {};
  const std::string frame = shown.substr(start + erase_sequence.size(), end - start - erase_sequence.size());
  return split(replace_all(frame.substr(0, frame.find('\x1b')), "\r", ""), '\n');
}

std::size_t widest(const Words& lines) {
  return lines.empty() ? 0 : std::ranges::max(lines, {}, &std::string::size).size();
}

// It waits until the annotation is taken off.
std::string slow_service(const std::string& name) {
  return service(name + ", annotations: {stand-in/ignore: ''}", "type: LoadBalancer");
}

Variables shell_variables(const Scenario& scenario) {
  return {{"KUBECONFIG", scenario.cluster.path("kubeconfig")},
          {"HOME", scenario.folder.path()},
          {"PS1", "ready> "},
          {"PATH", std::filesystem::path(davit_program()).parent_path().string() + ":" + environment("PATH")}};
}

// What is typed, and what a shell must make of it.
std::map<std::string, std::string> completions(const std::string& ns) {
  return {{"davit rollb", "rollback"},
          {"davit deploy --take-o", "--take-over"},
          {"davit list --context thr", "throwaway"},
          {"davit list -n kube-sy", "kube-system"},
          {"davit inspect -n " + ns + " -a storef", "storefront"},
          {"davit graph --output=merm", "mermaid"},
          {"davit deploy -f examples/shop/cr", "crd.yaml"}};
}

}  // namespace

TEST_SUITE_BEGIN("terminal");

TEST_CASE_FIXTURE(Scenario, "the prompt shows the plan in colour, and only yes goes on") {
  const auto declined = start("deploy -a app", config_map("a"), Process::Input::screen);
  REQUIRE(declined->prints("1 to create. Continue? [y/N] "));
  declined->type("\n");
  CHECK(refused(declined->wait(), {"\x1b[32m+ create", "not approved"}));

  const auto interrupted = start("deploy -a app", config_map("a"), Process::Input::screen);
  REQUIRE(interrupted->prints("[y/N]"));
  interrupted->type("\x03");
  CHECK(exited(interrupted->wait(), 130));
  CHECK_FALSE(exists("configmap/a"));

  Process plain(words(davit_program() + " deploy -a app -n " + ns + " -f " + folder.write("a.yaml", config_map("a"))),
                {{"KUBECONFIG", cluster.path("kubeconfig")}, {"NO_COLOR", "1"}}, Process::Input::screen);
  REQUIRE(plain.prints("[y/N]"));
  plain.type("y\n");
  CHECK(exited(plain.wait()));
  CHECK(omits(plain.so_far().out, "\x1b[32m"));
  CHECK(exists("configmap/a"));
}

TEST_CASE_FIXTURE(
    Scenario,
    "the live view shows only what is in flight and why, follows the terminal's size, and leaves nothing behind") {
  const std::string name = "a-load-balancer-with-a-rather-long-name";
  const std::string follower =
      config_map("after, annotations: {config.kubernetes.io/depends-on: /namespaces/" + ns + "/Service/" + name + "}");
  const auto running =
      start("deploy -a app -y --color never", slow_service(name) + follower + account("quick"), Process::Input::screen);
  const auto frame = [&] { return last_frame(running->so_far().out); };
  REQUIRE(eventually([&] { return contains(join(frame(), "\n"), "no load balancer"); }));
  CHECK(says(frame()[0], "] 1/3  "));
  CHECK(says(frame().back(), "next      ConfigMap/after"));
  CHECK(omits(join(frame(), "\n"), "quick"));
  CHECK(widest(frame()) < 80);

  running->resize(160, 24);
  CHECK(eventually([&] { return contains(join(frame(), "\n"), "after Service/" + name + " is ready"); }));
  running->resize(30, 4);
  CHECK(eventually([&] { return widest(frame()) < 30 && frame().size() == 2; }));

  kubectl("annotate service " + name + " stand-in/ignore-");
  const Ran ran = running->wait();
  CHECK(exited(ran));
  CHECK(ran.out.substr(ran.out.rfind(erase_sequence)).starts_with(erase_sequence + "Done in "));
}

TEST_CASE_FIXTURE(Scenario, "Ctrl-C during the live view stops the run, frees the lock and says where things stand") {
  const auto running = start("deploy -a app -y", slow_service("slow"), Process::Input::screen);
  REQUIRE(running->prints("no load balancer address"));
  running->type("\x03");
  const Ran ran = running->wait();
  CHECK(exited(ran, 130));
  CHECK(says(ran.out, erase_sequence + "stopping after the writes under way"));
  CHECK(says(ran.out, "Interrupted: 1 under way."));
  CHECK(value("configmap/davit.app", "data.lock") == "null");
}

TEST_CASE_FIXTURE(Scenario,
                  "with -o json the plan is still shown to whoever is asked, and an interruption prints a document") {
  const auto asked = start("deploy -a app -o json", config_map("a"), Process::Input::terminal);
  REQUIRE(asked->prints("[y/N]"));
  CHECK(says(asked->so_far().err, "+ create   ConfigMap/a"));
  asked->signal(SIGTERM);
  CHECK(text_at(json_of(asked->wait())["errors"][0], "message") == "interrupted");
}

TEST_CASE_FIXTURE(Scenario, "bash and zsh complete commands, flags, contexts, namespaces, apps and files") {
  REQUIRE(exited(deploy(config_map("a"), "-a storefront")));
  for (const auto& [command, setup] :
       {std::pair{"bash --norc -i", "source <(davit completion bash)"},
        {"zsh -f -i", "autoload compinit; compinit -u; source <(davit completion zsh)"},
        {"zsh -f -i", "fpath=($PWD/completions $fpath); autoload compinit; compinit -u -D"}}) {
    Process shell(words(command), shell_variables(*this), Process::Input::screen);
    shell.resize(200, 24);
    shell.type(std::string(setup) + "; echo set''up\n");
    REQUIRE(shell.prints("setup"));
    for (const auto& [typed, expected] : completions(ns)) {
      // The line is not run: Ctrl-A goes to its start, and echo shows what it has become.
      shell.type(typed + "\t\x01" + "echo li''ne: \n");
      CHECK_MESSAGE(shell.prints("line: " + typed.substr(0, typed.find_last_of(" =/") + 1) + expected),
                    shell.so_far().out);
    }
    shell.type("exit\n");
    shell.wait();
  }
}

TEST_CASE_FIXTURE(Scenario, "fish completes them too") {
  REQUIRE(exited(deploy(config_map("a"), "-a storefront")));
  for (const auto& [typed, expected] : completions(ns)) {
    CHECK(says(run({"fish", "--no-config", "-c", "davit completion fish | source; complete -C '" + typed + "'"}, "",
                   shell_variables(*this))
                   .out,
               expected));
  }
}

TEST_SUITE_END();

}  // namespace davit::test
