// Reads what a diagnosis asks for. It writes nothing.
#pragma once

#include "diagnosis/facts.hpp"
#include "kube/client.hpp"

namespace davit::observe {

// Calls `diagnose`, reads what it has asked of `facts`, and so on until it asks for no more. Then it calls `done`,
// which may be at once. It stops when `lifetime` ends, which `facts` must outlast.
void gather(kube::Client& client, const http::Lifetime& lifetime, diagnosis::Facts& facts,
            std::function<void()> diagnose, std::function<void()> done);

// Returns the last result of `diagnose`. Not for use inside a callback.
auto with_facts(kube::Client& client, diagnosis::Facts& facts, const auto& diagnose) {
  decltype(diagnose()) result;
  const http::Lifetime lifetime;
  bool is_done = false;
  gather(client, lifetime, facts, [&] { result = diagnose(); }, [&] { is_done = true; });
  client.loop().run_until([&] { return is_done; });
  return result;
}

}  // namespace davit::observe
