// A directed acyclic graph of integer nodes whose edges carry reasons.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace davit::graph {

using Node = std::size_t;
using Nodes = std::vector<Node>;

// How far a prerequisite must have come.
enum class Need : std::uint8_t {
  written,  // The server has accepted it.
  settled,  // It is ready or, if it is being deleted, gone.
};

// Why one node waits for another, as far as code has to tell reasons apart. People read the `reason`.
enum class Cause : std::uint8_t {
  other,
  field,            // One object names the other in the field whose path is the reason.
  own_namespace,    // The object is in the Namespace.
  used_namespace,   // The object's account acts in the Namespace, or the app's record is there.
  definition,       // The CRD of a custom resource.
  identity,         // The tokens, bindings and roles of an account.
  backend_startup,  // A webhook's backend may need the object in order to start.
};

// `to` waits for `from`.
struct Edge {
  Node from = 0;
  Node to = 0;
  Need need = Need::written;
  std::string reason;
  Cause cause = Cause::other;
};

// Nodes below members() are the caller's. Those above are junctions, through which one group waits for another with
// a number of edges that is the sum of their sizes, not the product.
class Dag {
 public:
  Dag() = default;
  explicit Dag(std::size_t members) : members_(members), into_(members), out_of_(members) {}

  Node add_junction();
  void add(Edge edge);

  [[nodiscard]] std::size_t members() const { return members_; }
  [[nodiscard]] std::size_t size() const { return into_.size(); }
  [[nodiscard]] bool is_junction(Node node) const { return node >= members_; }

  [[nodiscard]] const std::vector<Edge>& edges() const { return edges_; }
  // Indexes into edges(), in the order in which they were added.
  [[nodiscard]] const std::vector<std::size_t>& into(Node node) const { return into_[node]; }
  [[nodiscard]] const std::vector<std::size_t>& out_of(Node node) const { return out_of_[node]; }

  // Every node after its prerequisites; otherwise the lowest first.
  [[nodiscard]] std::vector<Node> sorted() const;
  // For each node, whether it is `start` or waits for it, directly or not.
  [[nodiscard]] std::vector<bool> reachable_from(Node start) const;
  // The members that `node` waits for, directly or through a junction.
  [[nodiscard]] std::vector<Edge> prerequisites(Node node) const;
  [[nodiscard]] std::vector<Edge> dependents(Node node) const;

  // Without the edges that a longer path implies.
  [[nodiscard]] Dag reduced() const;

 private:
  std::size_t members_ = 0;
  std::vector<Edge> edges_;
  std::vector<std::vector<std::size_t>> into_;
  std::vector<std::vector<std::size_t>> out_of_;
};

}  // namespace davit::graph
