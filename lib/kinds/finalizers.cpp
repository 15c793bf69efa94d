#include "kinds/finalizers.hpp"

#include "kinds/names.hpp"

namespace davit::kinds {
namespace {

bool is_kubernetes_finalizer(const std::string& name) {
  const std::string domain = "." + name.substr(0, name.find('/'));
  return is_among(domain, {".kubernetes", ".orphan", ".foregroundDeletion", ".external-attacher"}) ||
         domain.ends_with(".kubernetes.io") || domain.ends_with(".k8s.io");
}

}  // namespace

std::vector<std::string> finalizers_of(const Object& object) {
  std::vector<std::string> names = texts_at(object.body(), "metadata.finalizers");
  if (object.is(name_space)) append(names, texts_at(object.body(), "spec.finalizers"));
  std::erase(names, "kubernetes");
  return names;
}

std::vector<std::string> foreign_finalizers(const Object& object) {
  return filtered(finalizers_of(object), std::not_fn(is_kubernetes_finalizer));
}

}  // namespace davit::kinds
