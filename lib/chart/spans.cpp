#include "chart/spans.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <re2/re2.h>

#include "base/bytes.hpp"
#include "base/text.hpp"

namespace davit::chart {
namespace {

using SpanKind = Span::Kind;
using Stretches = std::vector<std::string_view>;

constexpr const char* pem_form = R"(-----BEGIN [A-Z ]+-----[^-]+-----END [A-Z ]+-----)";
constexpr const char* bcrypt_form = R"(\$2[aby]\$\d\d\$[./A-Za-z0-9]{53})";
constexpr const char* uuid_form = R"([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})";
constexpr const char* encoded_pem_form = R"(LS0tLS1CRUdJTi[A-Za-z0-9+/]+=*)";
// Seconds since 1970, or a date as Go's usual layouts give it.
constexpr const char* time_form =
    R"(\b(?:[12]\d{9}(?:\d{3}){0,3}\b|20\d\d[-./]?\d\d[-./]?\d\d(?:[T _-]?\d\d[:-]?\d\d(?:[:-]?\d\d)?(?:\.\d+)?)?)"
    R"((?: [-+]\d{4} \S+ m=\+[\d.]+)?))";

Stretches matches_in(std::string_view text, const RE2& form) {
  Stretches found;
  re2::StringPiece match;
  for (std::size_t at = 0; form.Match({text.data(), text.size()}, at, text.size(), RE2::UNANCHORED, &match, 1);) {
    found.emplace_back(match.data(), match.size());
    at = static_cast<std::size_t>(match.data() - text.data()) + match.size();
  }
  return found;
}

std::size_t offset_in(std::string_view text, std::string_view part) {
  return static_cast<std::size_t>(part.data() - text.data());
}

bool is_alphanumeric(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0; }
bool is_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

bool is_near(std::string time, Timestamp now) {
  constexpr std::chrono::days day{1};
  std::erase_if(time, [](char c) { return !is_digits({&c, 1}); });
  const Timestamp as_seconds{std::chrono::seconds(parse_integer(time.substr(0, 10)).value_or(0))};
  const auto is_date_of = [&](Timestamp each) {
    return time.starts_with(replace_all(format_timestamp(each).substr(0, 10), "-", ""));
  };
  return std::chrono::abs(as_seconds - now) < day || is_date_of(now - day) || is_date_of(now) || is_date_of(now + day);
}

bool is_text_in_base64(const std::string& text) {
  constexpr std::size_t shortest = 8;
  const std::string plain = base64_decode(text).value_or("");
  const auto is_printable = [](char c) { return c == '\n' || (c >= ' ' && c <= '~'); };
  return plain.size() >= shortest && std::ranges::all_of(plain, is_printable) && base64_encode(plain) == text;
}

bool are_equal(const auto& samples) { return std::ranges::count(samples, samples.front()) == std::ssize(samples); }

// Takes the samples apart at ever smaller pieces that they have in common.
class SpanFinder {
 public:
  SpanFinder(std::string_view first, std::optional<Timestamp> now) : first_(first), now_(now) {}

  std::vector<Span> spans;

  void at_known_forms(const Stretches& samples) {
    static const RE2 forms(join({pem_form, bcrypt_form, uuid_form, encoded_pem_form}, "|"), RE2::Latin1);
    const auto take = [&](const Stretches& each) {
      const std::string_view text = each.front();
      if (!are_equal(each))
        add(text[0] == '-' ? SpanKind::pem : (text[0] == '$' ? SpanKind::bcrypt : SpanKind::token), each);
    };
    if (!divide(samples, forms, take, [&](const Stretches& rest) { at_times(rest); })) at_times(samples);
  }

 private:
  // Gives each match of `form` and each stretch between matches to a function. False if the samples differ in how many.
  static bool divide(Stretches samples, const RE2& form, const auto& on_match, const auto& on_rest) {
    std::vector<Stretches> matches;
    for (const std::string_view each : samples) {
      if (matches.emplace_back(matches_in(each, form)).size() != matches.front().size()) return false;
    }
    for (std::size_t index = 0; index < matches.front().size(); ++index) {
      Stretches before;
      Stretches match;
      for (std::size_t sample = 0; sample < samples.size(); ++sample) {
        const std::size_t start = offset_in(samples[sample], match.emplace_back(matches[sample][index]));
        before.push_back(samples[sample].substr(0, start));
        samples[sample].remove_prefix(start + match.back().size());
      }
      on_rest(before);
      on_match(match);
    }
    on_rest(samples);
    return true;
  }

  void at_times(const Stretches& samples) {
    static const RE2 form(time_form, RE2::Latin1);
    const auto rest = [&](const Stretches& each) { at_lines(each); };
    const auto take = [&](const Stretches& each) {
      now_&& is_near(std::string(each.front()), *now_) ? add(SpanKind::time, each) : rest(each);
    };
    if (!now_ || !divide(samples, form, take, rest)) rest(samples);
  }

  void at_lines(const Stretches& samples) {
    static const RE2 line_end("\n");
    const auto line = [&](const Stretches& each) { in_line(each); };
    if (!are_equal(samples) && !divide(samples, line_end, line, line)) add(SpanKind::unknown, samples);
  }

  // A random number need not have the same length each time.
  void in_line(const Stretches& samples) {
    static const RE2 number(R"(\b\d+\b)", RE2::Latin1);
    const auto has_first_size = [&](std::string_view each) { return each.size() == samples.front().size(); };
    if (std::ranges::all_of(samples, has_first_size)) return by_position(samples);
    const std::size_t known = spans.size();
    bool is_aligned = true;
    const auto take = [&](const Stretches& each) { are_equal(each) ? void() : add(SpanKind::token, each); };
    const auto rest = [&](const Stretches& each) {
      is_aligned = is_aligned && std::ranges::all_of(each, [&](auto one) { return one.size() == each.front().size(); });
      if (is_aligned) by_position(each);
    };
    if (divide(samples, number, take, rest) && is_aligned) return;
    spans.resize(known);
    add(SpanKind::unknown, samples);
  }

  // Random characters agree now and then, so a span takes in the whole word around what differs.
  void by_position(const Stretches& samples) {
    const std::string_view first = samples.front();
    const auto differs = [&](std::size_t at) {
      return std::ranges::any_of(samples, [&](std::string_view each) { return each[at] != first[at]; });
    };
    for (std::size_t begin = 0; begin < first.size(); ++begin) {
      std::size_t end = begin;
      bool is_random = false;
      for (; end < first.size() && (differs(end) || is_alphanumeric(first[end])); ++end) is_random |= differs(end);
      // The padding of base64.
      while (is_random && end < first.size() && first[end] == '=' && (end - begin) % 4 > 1) ++end;
      Stretches word;
      for (const std::string_view each : is_random ? samples : Stretches())
        word.push_back(each.substr(begin, end - begin));
      if (is_random) add(SpanKind::token, word);
      begin = is_random ? end - 1 : end;
    }
  }

  void add(SpanKind kind, const Stretches& samples) {
    Span& span = spans.emplace_back(Span{kind, offset_in(first_, samples.front()), {samples.begin(), samples.end()}});
    if (!std::ranges::all_of(span.samples, is_text_in_base64)) return;
    Samples decoded;
    for (const std::string& each : span.samples) decoded.push_back(base64_decode(each).value_or(""));
    span.kind = SpanKind::base64;
    span.parts = spans_in(decoded, now_);
  }

  std::string_view first_;
  std::optional<Timestamp> now_;
};

std::set<char> classes_in(std::string_view text) {
  std::set<char> classes;
  for (const char c : text) classes.insert(!is_alphanumeric(c) ? '!' : (c <= '9' ? '0' : (c <= 'Z' ? 'A' : 'a')));
  return classes;
}

bool is_short_number(std::string_view text) { return text.size() <= 5 && is_digits(text); }

// Whether the chart could have made `text`: it has the alphabet of the samples, and the ends on which they all agree.
bool is_like_token(std::string_view text, const Samples& samples) {
  const std::string& first = samples.front();
  const auto is_fixed = [&](std::size_t at) {
    return std::ranges::all_of(samples, [&](const std::string& each) { return each[at] == first[at]; });
  };
  for (std::size_t at = 0; is_fixed(at); ++at) {
    if (text[at] != first[at]) return false;
  }
  for (std::size_t at = first.size() - 1; is_fixed(at); --at) {
    if (text[at] != first[at]) return false;
  }
  // A few samples of base64 often lack its two symbols.
  const std::set<char> known = classes_in(join(samples, ""));
  std::string own(text);
  if (first.size() % 4 == 0 && known.contains('A') && known.contains('a'))
    std::erase_if(own, [](char c) { return c == '+' || c == '/'; });
  return std::ranges::includes(known, classes_in(own));
}

Stretches candidates_for(const Span& span, std::string_view text, std::string_view earlier) {
  static const RE2 pem(pem_form, RE2::Latin1);
  static const RE2 hash(bcrypt_form, RE2::Latin1);
  static const RE2 moment(time_form, RE2::Latin1);
  static const RE2 encoded("[A-Za-z0-9+/]{8,}=*", RE2::Latin1);
  static const std::map<SpanKind, const RE2*> forms{
      {SpanKind::pem, &pem}, {SpanKind::bcrypt, &hash}, {SpanKind::time, &moment}, {SpanKind::base64, &encoded}};
  static const RE2 number(R"(\b\d+\b)", RE2::Latin1);
  if (forms.contains(span.kind)) return matches_in(earlier, *forms.at(span.kind));
  const std::size_t size = span.samples.front().size();
  if (span.kind == SpanKind::unknown) {
    const std::size_t around = text.size() - size;
    const bool fits = earlier.size() > around && earlier.starts_with(text.substr(0, span.begin)) &&
                      earlier.ends_with(text.substr(span.end()));
    return fits ? Stretches{earlier.substr(span.begin, earlier.size() - around)} : Stretches();
  }
  const auto has_other_size = [&](const std::string& each) { return each.size() != size; };
  if (std::ranges::all_of(span.samples, is_short_number) || std::ranges::any_of(span.samples, has_other_size))
    return matches_in(earlier, number);
  // The end of the text counts as a line's.
  const auto neighbour = [](std::string_view of, std::size_t at) { return at < of.size() ? of[at] : '\n'; };
  Stretches found;
  for (std::size_t at = 0; at + size <= earlier.size(); ++at) {
    const std::string_view each = earlier.substr(at, size);
    if (neighbour(earlier, at - 1) == neighbour(text, span.begin - 1) &&
        neighbour(earlier, at + size) == neighbour(text, span.end()) && is_like_token(each, span.samples) &&
        !contains(text, each))
      found.push_back(each);
  }
  return found;
}

// How many characters around the two are the same.
std::size_t shared_context(std::string_view text, const Span& span, std::string_view earlier, std::string_view found) {
  constexpr std::size_t most = 64;
  const std::size_t begin = offset_in(earlier, found);
  std::size_t before = 0;
  while (before < std::min({most, begin, span.begin}) && earlier[begin - before - 1] == text[span.begin - before - 1])
    ++before;
  const std::string_view rest = text.substr(span.end(), most);
  // What names a value stands before it.
  return (most * before) +
         static_cast<std::size_t>(std::ranges::mismatch(rest, earlier.substr(begin + found.size())).in1 - rest.begin());
}

}  // namespace

bool is_hex(std::string_view text) { return text.find_first_not_of("0123456789abcdef") == std::string_view::npos; }

std::vector<Span> spans_in(const Samples& samples, std::optional<Timestamp> now) {
  SpanFinder finder(samples.front(), now);
  finder.at_known_forms({samples.begin(), samples.end()});
  return std::move(finder.spans);
}

std::vector<std::optional<std::string>> earlier_spans(const std::string& text, const std::vector<Span>& spans,
                                                      const std::string& earlier) {
  std::multimap<std::size_t, std::pair<std::size_t, std::string_view>, std::greater<>> best_first;
  for (std::size_t index = 0; index < spans.size(); ++index) {
    for (const std::string_view each : candidates_for(spans[index], text, earlier))
      best_first.emplace(shared_context(text, spans[index], earlier, each), std::pair(index, each));
  }
  std::vector<std::optional<std::string>> found(spans.size());
  std::set<const char*> taken;
  for (const auto& [context, match] : best_first) {
    if (!found[match.first] && taken.insert(match.second.data()).second) found[match.first] = match.second;
  }
  return found;
}

}  // namespace davit::chart
