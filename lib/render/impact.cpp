#include "render/impact.hpp"

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::render {
namespace {

using plan::Code;
using FindingList = std::vector<const plan::Finding*>;

constexpr std::pair<Code, const char*> labels[] = {
    {Code::data_loss, "data loss"}, {Code::orphaned_finalizers, "finalizers"},
    {Code::downtime, "downtime"},   {Code::missing_reference, "missing"},
    {Code::exposure, "exposure"},   {Code::rights_gained, "rights"},
    {Code::rights_lost, "rights"},  {Code::stale_config, "stale config"},
};

std::string briefs_of(const FindingList& findings, std::size_t most) {
  return some_of(mapped(findings, &plan::Finding::brief), most);
}

std::string first_deploy_text(const FindingList& gains, const FindingList& exposed) {
  std::vector<std::string> parts;
  if (!exposed.empty()) parts.push_back("exposes " + briefs_of(exposed, 2));
  if (!gains.empty()) {
    parts.push_back("grants rights to " +
                    (gains.size() == 1 ? gains.front()->brief : count_of(gains.size(), "subject")));
  }
  return join(parts, "; ");
}

// Takes out those that can share a line.
FindingList take_brief(FindingList& findings) {
  const auto taken =
      std::ranges::stable_partition(findings, [](const plan::Finding* each) { return each->brief.empty(); });
  FindingList brief(taken.begin(), taken.end());
  findings.erase(taken.begin(), taken.end());
  return brief;
}

void add_lines(std::vector<ImpactLine>& lines, const plan::Finding& finding, const char* label, Extent extent,
               const std::string& usual_ns) {
  const auto& [message, where, hint, attachment] = finding.text;
  if (finding.code == Code::data_loss && finding.severity == plan::Severity::note) label = "data";
  if (finding.code != Code::rights_gained && finding.code != Code::rights_lost) {
    lines.push_back({label, message, finding.severity, hint});
  } else if (extent != Extent::every_right || hint.empty() || !finding.object) {
    lines.push_back({label, message, finding.severity});
  } else {
    const std::string lead =
        finding.object->str(usual_ns) + (finding.code == Code::rights_gained ? " gains " : " loses ");
    for (const std::string& clause : split(hint, '\n')) lines.push_back({label, lead + clause, finding.severity});
  }
}

std::map<Code, FindingList> impact_by_code(const plan::Plan& plan) {
  std::map<Code, FindingList> by_code;
  for (const plan::Finding& each : plan.findings.all) {
    if (each.is_impact) by_code[each.code].push_back(&each);
  }
  return by_code;
}

// What a takeover changes is no less news than in any other deploy.
bool is_all_new(const plan::Plan& plan) { return plan.is_first && plan.count(plan::Action::take_over) == 0; }

std::vector<ImpactLine> lines_of(const FindingList& all, const char* label, Extent extent, bool may_cut,
                                 const std::string& usual_ns) {
  constexpr std::size_t most_of_a_kind = 5;
  const bool is_cut = extent == Extent::brief && may_cut && all.size() > most_of_a_kind + 1;
  std::vector<ImpactLine> lines;
  for (std::size_t i = 0; i < (is_cut ? most_of_a_kind : all.size()); ++i)
    add_lines(lines, *all[i], label, extent, usual_ns);
  if (is_cut)
    lines.push_back(
        {label, fmt::format("and {} more; -c lists them", all.size() - most_of_a_kind), all.back()->severity});
  return lines;
}

// Such as "web: Service/web, Ingress/web".
std::string briefs_of(const AppPlan& app, const FindingList& findings, std::size_t most) {
  return app.label + ": " + briefs_of(findings, most);
}

constexpr std::size_t most_restarts = 12;

}  // namespace

std::vector<ImpactLine> impact_lines(const std::vector<AppPlan>& apps, Extent extent) {
  std::vector<std::map<Code, FindingList>> by_app =
      mapped(apps, [](const AppPlan& each) { return impact_by_code(*each.plan); });
  std::vector<ImpactLine> lines;
  const auto add_list = [&](const char* label, const std::vector<std::string>& parts) {
    if (!parts.empty()) lines.push_back({label, join(parts, "; "), plan::Severity::note, "", true});
  };
  for (const auto& [code, label] : labels) {
    const bool is_grave =
        is_among(code, std::array{Code::data_loss, Code::exposure, Code::rights_gained, Code::rights_lost});
    std::vector<std::string> of_new_apps;
    for (std::size_t index = 0; index < apps.size(); ++index) {
      const plan::Plan& plan = *apps[index].plan;
      FindingList& all = by_app[index][code];
      const FindingList brief =
          is_all_new(plan) && (code == Code::exposure || code == Code::rights_gained) ? take_brief(all) : FindingList();
      if (!brief.empty()) of_new_apps.push_back(briefs_of(apps[index], brief, brief.size()));
      for (ImpactLine& line : lines_of(all, label, extent, !is_grave, plan.options.implied_ns())) {
        line.text.insert(0, apps[index].label + ": ");
        lines.push_back(std::move(line));
      }
    }
    add_list(label, of_new_apps);
  }
  std::vector<std::string> restarts;
  for (std::size_t index = 0; index < apps.size(); ++index) {
    const FindingList& all = by_app[index][Code::restart];
    if (!all.empty())
      restarts.push_back(briefs_of(apps[index], all, extent == Extent::brief ? most_restarts : all.size()));
  }
  add_list("restarts", restarts);
  return lines;
}

std::vector<ImpactLine> impact_lines(const plan::Plan& plan, Extent extent) {
  const bool in_full = extent != Extent::brief;
  std::map<Code, FindingList> by_code = impact_by_code(plan);
  const std::string first = is_all_new(plan) ? first_deploy_text(take_brief(by_code[Code::rights_gained]),
                                                                 take_brief(by_code[Code::exposure]))
                                             : "";
  std::vector<ImpactLine> lines;
  for (const auto& [code, label] : labels)
    append(lines,
           lines_of(by_code[code], label, extent, /*may_cut=*/code != Code::data_loss, plan.options.implied_ns()));
  if (const FindingList& all = by_code[Code::restart]; !all.empty()) {
    lines.push_back({"restarts", briefs_of(all, in_full ? all.size() : most_restarts), plan::Severity::note, "", true});
  }
  if (!first.empty()) lines.push_back({"new app", first, plan::Severity::note});
  return lines;
}

}  // namespace davit::render
