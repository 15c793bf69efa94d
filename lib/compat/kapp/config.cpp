#include "compat/kapp/config.hpp"

#include <fmt/core.h>

#include "base/text.hpp"
#include "kinds/names.hpp"
#include "manifest/reader.hpp"

namespace davit::compat {
namespace {

// The release of kapp whose Config davit reads.
constexpr std::string_view kapp_version = "0.63.2";

std::vector<long long> numbers_of(std::string_view version) {
  std::vector<long long> numbers;
  for (const std::string& part : split(version.substr(0, version.find_first_of("-+")), '.')) {
    const auto number = parse_integer(part);
    if (!number) throw Error(fmt::format("\"{}\" is not a version", version), "Write it like 0.60.0.");
    numbers.push_back(*number);
  }
  return numbers;
}

Rebase::Source source_of(const Json& rule) {
  if (text_at(rule, "type") == "remove") return Rebase::Source::none;
  if (text_at(rule, "type") != "copy") throw Error("its type must be copy or remove");
  const std::vector<std::string> sources = texts_at(rule, "sources");
  if (sources.empty() ||
      !std::ranges::all_of(sources, [](const std::string& each) { return is_among(each, {"new", "existing"}); })) {
    throw Error("its sources must be a list of new and existing");
  }
  return sources.front() == "existing" ? Rebase::Source::live : Rebase::Source::live_if_left_out;
}

void read_rebase(Config& config, const Matcher& matches, const Json& rule) {
  if (has(rule, "ytt")) {
    throw Error("davit does not run ytt overlays",
                "Fields that others add stay without a rule. For one that the manifest sets too, use a rule of\ntype: "
                "copy, with sources: [existing, new].");
  }
  if (has(rule, "path") == has(rule, "paths")) throw Error("it needs either path or paths");
  const Rebase::Source source = source_of(rule);
  const bool copies = source != Rebase::Source::none;
  for (const Json& each : has(rule, "path") ? std::vector<Json>(1, at(rule, "path")) : list_at(rule, "paths")) {
    FieldPath path = read_path(each, copies);
    if (!copies || is_among("existing", texts_at(rule, "sources"))) {
      config.rebases.push_back({matches, {std::move(path), source}});
    }
  }
}

void read_wait(Config& config, const Matcher& matches, const Json& rule) {
  if (has(rule, "ytt")) {
    throw Error("davit does not run Starlark", "Use conditionMatchers, or the annotation kapp.k14s.io/disable-wait.");
  }
  health::ByConditions wait{true_at(rule, "supportsobservedgeneration")};
  for (const Json& each : list_at(rule, "conditionmatchers")) {
    if (has(each, "timeout")) throw Error("davit has no timeout for one condition", "Use --wait-resource-timeout.");
    if (!at(each, "status").is_string() || text_at(each, "type").empty()) {
      throw Error("a condition needs a type and a status", "Put the status in quotes: \"True\".");
    }
    for (const auto& [key, means] : {std::pair{"failure", health::ConditionMatch::Means::failure},
                                     {"success", health::ConditionMatch::Means::success},
                                     {"unblockchanges", health::ConditionMatch::Means::unblocked}}) {
      if (true_at(each, key)) {
        wait.conditions.push_back(
            {text_at(each, "type"), text_at(each, "status"), means, true_at(each, "supportsobservedgeneration")});
      }
    }
  }
  config.waits.push_back({matches, std::move(wait)});
  config.wait_source.push_back(rule);
}

void read_template(Config& config, const Matcher& matches, const Json& rule) {
  RuleList<NameReference> references;
  for (const Json& each : list_at(rule, "affectedresources.objectreferences")) {
    NameReference reference{read_path(at(each, "path"))};
    if (!text_at(each, "namekey").empty()) reference.name_key = text_at(each, "namekey");
    references.push_back({read_matchers(at(each, "resourcematchers")), std::move(reference)});
  }
  config.templates.push_back({matches, std::move(references)});
}

void read_scoping(Config& config, const Matcher& matches, const Json& rule) {
  (true_at(rule, "isdefault") ? config.default_scoping : config.scoping)
      .push_back({matches, read_path(at(rule, "path"))});
}

void read_group(Config& config, const Matcher& matches, const Json& rule) {
  if (text_at(rule, "name").empty()) throw Error("it needs a name");
  config.groups.push_back({matches, text_at(rule, "name")});
}

void read_order(Config& config, const Matcher& matches, const Json& rule) {
  for (const std::string& text : texts_at(rule, "rules")) {
    config.order.push_back({matches, {text, true_at(rule, "ignoreifcyclical")}});
  }
}

void read_preflight(Config& /*config*/, const Matcher& /*matches*/, const Json& rule) {
  require_known_preflight(text_at(rule, "name"));
}

template <RuleList<FieldPath> Config::* list>
void read_path_rule(Config& config, const Matcher& matches, const Json& rule) {
  (config.*list).push_back({matches, read_path(at(rule, "path"))});
}

struct RuleReader {
  std::string_view key;
  void (*read)(Config&, const Matcher&, const Json&);
};

constexpr RuleReader rule_readers[] = {
    {"rebaseRules", read_rebase},
    {"waitRules", read_wait},
    {"ownershipLabelRules", read_path_rule<&Config::ownership>},
    {"labelScopingRules", read_scoping},
    {"templateRules", read_template},
    {"diffMaskRules", read_path_rule<&Config::masks>},
    {"diffAgainstExistingFieldExclusionRules", read_path_rule<&Config::ignored>},
    {"diffAgainstLastAppliedFieldExclusionRules", read_path_rule<&Config::ignored_drift>},
    {"changeGroupBindings", read_group},
    {"changeRuleBindings", read_order},
    {"preflightRules", read_preflight},
};

void remember_order(Config& config, const Json& document) {
  Json source = parse_json(config.order_source).value_or(Json());
  for (const char* key : {"changegroupbindings", "changerulebindings"}) {
    for (const Json& binding : list_at(document, key)) source[key].push_back(binding);
  }
  if (!source.is_null()) config.order_source = to_json(source);
  constexpr std::size_t most_bytes = std::size_t{64} * 1024;
  if (config.order_source.size() > most_bytes) {
    throw Error("they take more than the 64 KiB that the app's record has for them");
  }
}

bool is_config(const Object& document) { return document.is({"kapp.k14s.io", "Config"}); }

void add_config(Config& config, const Json& document, const Location& where, Diagnostics& problems) {
  const Json lowered = with_lower_keys(document);
  const auto reading = [&](std::string_view part, const std::function<void()>& read) {
    try {
      read();
    } catch (const Error& error) {
      problems.push_back({fmt::format("Config: {}: {}", part, error.what()), where, error.problems().front().hint});
    }
  };
  reading("minimumRequiredVersion", [&] {
    const std::string& wanted = text_at(lowered, "minimumrequiredversion");
    if (!wanted.empty() && numbers_of(wanted) > numbers_of(kapp_version)) {
      throw Error(fmt::format("it asks for kapp {}, and davit reads the Config of {}", wanted, kapp_version),
                  "Lower it, if the Config uses nothing newer.");
    }
  });
  for (const RuleReader& reader : rule_readers) {
    const Json& rules = at(lowered, lower(reader.key));
    if (!rules.is_null() && !rules.is_array()) {
      problems.push_back({fmt::format("Config: {} must be a list", reader.key), where});
    }
    std::size_t index = 0;
    for (const Json& rule : list_at(rules, "")) {
      reading(fmt::format("{}[{}]", reader.key, index++),
              [&] { reader.read(config, read_matchers(at(rule, "resourcematchers")), rule); });
    }
  }
  reading("additionalLabels", [&] {
    for_each_member(lowered, "additionallabels", [&](const std::string& key, const Json& value) {
      if (!value.is_string()) throw Error(key + " must be a string", "Put it in quotes.");
      config.labels[key] = text_of(value);
    });
  });
  reading("the bindings", [&] { remember_order(config, lowered); });
}

}  // namespace

void require_known_preflight(const std::string& name) {
  if (!is_among(name, {"PermissionValidation", "CRDUpgradeSafety"})) {
    throw Error("there is no preflight check \"" + name + "\"",
                "There are PermissionValidation and CRDUpgradeSafety, which always run.");
  }
}

Config extract_config(Objects& documents, plan::DesiredState& want) {
  Config config;
  Diagnostics problems;
  for (const Object& document : documents) {
    if (is_config(document)) add_config(config, document.body(), document.source(), problems);
    if (!document.is(kinds::config_map) || !document.labels().contains("kapp.k14s.io/config")) continue;
    const Object inner(manifest::read_value(text_of(member(at(document.body(), "data"), "config.yml"))));
    if (is_config(inner)) {
      add_config(config, inner.body(), document.source(), problems);
    } else {
      problems.push_back(document.problem("it is labelled kapp.k14s.io/config, but its config.yml holds no Config"));
    }
  }
  std::erase_if(documents, is_config);

  const bool is_remembered = want.options.goal == plan::Goal::delete_app;
  if (is_remembered) add_config(config, parse_json(want.settings.order_rules).value_or(Json()), {}, problems);
  for (Diagnostic& problem : problems) {
    want.findings.add(is_remembered ? plan::Severity::warning : plan::Severity::error, plan::Code::invalid_manifest,
                      std::move(problem));
  }
  // A patch is not the whole app, so it does not take away the order of the rest.
  if (want.options.goal == plan::Goal::deploy && (!want.options.kapp.patch || !config.order_source.empty())) {
    want.settings.order_rules = config.order_source;
  }
  return config;
}

}  // namespace davit::compat
