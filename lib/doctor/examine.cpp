#include "doctor/examine.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "doctor/histories.hpp"
#include "kinds/builtin.hpp"
#include "kinds/finalizers.hpp"
#include "kube/requests.hpp"
#include "observe/reads.hpp"

namespace davit::doctor {
namespace {

using diagnosis::Advice;
using diagnosis::Cause;
using diagnosis::Finding;
using diagnosis::Link;

bool has_commands(const Link& top) {
  return std::ranges::any_of(diagnosis::links_in(top), [](const Link* each) {
    return std::ranges::any_of(each->advice, [](const Advice& advice) { return !advice.commands.empty(); });
  });
}

// Also where the advice may not be for this controller, as in a Namespace that takes no new account.
void advise_last_resort(Finding& finding, Duration stuck_after) {
  const std::vector<const Link*> links = diagnosis::links_in(finding.chain);
  const bool is_namespace = finding.object.is(kinds::name_space);
  const auto is_held = [&](const Link* each) {
    return each->object && each->object->terminating() && !kinds::foreign_finalizers(*each->object).empty() &&
           (is_namespace || !has_commands(*each));
  };
  const auto is_behind_webhook = [](const Link* each) {
    return each->cause && each->cause->code == diagnosis::Code::no_backend;
  };
  const auto held = std::ranges::find_if(links, is_held);
  if (finding.severity != plan::Severity::error || held == links.end() || std::ranges::any_of(links, is_behind_webhook))
    return;
  const ObjectId id = is_namespace ? finding.object : (*held)->object.value_or(Object()).id();
  CommandLine flags{"--dangerous-remove-finalizers"};
  if (stuck_after != diagnosis::usual_stuck_after)
    flags.push_back(fmt::format("--stuck-after={}s", std::chrono::floor<std::chrono::seconds>(stuck_after).count()));
  finding.chain.below.push_back(
      {.advice = {{"The last resort skips the clean-up. It lists what that orphans, and asks:",
                   {diagnosis::doctor_command(id, flags)}}}});
}

struct Restorable {
  std::map<std::size_t, diagnosis::Restoration> by_history;
  std::set<ObjectId> awaited;
  std::map<const Link*, std::size_t> histories;  // The history that has what each link's cause lacks.
  std::set<std::size_t> beyond;                  // The findings for which something reaches beyond its namespace.
};

// The first history that has anything for a cause is the one.
Restorable restorable_from(const diagnosis::Findings& findings, const std::vector<diagnosis::History>& histories,
                           plan::ClusterState& cluster) {
  diagnosis::Access access(cluster);
  Restorable all;
  for (std::size_t position = 0; position < findings.size(); ++position) {
    const Finding& finding = findings[position];
    bool covers_all = true;
    for (const Link* link : diagnosis::links_in(finding.chain)) {
      if (!link->cause || link->cause->certainty == diagnosis::Certainty::passing) continue;
      const Cause& cause = *link->cause;
      for (std::size_t index = 0;
           index < histories.size() && !all.histories.contains(link) && finding.severity != plan::Severity::note;
           ++index) {
        diagnosis::Restoration found = diagnosis::restoration_for(cause, histories[index], access);
        if (found.empty()) continue;
        all.histories[link] = index;
        if (!found.beyond.empty()) all.beyond.insert(position);
        if (cause.resource.terminating()) all.awaited.insert(cause.resource.id());
        diagnosis::merge(all.by_history[index], std::move(found));
      }
      // A missing controller is only a likelihood, and no reason not to wait.
      covers_all = covers_all && (all.histories.contains(link) || cause.certainty != diagnosis::Certainty::certain);
    }
    const auto is_restored = [&](const Link* each) { return all.histories.contains(each); };
    if (covers_all && finding.severity == plan::Severity::error &&
        std::ranges::any_of(diagnosis::links_in(finding.chain), is_restored))
      all.awaited.insert(finding.object);
  }
  return all;
}

void find_restorations(kube::Client& client, const Options& options, Histories& stored, plan::ClusterState& cluster,
                       Examination& result) {
  std::vector<diagnosis::History> histories;
  if (options.files) histories.push_back(*options.files);
  append(histories, stored.around(result.findings, cluster, result.unseen));
  if (histories.empty()) return;
  Restorable restorable =
      observe::until_answered(client, cluster, [&] { return restorable_from(result.findings, histories, cluster); });
  for (std::size_t position = 0; position < result.findings.size(); ++position) {
    Finding& finding = result.findings[position];
    CommandLine flags{"--fix"};
    if (restorable.beyond.contains(position)) flags.emplace_back(beyond_flag);
    diagnosis::for_each_link(finding.chain, [&](Link& link) {
      if (!restorable.histories.contains(&link)) return;
      const AppName& app = histories[restorable.histories.at(&link)].app;
      const std::string source =
          app.name.empty() ? "The files have" : fmt::format("The history of the app {} has", app.str());
      CommandLine command = diagnosis::doctor_command(finding.object, flags);
      for (const std::string& path : app.name.empty() ? options.paths : std::vector<std::string>{})
        append(command, {"-f", path});
      link.advice = {
          {source + " what is missing. This shows a plan to bring it back, and asks:", {std::move(command)}}};
    });
  }
  result.restorations = values_of(std::move(restorable.by_history));
  result.awaited = std::move(restorable.awaited);
}

}  // namespace

Object object_named(kube::Client& client, const Discovery& discovery, const std::string& text, const std::string& ns) {
  const std::vector<std::string> parts = split(text, '/');
  if (parts.size() != 2 || parts[0].empty() || !is_path_segment(parts[1]))
    throw Error(fmt::format("\"{}\" names no object", text), "Write KIND/NAME, as in namespace/shop.");
  std::vector<ApiResource> meant = discovery.named(parts[0]);
  if (meant.empty()) throw Error(fmt::format("the cluster serves no kind \"{}\"", parts[0]));
  const auto is_custom = [](const ApiResource& each) { return kinds::is_custom({each.group}); };
  if (!std::ranges::all_of(meant, is_custom)) std::erase_if(meant, is_custom);
  if (meant.size() > 1 && is_custom(meant.front())) {
    const auto names = mapped(
        meant, [&](const ApiResource& each) { return diagnosis::argument_for({each.group, each.kind, "", parts[1]}); });
    throw Error(fmt::format("several groups have the kind \"{}\"", parts[0]), "Write " + join(names, " or ") + ".");
  }
  ObjectId id{meant.front().group, meant.front().kind, meant.front().namespaced ? ns : "", parts[1]};
  kube::Reply reply = client.call(kube::get(meant.front(), id, kube::Detail::metadata));
  if (reply.error.absent()) throw Error("there is no " + id.str());
  if (reply.error.is(Reason::denied)) throw kube::error_from(reply.error, "read " + id.str());
  // Another error, such as that of a conversion webhook, may be the very trouble.
  return reply.error ? Object(id) : kube::object_from(std::move(reply.body), meant.front(), kube::Detail::metadata);
}

Examination examine(kube::Client& client, const Discovery& discovery, const Options& options, const Notice& on_notice) {
  const diagnosis::Scope& scope = options.scope;
  plan::ClusterState cluster{discovery};
  Examination result{discovery};
  result.findings = observe::until_answered(client, cluster, [&] { return diagnosis::scan(scope, cluster); });
  const Diagnostics unseen = cluster.unseen();
  if (result.findings.empty() && scope.objects.empty() && !unseen.empty() &&
      diagnosis::objects_in(scope, cluster).empty())
    throw Error(unseen);

  Histories histories(client, scope.ns);
  find_restorations(client, options, histories, cluster, result);
  for (Finding& each : result.findings) advise_last_resort(each, scope.stuck_after);
  if (scope.objects.empty() || scope.objects.begin()->is(kinds::service_account))
    append(result.findings,
           check_records(client, histories.records(result.unseen), scope, cluster, result.repairs, on_notice));
  append(result.unseen, unseen);
  return result;
}

}  // namespace davit::doctor
