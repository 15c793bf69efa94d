#include "ui/console.hpp"

#include <cerrno>
#include <fstream>
#include <iostream>
#include <poll.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <fmt/core.h>

#include "base/environment.hpp"
#include "base/text.hpp"
#include "manifest/yaml_writer.hpp"
#include "render/json.hpp"
#include "render/markdown.hpp"
#include "ui/signals.hpp"

namespace davit::cli {
namespace {

Format format_in(const std::vector<std::string>& words) {
  Format format = Format::text;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string spelled = is_among(words[i], {"-o", "--output"}) && i + 1 < words.size()
                                    ? "-o" + words[i + 1]
                                    : replace_all(replace_all(words[i], "--output=", "-o"), "-o=", "-o");
    if (spelled == "-ojson") format = Format::json;
    if (spelled == "-omarkdown") format = Format::markdown;
    if (is_among(spelled, {"--json", "--json=true"})) format = Format::kapp_json;
  }
  return format;
}

// kapp-controller runs a program called kapp, and shows its standard error as the App's trouble.
bool changes_app_as_kapp(const std::vector<std::string>& words) {
  const bool is_kapp = std::string_view(program_invocation_short_name) == "kapp";
  return is_kapp && (is_among("deploy", words) || is_among("delete", words));
}

// In ASCII, because JSON lets some control characters stand that a terminal would act on.
std::string safe_json(const Json& document) {
  return document.dump(2, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) + "\n";
}

}  // namespace

Console::Console(const std::vector<std::string>& words)
    : format_(format_in(words)), is_in_kapps_place_(changes_app_as_kapp(words)) {}

void Console::configure(const GlobalOptions& options) {
  if (options.kapp_json && options.output != "text") {
    throw Error("--json and --output cannot be combined", "--json prints kapp's form, and -o json davit's.");
  }
  format_ = options.kapp_json ? Format::kapp_json : Format::text;
  if (options.output == "json") format_ = Format::json;
  if (options.output == "markdown") format_ = Format::markdown;
  columns_ = options.columns;
  bare_rows_ = !options.tty && isatty(STDOUT_FILENO) != 1;
  kapp_tables_ = format_ == Format::kapp_json || (format_ == Format::text && (bare_rows_ || !columns_.empty()));

  const std::string& when = options.color;
  if (!is_among(when, {"auto", "always", "never", "true", "false"})) {
    throw Error("--color: expected auto, always or never, not \"" + when + "\"");
  }
  const bool follows = is_among(when, {"auto", "true"}) && environment("NO_COLOR").empty();
  const bool forced = when == "always" || (follows && !is_among(environment("FORCE_COLOR"), {"", "0", "false"}));
  const auto has_colour = [&](int file) {
    return forced || (follows && environment("TERM") != "dumb" && isatty(file) == 1);
  };
  out_style_.colour = format_ == Format::text && has_colour(STDOUT_FILENO);
  err_style_.colour = has_colour(STDERR_FILENO);

  if (format_ != Format::json && format_ != Format::kapp_json) return;
  errors_ = {{"interrupted"}};
  set_exit_document(safe_json(closing_document(exit_signalled)));
  errors_.clear();
}

std::optional<Size> Console::screen() {
  winsize size{};
  if (environment("TERM") == "dumb" || ioctl(STDERR_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 ||
      size.ws_row == 0) {
    return std::nullopt;
  }
  return Size{size.ws_col, size.ws_row};
}

std::ostream& Console::out() {
  if (format_ != Format::text) return block_;
  err();
  return std::cout;
}

void Console::say(const std::string& line) {
  if (format_ == Format::text && !bare_rows_) {
    out() << out_style_(line) << '\n' << std::flush;
  } else {
    notice(line);
  }
}

Json Console::apart(const std::function<void()>& part) {
  Json whole = std::exchange(document_, Json::object());
  const auto known_errors = std::ssize(errors_);
  const auto known_warnings = std::ssize(warnings_);
  try {
    part();
  } catch (const Error& thrown) {
    error(thrown.problems());
  }
  document_.update({{"errors", render::diagnostics_json({errors_.begin() + known_errors, errors_.end()})},
                    {"warnings", render::diagnostics_json({warnings_.begin() + known_warnings, warnings_.end()})}});
  return std::exchange(document_, std::move(whole));
}

void Console::print_manifests(const Objects& objects) {
  for (const Object& object : objects) out() << "---\n" << manifest::to_yaml(object.body());
}

void Console::table(const KappTable& table) {
  if (format_ == Format::kapp_json) {
    tables_.push_back(table_json(table, columns_));
  } else {
    print_kapp_table(out(), table, columns_, bare_rows_);
  }
}

void Console::name_cluster(const std::string& line) {
  if (!is_among(line, lines_)) lines_.insert(lines_.begin(), line);
}

void Console::notice(const std::string& text) {
  lines_.push_back(text);
  err() << err_style_(text) + "\n";
}

void Console::warn(const Diagnostic& warning) {
  warnings_.push_back(warning);
  lines_.push_back("Warning: " + warning.message);
  render::print_warning(err(), warning, err_style_);
}

void Console::warn(const Diagnostics& warnings) {
  for (const Diagnostic& warning : warnings) warn(warning);
}

void Console::error(const Diagnostics& problems) {
  errors_.insert(errors_.end(), problems.begin(), problems.end());
  err();
  // A hint that several share in a row stands once, after the last.
  for (std::size_t next = 1; next <= problems.size(); ++next) {
    Diagnostic problem = problems[next - 1];
    if (next < problems.size() && problems[next].hint == problem.hint) problem.hint.clear();
    render::print_error(std::cerr, problem, err_style_);
  }
}

kube::Client::Listeners Console::listeners(const GlobalOptions& options) {
  const auto locked = [this](auto print) -> kube::Client::Listener {
    return [this, print](const std::string& text) {
      const std::scoped_lock lock(mutex);
      print(text);
    };
  };
  const auto warn_once = [this](const std::string& text) {
    if (server_warnings_.insert(text).second) warn(Diagnostic{"the server says: " + text});
  };
  const auto trace = [this](const std::string& text) {
    err() << err_style_("debug: " + text, render::Colour::dim) + "\n";
  };
  return {options.server_warnings ? locked(warn_once) : nullptr, locked(std::bind_front(&Console::notice, this)),
          options.debug ? locked(trace) : nullptr};
}

std::ostream& Console::err() {
  if (std::exchange(drawn_, false)) std::cerr << erase_below;
  set_drawn(false);
  if (is_in_kapps_place_ && format_ == Format::text && !bare_rows_ && !screen()) return std::cout << std::unitbuf;
  return std::cerr;
}

// The cursor goes back to the first line, so erasing needs no count of lines, which a resize would make wrong.
void Console::redraw(const std::vector<std::string>& lines) {
  std::string text = fmt::format("{}{}\r", erase_below, join(lines, "\n"));
  if (lines.size() > 1) text += fmt::format("\x1b[{}A", lines.size() - 1);
  std::cout.flush();
  std::cerr << text;
  drawn_ = true;
  set_drawn(true);
}

bool Console::confirm(const std::string& question, bool input_is_taken) {
  std::ifstream terminal;
  if (input_is_taken && isatty(STDERR_FILENO) == 1) terminal.open("/dev/tty");
  if (!terminal.is_open() && (input_is_taken || isatty(STDIN_FILENO) != 1)) {
    throw Error("there is no terminal to ask for approval on", "Pass --yes to go ahead without asking.");
  }
  err() << err_style_(question) << " [y/N] ";
  // While a run is writing, a signal does not end the process, and has to end the question.
  pollfd input{.fd = STDIN_FILENO, .events = POLLIN};
  while (!terminal.is_open() && poll(&input, 1, 100) <= 0) {
    if (stop_signal() != 0) return false;
  }
  std::string answer;
  if (!std::getline(terminal.is_open() ? terminal : std::cin, answer)) std::cerr << '\n';
  return is_among(lower(trim(answer)), {"y", "yes"});
}

Json Console::closing_document(int exit_code) const {
  if (format_ == Format::json) {
    Json document = document_;
    document.update({{"version", 1},
                     {"errors", render::diagnostics_json(errors_)},
                     {"warnings", render::diagnostics_json(warnings_)}});
    return document;
  }
  std::vector<std::string> causes;
  for (const Diagnostic& each : errors_) {
    causes.push_back((each.where.file.empty() ? "" : each.where.str() + ": ") + each.message);
  }
  std::vector<std::string> lines = lines_;
  lines.push_back(exit_code == exit_error || exit_code >= exit_signalled ? "kapp: Error: " + join(causes, "\n")
                                                                         : "Succeeded");
  return {
      {"Tables", tables_}, {"Blocks", block_.view().empty() ? Json() : Json::array({block_.str()})}, {"Lines", lines}};
}

void Console::finish(int exit_code) {
  err();
  set_exit_document("");
  if (format_ == Format::markdown) {
    std::cout << (errors_.empty() || !block_.view().empty() ? block_.str() : render::errors_markdown(errors_));
  } else if (format_ != Format::text) {
    std::cout << safe_json(closing_document(exit_code));
  }
}

}  // namespace davit::cli
