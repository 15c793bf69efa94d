// The marks by which Helm and kapp claim an object.
#pragma once

#include "base/shell.hpp"
#include "object/object.hpp"

namespace davit {

constexpr std::string_view kapp_record_label = "kapp.k14s.io/is-app";

// Such as "the Helm release shop/web"; empty if no other tool claims the object.
std::string other_tool(const Object& live);

void remove_other_marks(Json& body);

// "namespace/name" of the release that claims the object; empty if none does.
std::string helm_release_of(const Object& live);
bool is_helm_record(const Object& live);
// Such as "helm history web -n shop", with davit's `connection_flags` as Helm spells them.
std::string helm_line(CommandLine command, const AppName& release, CommandLine connection_flags);
// Of Helm or of Argo CD.
bool is_hook(const Json& body);

// "namespace/group/kind/name".
std::string kapp_key_of(const ObjectId& id);
// Whether kapp wrote it, rather than a controller that copied its labels.
bool is_written_by_kapp(const Object& live);
// `label` is "key=value".
bool has_label(const Object& live, const std::string& label);

// The annotations in which kapp and Helm keep their books.
std::vector<std::string> bookkeeping_annotations();
// The field managers that wrote those annotations. kapp's is named after its executable, whatever that is called.
std::vector<std::string> managers_of_other_tools(const Object& live);

}  // namespace davit
