#include "session.hpp"

#include <iostream>

#include "manifest/load.hpp"
#include "manifest/yaml_writer.hpp"

namespace davit::cli {

Objects load_documents(const Arguments& arguments, const Console& console) {
  if (arguments.files.empty()) return {};
  manifest::Loaded loaded = manifest::load(arguments.files);
  console.warn(loaded.warnings);
  return std::move(loaded.objects);
}

std::unique_ptr<kube::Client> connect(const Arguments& arguments, const Console& console) {
  return std::make_unique<kube::Client>(kube::load_config(arguments.connection), [&console](const std::string& text) {
    console.warn(Diagnostic{"the server says: " + text});
  });
}

std::string context_namespace(const Arguments& arguments) {
  try {
    return kube::load_config(arguments.connection).ns;
  } catch (const Error&) {
    if (!arguments.connection.kubeconfig.empty() || !arguments.connection.context.empty()) throw;
    return kube::Config{}.ns;
  }
}

void print_manifests(const Objects& objects) {
  for (const Object& object : objects) std::cout << "---\n" << manifest::to_yaml(object.body());
}

}  // namespace davit::cli
