// The user's terminal or pipeline. Results go to standard output; progress and errors go to standard error.
#pragma once

#include <mutex>
#include <sstream>

#include "args/options.hpp"
#include "kube/client.hpp"
#include "render/text.hpp"
#include "ui/kapp_table.hpp"

namespace davit::cli {

enum class Format : std::uint8_t { text, json, markdown, kapp_json };

struct Size {
  std::size_t columns = 100;
  std::size_t rows = 24;
};

class Console {
 public:
  // The format is taken from the words as they stand, so that even a usage error is reported in it.
  explicit Console(const std::vector<std::string>& words);
  void configure(const GlobalOptions& options);

  [[nodiscard]] Format format() const { return format_; }
  [[nodiscard]] render::Style out_style() const { return out_style_; }
  [[nodiscard]] render::Style err_style() const { return err_style_; }
  // Of the terminal on standard error, if there is one that can redraw lines.
  [[nodiscard]] static std::optional<Size> screen();

  // Results. Each goes where the format has a place for it, or nowhere.
  std::ostream& out();
  void say(const std::string& line);
  Json& document() { return document_; }
  // Gives `part` a document of its own, and returns that, with its errors and warnings. An error ends only the part.
  Json apart(const std::function<void()>& part);
  void print_manifests(const Objects& objects);
  void table(const KappTable& table);
  [[nodiscard]] bool wants_kapp_tables() const { return kapp_tables_; }
  void name_cluster(const std::string& line);

  void notice(const std::string& text);
  void warn(const Diagnostic& warning);
  void warn(const Diagnostics& warnings);
  void error(const Diagnostics& problems);
  // Standard error, with any live view taken off it. In kapp's place it is standard output, where kapp reports.
  std::ostream& err();

  // Draws these lines below the cursor, in place of the last ones.
  void redraw(const std::vector<std::string>& lines);

  // Asks on the terminal, which need not be standard input if that brought the manifests. Throws if there is none.
  [[nodiscard]] bool confirm(const std::string& question, bool input_is_taken);

  // Prints the one document that a format other than text has.
  void finish(int exit_code);

  // For what a client says, on any thread: the server's warnings, its silence, and the trace of --debug.
  kube::Client::Listeners listeners(const GlobalOptions& options);
  std::mutex mutex;  // For all of the above, while the apps of a stack have their threads.

 private:
  [[nodiscard]] Json closing_document(int exit_code) const;

  Format format_ = Format::text;
  bool is_in_kapps_place_ = false;
  render::Style out_style_;
  render::Style err_style_;
  bool kapp_tables_ = false;
  bool bare_rows_ = false;
  std::vector<std::string> columns_;
  bool drawn_ = false;

  Json document_ = Json::object();
  std::ostringstream block_;
  Json tables_;
  std::vector<std::string> lines_;
  Diagnostics warnings_;
  Diagnostics errors_;
  std::set<std::string> server_warnings_;
};

}  // namespace davit::cli
