// What commands do first: read their manifests, and connect.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "args/command.hpp"
#include "kube/client.hpp"
#include "object/object.hpp"
#include "ui/console.hpp"

namespace davit::cli {

// Those of -f; none without it.
Objects load_documents(const Arguments& arguments, Console& console);

// The same, parsed while `meanwhile` runs. If both throw, the manifests' problems are the ones reported.
Objects load_documents_during(const Arguments& arguments, Console& console, const std::function<void()>& meanwhile);

std::unique_ptr<kube::Client> connect(const Arguments& arguments, Console& console);

// The context's namespace, for commands that work without a kubeconfig too.
std::string context_namespace(const Arguments& arguments);

// The app of -a.
AppName app_named(const Arguments& arguments, const kube::Client& client);

void print_manifests(const Objects& objects, Console& console);

// Only its owner can read the file.
void write_private_file(const std::string& path, std::string_view content);

}  // namespace davit::cli
