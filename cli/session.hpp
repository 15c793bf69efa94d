// What commands do first: read their manifests, and connect.
#pragma once

#include <memory>

#include "command.hpp"
#include "console.hpp"
#include "kube/client.hpp"
#include "object/object.hpp"

namespace davit::cli {

// Those of -f; none without it.
Objects load_documents(const Arguments& arguments, const Console& console);

std::unique_ptr<kube::Client> connect(const Arguments& arguments, const Console& console);

// The context's namespace, for commands that work without a kubeconfig too.
std::string context_namespace(const Arguments& arguments);

void print_manifests(const Objects& objects);

}  // namespace davit::cli
