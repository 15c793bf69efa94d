#include "manifest/reader.hpp"

#include <atomic>
#include <future>
#include <iconv.h>
#include <thread>

#include <fmt/core.h>

#include "base/text.hpp"

namespace davit::manifest {
namespace {

constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

std::optional<std::string> from_utf16(std::string bytes) {
  const std::unique_ptr<void, decltype(&iconv_close)> converter(iconv_open("UTF-8", "UTF-16"), iconv_close);
  std::string text(bytes.size() * 2, '\0');
  char* in = bytes.data();
  char* out = text.data();
  std::size_t in_left = bytes.size();
  std::size_t out_left = text.size();
  iconv(converter.get(), &in, &in_left, &out, &out_left);
  if (in_left != 0) return std::nullopt;
  text.resize(text.size() - out_left);
  return text;
}

// Like kubectl, this drops the CR of CRLF, ends the last line, and reads a byte that is not UTF-8 as U+FFFD.
std::string normalise(std::string_view bytes, const std::string& file, Diagnostics& warnings) {
  std::string text;
  text.reserve(bytes.size() + 1);
  bool warned = false;
  while (!bytes.empty()) {
    const auto* unusual =
        std::ranges::find_if(bytes, [](char c) { return c == '\r' || static_cast<unsigned char>(c) >= 0x80; });
    text.append(bytes.begin(), unusual);
    bytes = {unusual, bytes.end()};
    if (bytes.empty()) break;
    const std::size_t length = utf8_length(bytes);
    const bool at_line_start = text.empty() || text.back() == '\n';
    if (length == 0) {
      const int line = warned ? 0 : static_cast<int>(std::ranges::count(text, '\n')) + 1;
      if (!warned) {
        warnings.push_back(
            {"this is not UTF-8; such bytes are read as U+FFFD", {file, line}, "Save the file as UTF-8."});
      }
      warned = true;
      text += "\xEF\xBF\xBD";
    } else if (bytes[0] == '\r') {
      if (!bytes.starts_with("\r\n")) text += '\n';
    } else if (!at_line_start || !bytes.starts_with(byte_order_mark)) {
      text += bytes.substr(0, length);
    }
    bytes.remove_prefix(std::max<std::size_t>(length, 1));
  }
  if (!text.ends_with('\n')) text += '\n';
  return text;
}

bool is_separator(std::string_view line) {
  if (!line.starts_with("---")) return false;
  const std::string_view rest = trim(line.substr(3));
  return rest.empty() || rest.starts_with('#');
}

void read_section(const Section& section, Reading& reading) {
  if (!trim(section.text).starts_with('{')) {
    read_yaml(section, reading);
    return;
  }
  // What opens with a brace is JSON, or else YAML in flow style. If it is neither, it was likelier meant as JSON.
  const auto json_problem = read_json(section, reading);
  if (!json_problem || reading.values > max_values) return;
  const std::size_t known = reading.problems.size();
  read_yaml(section, reading);
  if (reading.problems.size() > known && trim(trim(section.text).substr(1)).starts_with('"')) {
    reading.problems.back() = *json_problem;
  }
}

// A section, and what has come of it.
struct Piece {
  std::size_t file = 0;
  Section section;
  Reading reading;
};

void split_into_pieces(std::string_view text, const std::string& file, std::size_t index, std::vector<Piece>& pieces) {
  // Templates leave many documents that hold only a comment.
  constexpr std::size_t most_sections = 4 * max_objects;
  std::size_t start = 0;
  int start_line = 1;
  int line = 1;
  for (std::size_t at = 0; start < text.size(); ++line) {
    const std::size_t next = at == text.size() ? at : text.find('\n', at) + 1;
    if (at == text.size() || is_separator(text.substr(at, next - at))) {
      pieces.push_back({index, {text.substr(start, at - start), {file, start_line}}});
      if (pieces.size() > most_sections) {
        throw Error(fmt::format("the input holds more than {} objects or {} documents", max_objects, most_sections), "",
                    pieces.back().section.start);
      }
      start = next;
      start_line = line + 1;
    }
    at = next;
  }
}

class PieceReader {
 public:
  explicit PieceReader(std::vector<Piece>& pieces) : pieces_(pieces) {}

  void run() {
    // A piece learns of the others' values only when it begins, so the large ones are not read side by side.
    constexpr std::size_t largest_shared = std::size_t{2} << 20U;
    constexpr std::size_t bytes_for_a_thread = 20'000;
    constexpr std::size_t most_threads = 8;
    std::vector<Piece*> shared;
    std::size_t bytes = 0;
    for (Piece& piece : pieces_) {
      if (piece.section.text.size() > largest_shared) {
        read(piece);
      } else {
        shared.push_back(&piece);
        bytes += piece.section.text.size();
      }
    }
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
      for (std::size_t i = next++; i < shared.size(); i = next++) read(*shared[i]);
    };
    const auto threads =
        std::min<std::size_t>({std::thread::hardware_concurrency(), most_threads, bytes / bytes_for_a_thread});
    std::vector<std::future<void>> helpers;
    while (helpers.size() + 1 < threads) {
      helpers.push_back(std::async(std::launch::async | std::launch::deferred, work));
    }
    work();
    for (std::future<void>& helper : helpers) helper.get();
  }

 private:
  void read(Piece& piece) {
    const std::size_t before = piece.reading.values = values_;
    if (before <= max_values) read_section(piece.section, piece.reading);
    values_ += piece.reading.values - before;
    if (values_ > max_values) {
      throw Error(fmt::format("the input holds more than {} values", max_values), "Split it into several apps.",
                  piece.section.start);
    }
    if (warnings_.fetch_add(piece.reading.warnings.size()) > max_warnings) piece.reading.warnings = Diagnostics();
  }

  std::vector<Piece>& pieces_;
  std::atomic<std::size_t> values_ = 0;
  std::atomic<std::size_t> warnings_ = 0;
};

}  // namespace

std::vector<Reading> read_documents(std::vector<File> files) {
  std::vector<Reading> readings(files.size());
  std::vector<std::shared_ptr<const std::string>> texts;
  std::vector<Piece> pieces;
  for (std::size_t i = 0; i < files.size(); ++i) {
    File& file = files[i];
    if (file.bytes.starts_with("\xFF\xFE") || file.bytes.starts_with("\xFE\xFF")) {
      auto converted = from_utf16(std::move(file.bytes));
      if (!converted) {
        readings[i].problems.push_back({"the file begins as UTF-16, but is not", {file.name, 1}, "Save it as UTF-8."});
      }
      file.bytes = std::move(converted).value_or("");
    }
    texts.push_back(
        std::make_shared<const std::string>(normalise(std::exchange(file.bytes, {}), file.name, readings[i].warnings)));
    split_into_pieces(*texts.back(), file.name, i, pieces);
  }
  PieceReader(pieces).run();
  for (Piece& piece : pieces) {
    Reading& reading = readings[piece.file];
    for (Document& document : piece.reading.documents) {
      document.text = {texts[piece.file], piece.section.text, piece.section.start.line};
    }
    append(reading.documents, std::move(piece.reading.documents));
    append(reading.problems, std::move(piece.reading.problems));
    append(reading.warnings, std::move(piece.reading.warnings));
  }
  return readings;
}

Reading read_documents(std::string bytes, const std::string& file) {
  std::vector<File> files;
  files.push_back({file, std::move(bytes)});
  return std::move(read_documents(std::move(files)).front());
}

Json read_value(const std::string& text) {
  Reading reading = read_documents(text, "");
  return reading.problems.empty() && reading.documents.size() == 1 ? std::move(reading.documents.front().value)
                                                                   : Json();
}

}  // namespace davit::manifest
