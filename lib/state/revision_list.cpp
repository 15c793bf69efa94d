#include "state/revision_list.hpp"

namespace davit::state {
namespace {

Json encode_member(const plan::MemberRevision& member) {
  Json stored = {{"app", member.app}, {"id", member.id}, {"number", member.number}, {"started", member.started}};
  if (!member.chart.empty()) stored.update({{"chart", member.chart}, {"chart-version", member.chart_version}});
  if (!member.needs.empty()) stored["needs"] = member.needs;
  if (member.is_outside) stored["outside"] = true;
  if (member.is_of_helmfile) stored["helmfile"] = true;
  if (!member.options.empty()) stored["options"] = member.options;
  if (member.parts > 0) stored.update({{"copy", member.copy}, {"parts", member.parts}});
  return stored;
}

plan::MemberRevision decode_member(const Json& stored) {
  const std::vector<std::string> needs = texts_at(stored, "needs");
  return {text_at(stored, "app"),       text_at(stored, "id"),       int_at(stored, "number"),
          text_at(stored, "started"),   text_at(stored, "chart"),    text_at(stored, "chart-version"),
          {needs.begin(), needs.end()}, true_at(stored, "helmfile"), text_at(stored, "options"),
          text_at(stored, "copy"),      int_at(stored, "parts"),     true_at(stored, "outside")};
}

}  // namespace

Json encode_revisions(const std::vector<plan::Revision>& revisions) {
  return mapped(revisions, [](const plan::Revision& each) {
    Json stored = {{"number", each.number},       {"by", each.by},
                   {"started", each.started},     {"finished", each.finished},
                   {"outcome", each.outcome},     {"summary", each.summary},
                   {"message", each.message},     {"description", each.description},
                   {"manifests", each.manifests}, {"parts", each.parts}};
    if (each.rollback_to > 0) stored["rollback-to"] = each.rollback_to;
    if (!each.user.empty()) stored["user"] = each.user;
    if (!each.chart.empty()) stored.update({{"chart", each.chart}, {"chart-version", each.chart_version}});
    if (!each.release_name.empty())
      stored.update({{"release", each.release_name}, {"release-revision", each.release_revision}});
    if (!each.members.empty()) stored["apps"] = mapped(each.members, encode_member);
    return stored;
  });
}

std::vector<plan::Revision> decode_revisions(const Json& stored) {
  return mapped(list_at(stored, ""), [](const Json& each) {
    return plan::Revision{int_at(each, "number"),
                          text_at(each, "by"),
                          text_at(each, "started"),
                          text_at(each, "finished"),
                          text_at(each, "outcome"),
                          text_at(each, "summary"),
                          text_at(each, "message"),
                          text_at(each, "description"),
                          text_at(each, "manifests"),
                          int_at(each, "parts"),
                          int_at(each, "rollback-to"),
                          text_at(each, "user"),
                          text_at(each, "chart"),
                          text_at(each, "chart-version"),
                          text_at(each, "release"),
                          int_at(each, "release-revision"),
                          mapped(list_at(each, "apps"), decode_member)};
  });
}

}  // namespace davit::state
