#include "base/option.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace davit {
namespace {

Json of_type(const char* type) { return {{"type", type}}; }

template <class Value>
OptionValue as_it_is(Json schema, Value* value) {
  return {std::move(schema), [value](const Json& given, const std::string&) { given.get_to(*value); },
          [value] { return Json(*value); }};
}

template <class Value>
OptionValue as_it_is(Json schema, std::optional<Value>* value) {
  return {std::move(schema), [value](const Json& given, const std::string&) { *value = given.get<Value>(); },
          [value] { return *value ? Json(**value) : Json(); }};
}

OptionValue at_least(std::int64_t least, OptionValue value) {
  value.schema["minimum"] = least;
  value.set = [least, set = value.set](const Json& given, const std::string& name) {
    if (given < 0 && least == 0) throw Error(name + " cannot be negative");
    if (given < least)
      throw Error(fmt::format("{}: expected a number of {} or more, not \"{}\"", name, least, to_json(given)));
    set(given, name);
  };
  return value;
}

}  // namespace

Json list_schema() { return {{"type", "array"}, {"items", of_type("string")}}; }
Json map_schema() { return {{"type", "object"}, {"additionalProperties", of_type("string")}}; }

OptionValue::OptionValue(bool* value) : OptionValue(as_it_is(of_type("boolean"), value)) {}
OptionValue::OptionValue(std::optional<bool>* value) : OptionValue(as_it_is(of_type("boolean"), value)) {}
OptionValue::OptionValue(std::string* value) : OptionValue(as_it_is(of_type("string"), value)) {}
OptionValue::OptionValue(std::vector<std::string>* value) : OptionValue(as_it_is(list_schema(), value)) {}
OptionValue::OptionValue(std::int64_t* value) : OptionValue(as_it_is(of_type("integer"), value)) {}
OptionValue::OptionValue(std::optional<std::int64_t>* value) : OptionValue(as_it_is(of_type("integer"), value)) {}
OptionValue::OptionValue(std::size_t* value) : OptionValue(at_least(1, as_it_is(of_type("integer"), value))) {}
OptionValue::OptionValue(std::optional<std::size_t>* value)
    : OptionValue(at_least(0, as_it_is(of_type("integer"), value))) {}

OptionValue::OptionValue(Duration* value)
    : schema(of_type("string")), get([value] { return format_duration(*value); }) {
  set = [value](const Json& given, const std::string& name) {
    const std::optional<Duration> duration = parse_duration(text_of(given));
    if (!duration)
      throw Error(fmt::format("{}: {} is not a duration", name, to_json(given)), "Write it like 30s, 5m or 1h30m.");
    *value = *duration;
  };
  schema["format"] = "go-duration";
}

std::string long_name(const Option& option) {
  const std::vector<std::string> names = split(option.names, ',');
  return names.size() > 1 && names[0].size() == 2 ? names[1] : names[0];
}

}  // namespace davit
