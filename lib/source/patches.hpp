// Applies patches to the objects of any source. kustomize does the work, and each object keeps its place and its marks.
#pragma once

#include "object/object.hpp"
#include "source/inputs.hpp"

namespace davit::source {

struct Patched {
  Objects objects;
  std::set<std::size_t> matched;  // The patches that found an object.
};

class Patches {
 public:
  using Reword = std::function<std::string(std::string)>;

  Patches() = default;
  // Reads and decrypts the patches. Throws if one is malformed.
  explicit Patches(const Inputs& inputs);

  // Throws if kustomize refuses a patch. `reword` sees all that it says first.
  [[nodiscard]] Patched apply(Objects objects, const Reword& reword = nullptr) const;
  // Throws, naming the others.
  void require_matched(const std::set<std::size_t>& matched) const;
  [[nodiscard]] std::string digest() const;

 private:
  // One document of a patch, with the target that it names or implies.
  struct Part {
    std::string name;
    Json content;
    Json target;
    Json options;
  };

  // With the first `count` patches applied. Each object that one of those or the next finds is marked for it.
  [[nodiscard]] std::vector<Json> build(const std::string& resources, std::size_t count, const Reword& reword) const;
  // `positions` are of objects with distinct names. One that a patch deletes is reset.
  void apply_to(std::vector<std::optional<Object>>& objects, const std::vector<std::size_t>& positions,
                std::set<std::size_t>& matched, const Reword& reword) const;

  std::vector<Part> parts_;
  std::vector<Json> secrets_;
  std::string ns_;
  Duration timeout_{};
};

}  // namespace davit::source
