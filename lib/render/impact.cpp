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

}  // namespace

std::vector<ImpactLine> impact_lines(const plan::Plan& plan, Extent extent) {
  const bool in_full = extent != Extent::brief;
  constexpr std::size_t most_of_a_kind = 5;
  constexpr std::size_t most_restarts = 12;
  std::map<Code, FindingList> by_code;
  for (const plan::Finding& each : plan.findings.all) {
    if (each.is_impact) by_code[each.code].push_back(&each);
  }
  // What a takeover changes is no less news than in any other deploy.
  const bool is_all_new = plan.is_first && plan.count(plan::Action::take_over) == 0;
  const std::string first =
      is_all_new ? first_deploy_text(take_brief(by_code[Code::rights_gained]), take_brief(by_code[Code::exposure]))
                 : "";
  std::vector<ImpactLine> lines;
  for (const auto& [code, label] : labels) {
    const FindingList& all = by_code[code];
    const bool is_cut = !in_full && code != Code::data_loss && all.size() > most_of_a_kind + 1;
    for (std::size_t i = 0; i < (is_cut ? most_of_a_kind : all.size()); ++i)
      add_lines(lines, *all[i], label, extent, plan.options.implied_ns());
    if (is_cut)
      lines.push_back(
          {label, fmt::format("and {} more; -c lists them", all.size() - most_of_a_kind), all.back()->severity});
  }
  if (const FindingList& all = by_code[Code::restart]; !all.empty()) {
    lines.push_back({"restarts", briefs_of(all, in_full ? all.size() : most_restarts), plan::Severity::note, "", true});
  }
  if (!first.empty()) lines.push_back({"new app", first, plan::Severity::note});
  return lines;
}

}  // namespace davit::render
