#include "rbac/subjects.hpp"

#include "base/text.hpp"
#include "kinds/names.hpp"

namespace davit::rbac {

std::vector<Subject> Principal::subjects() const {
  std::vector<Subject> all{{false, user}};
  for (const std::string& group : groups) all.push_back({true, group});
  return all;
}

Principal Principal::without_universal_groups() const {
  Principal particular = *this;
  std::erase_if(particular.groups, [](const std::string& group) {
    return is_among(group, {"system:authenticated", "system:serviceaccounts"});
  });
  return particular;
}

Principal principal_of(const ObjectId& account) {
  return {"system:serviceaccount:" + account.ns + ":" + account.name,
          {"system:serviceaccounts:" + account.ns, "system:serviceaccounts", "system:authenticated"}};
}

std::optional<ObjectId> account_of(std::string_view user) {
  const std::vector<std::string> parts = split(user, ':');
  if (parts.size() != 4 || !user.starts_with("system:serviceaccount:")) return std::nullopt;
  return make_id(kinds::service_account, parts[2], parts[3]);
}

std::optional<ObjectId> account_of(const Subject& subject) {
  return subject.is_group ? std::nullopt : account_of(subject.name);
}

Principal alone(const Subject& subject) {
  return subject.is_group ? Principal{"", {subject.name}} : Principal{subject.name};
}

std::vector<Subject> subjects_of(const Object& binding) {
  std::vector<Subject> subjects;
  for (const Json& subject : list_at(binding.body(), "subjects")) {
    const std::string& kind = text_at(subject, "kind");
    const std::string& name = text_at(subject, "name");
    if (kind != kinds::service_account.kind) {
      subjects.push_back({kind == "Group", name});
      continue;
    }
    const std::string& ns = text_at(subject, "namespace");
    subjects.push_back(
        {false, principal_of(make_id(kinds::service_account, ns.empty() ? binding.id().ns : ns, name)).user});
  }
  return subjects;
}

ObjectId role_of(const Object& binding) {
  const std::string& name = text_at(binding.body(), "roleRef.name");
  return text_at(binding.body(), "roleRef.kind") == kinds::role.kind ? make_id(kinds::role, binding.id().ns, name)
                                                                     : make_id(kinds::cluster_role, "", name);
}

bool reaches(const Object& binding, const Principal& principal) {
  const std::vector<Subject> own = principal.subjects();
  return std::ranges::any_of(subjects_of(binding), [&](const Subject& subject) { return is_among(subject, own); });
}

}  // namespace davit::rbac
