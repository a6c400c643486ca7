#pragma once

#include "cli/args/option.hpp"

namespace hiwater {

constexpr Switch help_option{{"help", nullptr, "show this text", 'h'}};
constexpr TextOption json_option{{"json", "FILE", "write the result as JSON; - is standard output",
                                  0, output_file(OutputKind::answer)}};
/// The same flag, for the commands whose JSON is records.
constexpr TextOption record_json_option{{json_option.name, json_option.value_name, json_option.help,
                                         0, output_file(OutputKind::records)}};
constexpr Switch save_option{{"save", nullptr, "add the record to the history"}};
constexpr TextOption db_option{
    {"db", "PATH",
     "the history: a file, or postgresql://…; HIWATER_DB or .hiwater/history.db by default"}};
constexpr TextOption gpu_option{
    {"gpu", "LIST", "indices, UUIDs or PCI addresses; or all, or none"}};

}  // namespace hiwater
