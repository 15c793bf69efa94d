#include <fmt/core.h>

#include "args/flags.hpp"
#include "base/text.hpp"
#include "commands/commands.hpp"
#include "deploy/order_preview.hpp"
#include "doctor/finalizers.hpp"
#include "kinds/builtin.hpp"
#include "kube/discovery.hpp"
#include "kube/requests.hpp"
#include "render/diagnosis.hpp"
#include "render/json.hpp"
#include "stack/targets.hpp"
#include "ui/fix_printer.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

struct DoctorOptions {
  std::string object;
  bool all_namespaces = false;
  Duration stuck_after = diagnosis::usual_stuck_after;
  bool fixes = false;
  bool removes_finalizers = false;
  doctor::FixOptions fix{.limits = {.wait_timeout = std::chrono::minutes(5)}};
  PlanOptions files;
};

void check_doctor_flags(const DoctorOptions& options, const GlobalOptions& global) {
  if (options.all_namespaces && (!options.object.empty() || global.given.contains("--namespace")))
    throw Error("-A cannot be combined with -n, or with the name of an object");
  if (options.removes_finalizers && options.object.empty())
    throw Error("--dangerous-remove-finalizers acts only on one object or Namespace",
                "Name it, as in: davit doctor namespace/shop");
  if (!options.fixes) forbid(global, {{doctor::beyond_flag}, {"--file"}}, "applies only to --fix");
  if (!options.fixes && !options.removes_finalizers)
    forbid(global, {{"--wait-timeout"}, {"--diff-run"}}, "applies only to --fix and --dangerous-remove-finalizers");
  if (is_among("-", options.files.inputs.files) && !global.yes && !options.fix.preview)
    throw Error("-f - leaves no terminal to ask on", "Pass a file, or --yes.");
}

class DoctorRun {
 public:
  DoctorRun(const DoctorOptions& given, Session& session)
      : given_(given), session_(session), console_(session.console), client_(session.client()) {
    kube::Batch batch(client_);
    kube::discover(batch, discovery_);
    batch.wait();
    diagnosis::Scope& scope =
        options_.scope = {.ns = given.all_namespaces ? "" : session.ns(), .stuck_after = given.stuck_after};
    if (!given.object.empty()) {
      const Object named = doctor::object_named(client_, discovery_, given.object, scope.ns);
      if (named.is(kinds::name_space)) scope.ns = named.id().name;
      // A Namespace that is not being deleted stands for what is in it.
      if (!named.is(kinds::name_space) || named.terminating() || given.removes_finalizers) scope.objects = {named.id()};
    } else if (const ObjectId id = kinds::namespace_id(scope.ns);
               !given.all_namespaces &&
               client_.call(kube::get(kinds::resource_of(kinds::name_space), id, kube::Detail::metadata))
                   .error.absent()) {
      throw Error("there is no " + id.str());
    }
    if (given.files.inputs.empty()) return;
    const state::Input files = session.rendered(given.files, plan::Goal::deploy);
    const AppName place{scope.ns.empty() ? session.ns() : scope.ns};
    options_.paths = given.files.inputs.files;
    options_.files = {place, deploy::applied_objects({.app = place}, files.documents, discovery_)};
  }

  int run() {
    doctor::Examination found = examine();
    console_.warn(found.unseen);
    print(found);
    bool has_acted = false;
    if (given_.fixes && found.has_trouble()) has_acted = fix(found);
    if (has_acted && stop_signal() == 0) found = examine();
    if (stop_signal() != 0) return exit_signalled + stop_signal();
    if (given_.removes_finalizers && (found.has_trouble() || !has_acted) && remove_finalizers(found)) {
      has_acted = true;
      found = examine();
    }
    if (has_acted) {
      console_.say(found.findings.empty() ? "Nothing remains." : "\nThis remains:\n");
      print(found);
    } else if (found.findings.empty() && Console::screen()) {
      console_.notice("Nothing is stuck.");
    }
    return found.has_trouble() || (has_acted && !found.findings.empty()) ? exit_found : exit_success;
  }

 private:
  doctor::Examination examine() { return doctor::examine(client_, discovery_, options_, on_notice_); }

  [[nodiscard]] bool is_this_run(const diagnosis::Advice& advice) const {
    if (advice.commands.size() != 1 || advice.commands.front().at(1) != "doctor") return false;
    const std::set<ObjectId>& named = options_.scope.objects;
    if (!named.empty() && !is_among(diagnosis::argument_for(*named.begin()), advice.commands.front())) return false;
    return std::ranges::all_of(advice.commands.front(), [&](const std::string& word) {
      return !word.starts_with("--") || session_.global.given.contains(split(word, '=').front());
    });
  }

  void print(const doctor::Examination& examination) {
    Json& list = console_.document()["findings"] = Json::array();
    for (diagnosis::Finding each : examination.findings) {
      diagnosis::for_each_link(each.chain, [&](diagnosis::Link& link) {
        std::erase_if(link.advice, [&](const diagnosis::Advice& advice) { return is_this_run(advice); });
      });
      render::print_finding(console_.out(), each, flags_, console_.out_style());
      list.push_back(render::finding_json(each, flags_));
    }
    console_.out().flush();
  }

  bool fix(const doctor::Examination& examination) {
    FixPrinter printer(console_);
    // From the first answer on, a signal only asks the fix to stop, since there may be rights to take away again.
    const auto on_plan = [&](const doctor::FixPlan& plan) {
      printer.print(plan);
      if (plan.empty() || given_.fix.preview) return;
      session_.approve("Continue?");
      set_writing(true);
    };
    bool has_acted = false;
    try {
      has_acted = doctor::fix(client_, examination, options_, given_.fix, {printer, on_plan, on_notice_}, stop_token());
    } catch (const Error& error) {
      if (stop_signal() == 0) throw;
      console_.error(error.problems());
    }
    set_writing(false);
    return has_acted;
  }

  bool remove_finalizers(const doctor::Examination& examination) {
    const std::vector<doctor::Removal> removals = doctor::removals_for(client_, examination, options_.scope);
    FixPrinter(console_).print(removals, flags_);
    if (given_.fix.preview) return false;
    session_.approve(
        fmt::format("Remove the finalizers of {}, without any clean-up?", count_of(removals.size(), "object")));
    for (const doctor::Removal& each : removals) doctor::remove_finalizers(client_, discovery_, each);
    // Kubernetes looks at a Namespace again within a minute.
    const bool has_timeout = session_.global.given.contains("--wait-timeout");
    doctor::await_gone(client_, discovery_, options_.scope.objects,
                       has_timeout ? given_.fix.limits.wait_timeout : std::chrono::seconds(75));
    return true;
  }

  const DoctorOptions& given_;
  Session& session_;
  Console& console_;
  kube::Client& client_;
  Discovery discovery_;
  doctor::Options options_;
  CommandLine flags_ = stack::flags_for(session_.global.connection);
  doctor::Notice on_notice_ = [this](const std::string& text) { console_.notice(text); };
};

int run_doctor(const DoctorOptions& options, Session& session) {
  session.console.document()["findings"] = Json::array();
  check_doctor_flags(options, session.global);
  return DoctorRun(options, session).run();
}

}  // namespace

Command doctor_command(Session& session) {
  const auto options = std::make_shared<DoctorOptions>();
  const Flags own = {
      {"object", &options->object, "KIND/NAME", "Only this object"},
      all_namespaces_flag(options->all_namespaces),
      {"--stuck-after", &options->stuck_after, "DURATION", "When a delete without a known cause counts as stuck"},
      {"--fix", &options->fixes, "",
       "Bring back what is missing, let the finalizers finish, and repair records; it asks first"},
      {"-f,--file", &options->files.inputs.files, "PATH",
       "Manifests that have what is missing, where no app's history does"},
      {doctor::beyond_flag, &options->fix.goes_beyond, "",
       "Also restore what reaches beyond the namespace of the history"},
      {"--dangerous-remove-finalizers", &options->removes_finalizers, "",
       "Skip the clean-up of the named object, or of what is stuck in the named Terminating Namespace"},
      {"--wait-timeout", &options->fix.limits.wait_timeout, "DURATION", "How long to give the finalizers"},
      {"--diff-run", &options->fix.preview, "", "Show the plan and write nothing"},
      output_flag(session.global),
  };
  return {
      .name = "doctor",
      .summary = "Say why something is stuck, and get it out",
      .examples = {"davit doctor -A", "davit doctor namespace/team", "davit doctor kustomization/apps -n team --fix"},
      .flags = own,
      .run = [options, &session] { return run_doctor(*options, session); },
  };
}

}  // namespace davit::cli
