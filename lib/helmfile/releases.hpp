// The releases of a helmfile in one environment, each with the inputs that `helmfile sync` would give Helm.
#pragma once

#include "helmfile/states.hpp"
#include "object/id.hpp"
#include "source/inputs.hpp"

namespace davit::helmfile {

struct Release {
  AppName name;  // Its namespace may be empty.
  std::string file;
  std::size_t turn = 0;  // helmfile deploys its files one after another.
  bool is_enabled = true;
  bool is_installed = true;
  Json labels;
  std::vector<std::size_t> needs;  // Positions among the releases.
  std::string context;
  Json options;           // By the keys of a stack file.
  Diagnostics refusals;   // What it asks for and davit cannot honour.
  source::Inputs inputs;  // Only of one that is enabled, installed and not refused.
};

// Throws what concerns more than one release.
std::vector<Release> releases_of(const Helmfile& helmfile);

}  // namespace davit::helmfile
