// Tables with kapp's keys, for --json, --column and --tty=false.
#pragma once

#include <ostream>

#include "plan/plan.hpp"

namespace davit::cli {

struct KappColumn {
  std::string key;
  std::string title;
  bool hidden = false;  // Unless --column names it.
};

struct KappTable {
  std::string content;
  std::vector<KappColumn> columns;
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> notes;
};

// `chosen` are the values of --column. Both throw if one is no column.
Json table_json(const KappTable& table, const std::vector<std::string>& chosen);
void print_kapp_table(std::ostream& out, const KappTable& table, const std::vector<std::string>& chosen,
                      bool bare_rows);

KappTable changes_table(const plan::Plan& plan);

// A cell's text for an age, a namespace, one of inspect's states, and a boolean that may be unknown.
std::string kapp_age(std::string_view timestamp);
std::string kapp_namespace(const std::string& ns);
std::string kapp_state(std::string_view state);
std::string kapp_boolean(std::optional<bool> value);

}  // namespace davit::cli
