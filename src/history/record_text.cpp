#include "history/record_text.hpp"

#include <algorithm>

#include "base/hash/digest.hpp"
#include "base/secrets/patterns.hpp"
#include "base/secrets/redaction.hpp"
#include "record/json/record_json.hpp"
#include "record/json/unknown_fields.hpp"

namespace hiwater {
namespace {

bool has_a_secret_parameter(const json::Node& results) {
  return std::ranges::any_of(results.items(), [](const json::Node& result) {
    const auto params = result.find("params");
    return params && std::ranges::any_of(params->members(), [](const auto& member) {
             return is_secret_name(member.first);
           });
  });
}

/// Masks secrets in names, parameters and commands. Other members are copied, known or not.
void write_results_without_secrets(json::Writer& out, const json::Node& results) {
  out.objects(results.items(), [&](const json::Node& result) {
    for (const auto& [name, value] : result.members()) {
      if (name == "name") {
        out.field(name, redacted_name(std::string(value.text())));
      } else if (name == "params") {
        write_params(out.key(name), params_at(result, name));
      } else if (name == "command") {
        out.key(name).array(redacted_arguments(texts_at(result, name)));
      } else {
        write_node(out.key(name), value);
      }
    }
  });
}

}  // namespace

RecordText serialise_record(const Record& record) {
  RecordText text{.heading = heading_json(record),
                  .results = results_json(record),
                  .result_count = record.results.size()};
  // An import may hold thousands of small records, so their spare capacity adds up.
  if (text.results.size() < mib) text.results.shrink_to_fit();
  text.origin = text.id = digest_of(text.heading + digest_of(text.results));
  return text;
}

void add_unknown_fields(RecordText& text, const Record& record) {
  if (record.unknown_fields.empty()) return;
  const json::Document unknown(record.unknown_fields, "record");
  text.heading = with_unknown_fields(text.heading, unknown.root()) + '\n';
  if (const auto unknown_in_results = unknown_fields_within(unknown.root(), "results"))
    text.results = with_unknown_fields(text.results, *unknown_in_results);
  const std::string unknown_digest = digest_of(record.unknown_fields);
  text.id = digest_of(text.id + unknown_digest);
  text.origin = digest_of(text.origin + unknown_digest);
}

std::string to_json_line(const RecordText& text, const std::string& location) {
  const json::Document heading(text.heading, location);
  const json::Document results(text.results, location);
  if (results.root().kind() != json::Node::Kind::array) results.root().reject("expected a list");
  // Records from earlier releases may contain unmasked secrets.
  const bool may_hold_secrets =
      needs_redaction(text.results) || has_a_secret_parameter(results.root());
  json::Writer out;
  out.object([&] {
    for (const auto& [name, value] : heading.root().members()) {
      if (name != "results") {
        write_node(out.key(name), value);
      } else if (may_hold_secrets) {
        write_results_without_secrets(out.key(name), results.root());
      } else {
        out.key(name).raw(text.results);
      }
    }
  });
  return out.line();
}

}  // namespace hiwater
