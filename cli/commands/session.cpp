#include "commands/session.hpp"

#include <cerrno>
#include <fcntl.h>
#include <functional>
#include <future>
#include <memory>
#include <sys/stat.h>
#include <system_error>
#include <unistd.h>

#include <fmt/core.h>

#include "args/options.hpp"
#include "manifest/objects.hpp"
#include "manifest/yaml_writer.hpp"
#include "source/files.hpp"

namespace davit::cli {

Objects load_documents(const Arguments& arguments, Console& console) {
  return load_documents_during(arguments, console, [] {});
}

Objects load_documents_during(const Arguments& arguments, Console& console, const std::function<void()>& meanwhile) {
  if (arguments.files.empty()) {
    meanwhile();
    return {};
  }
  // The bytes are read first: what pipes them in may take long, and a credential plugin may want the terminal.
  Diagnostics problems;
  std::vector<manifest::File> files = source::read_inputs(arguments.files, problems);
  const bool is_readable = problems.empty();
  auto parsing = std::async(std::launch::async | std::launch::deferred, manifest::load_files, std::move(files),
                            std::move(problems), arguments.kapp.allow_empty);
  try {
    if (is_readable) meanwhile();
  } catch (const Error&) {
    parsing.get();
    throw;
  }
  manifest::Loaded loaded = parsing.get();
  console.warn(loaded.warnings);
  return std::move(loaded.objects);
}

std::unique_ptr<kube::Client> connect(const Arguments& arguments, Console& console) {
  kube::Config config = kube::load_config(arguments.connection);
  console.name_cluster(fmt::format("Target cluster '{}'", config.server));
  const auto on_warning = [&console, wanted = arguments.server_warnings](const std::string& text) {
    if (wanted) console.warn(Diagnostic{"the server says: " + text});
  };
  const kube::Client::Listener trace = [&console](const std::string& text) {
    console.err() << console.err_style()("debug: " + text, render::Colour::dim) + "\n";
  };
  return std::make_unique<kube::Client>(std::move(config), on_warning, arguments.debug ? trace : nullptr);
}

std::string context_namespace(const Arguments& arguments) {
  try {
    return kube::load_config(arguments.connection).ns;
  } catch (const Error&) {
    if (!arguments.connection.kubeconfig.empty() || !arguments.connection.context.empty()) throw;
    return kube::Config{}.ns;
  }
}

AppName app_named(const Arguments& arguments, const kube::Client& client) {
  return options_of(arguments, plan::Goal::delete_app, client.connection().config().ns).app;
}

void print_manifests(const Objects& objects, Console& console) {
  for (const Object& object : objects) console.out() << "---\n" << manifest::to_yaml(object.body());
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

}  // namespace davit::cli
