// The programs that davit runs: their output, their end, and their terminal.
#include <csignal>
#include <filesystem>

#include "source/files.hpp"
#include "support/scenario.hpp"

namespace davit::test {
namespace {

// A stack whose one app is a shell script.
struct ScriptedApp {
  [[nodiscard]] Words rendering(const std::string& script, const std::string& flags = "") const {
    folder.write("a.yaml", config_map("a"));
    folder.write("b.yaml", config_map("b"));
    folder.write("make", "#!/bin/sh\n" + script + "\n");
    const std::string file = folder.write(
        "stack.yaml", "apiVersion: davit/v1\nkind: Stack\nname: platform\napps: [{name: web, command: [./make]}]\n");
    return words(davit_program() + " render --offline -s " + file + " " + flags);
  }

  // Starts a process in a session of its own, whose parent ends at once.
  static constexpr const char* detaching = "(setsid sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600' &)\n";

  [[nodiscard]] bool has_detached() const { return std::filesystem::exists(folder.path("pid")); }
  [[nodiscard]] std::string detached_id() const { return std::string(trim(source::read_file(folder.path("pid")))); }
  [[nodiscard]] bool is_detached_alive() const { return std::filesystem::exists("/proc/" + detached_id() + "/fd/0"); }

  Folder folder;
};

TEST_SUITE_BEGIN("children");

TEST_CASE_FIXTURE(ScriptedApp, "output is read to the end of the pipe, also after the command has exited") {
  const Ran ran = ended(run(rendering("cat a.yaml; (while kill -0 $$ 2>&-; do :; done; sleep 0.3; cat b.yaml) &")));
  CHECK(occurrences(ran.out, "kind: ConfigMap") == 2);
}

TEST_CASE_FIXTURE(ScriptedApp, "output that does not end is refused in time, and what holds it open is ended") {
  const Ran ran = run(rendering(std::string("cat a.yaml\n") + detaching, "--render-timeout 2s"));
  CHECK(refused(ran, {"web: ", "gave no answer in 2s"}));
  CHECK((!has_detached() || !is_detached_alive()));
}

TEST_CASE_FIXTURE(ScriptedApp, "all that a command has started ends with davit, however that ends") {
  for (const int number : {SIGINT, SIGTERM, SIGKILL}) {
    std::filesystem::remove(folder.path("pid"));
    Process running(rendering(std::string(detaching) + "sleep 600"), {});
    REQUIRE(eventually([&] { return has_detached(); }));
    running.signal(number);
    CHECK(running.wait().code != 0);
    CHECK(eventually([&] { return !is_detached_alive(); }));
  }
}

TEST_CASE_FIXTURE(ScriptedApp, "a command may ask for a password on the terminal") {
  const std::string script =
      "stty -echo </dev/tty; printf Password: >/dev/tty; read -r word </dev/tty; stty echo </dev/tty\n"
      "sed \"s/a: b/a: $word/\" a.yaml";
  Process running(rendering(script), {}, Process::Input::screen);
  REQUIRE(running.prints("Password:"));
  running.type("typed\n");
  CHECK(says(ended(running.wait()).out, "a: typed"));
}

TEST_CASE_FIXTURE(ScriptedApp, "a command's exit status counts although davit's parent ignores SIGCHLD") {
  for (const int code : {0, 1}) {
    Words command{"env", "--ignore-signal=CHLD"};
    append(command, rendering("cat a.yaml; exit " + std::to_string(code), "--render-timeout 1m"));
    CHECK(omits(run(command), "no answer", code));
  }
}

TEST_CASE_FIXTURE(ScriptedApp, "a credential plugin's agent may keep its output open, and lives on") {
  const std::string plugin =
      folder.write("plugin", "#!/bin/sh\ncd " + folder.path() + "\n" + detaching + "echo no credential\n");
  const std::string kubeconfig = folder.write(
      "kubeconfig", "clusters: [{name: c, cluster: {server: '" + Cluster::shared().server() + "'}}]\n" +
                        "users: [{name: u, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: " +
                        plugin + ", interactiveMode: Never}}}]\n" +
                        "contexts: [{name: x, context: {cluster: c, user: u}}]\ncurrent-context: x\n");
  CHECK(refused(run({davit_program(), "list", "--kubeconfig", kubeconfig}), {"did not print an ExecCredential"}));
  REQUIRE(eventually([&] { return has_detached(); }));
  REQUIRE(is_detached_alive());
  kill(std::stoi(detached_id()), SIGKILL);
}

TEST_SUITE_END();

}  // namespace
}  // namespace davit::test
