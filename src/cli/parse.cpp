// The only file that compiles CLI11.
#include "cli/parse.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <nlohmann/json.hpp>

#include "case/settings.hpp"
#include "cli/version.hpp"
#include "pagefall/errors.hpp"
#include "support/text.hpp"

namespace pagefall::cli {
namespace {

constexpr const char* case_group = "Cases (lists multiply; defaults are in brackets)";

bool is_case_flag(const Command& command, const std::string& name) {
  return command.case_keys && std::ranges::count(case_keys(), name, &Key::name) > 0 &&
         std::ranges::count(command.flags, name, &Flag::name) == 0;
}

std::string overview() {
  std::string text =
      "Pagefall measures and predicts how kernels behave under CUDA managed memory.\n"
      "Usage: pagefall SUBCOMMAND [OPTIONS]\n\nSubcommands:\n";
  for (const auto& [name, command] : commands())
    text += fmt::format("  {:<12}{}\n", name, command.summary);
  return text +
         "\nExamples:\n"
         "  pagefall list\n"
         "  pagefall predict gemm --size 4GiB --policy um --policy B=ab+pf --ratio 0:2.5:0.5\n"
         "  pagefall run gemm --policy dev -o gemm.h5\n\n"
         "`pagefall SUBCOMMAND --help` gives its options, and `pagefall --version` this build's.\n";
}

/// For scripts/write-reference. The layout of `--help` changes with CLI11's version.
std::string help_as_json() {
  nlohmann::json all = nlohmann::json::array();
  for (const auto& [name, command] : commands()) {
    nlohmann::json flags = nlohmann::json::array();
    for (const Flag& flag : all_flags(command)) {
      if (flag.hidden) continue;
      flags.push_back({{"name", flag.name},
                       {"value", flag.value_name},
                       {"help", flag.help},
                       {"of_case", is_case_flag(command, flag.name)}});
    }
    all.push_back({{"name", name}, {"summary", command.summary}, {"flags", flags}});
  }
  return all.dump(2) + "\n";
}

const Command& find_command(const std::string& name) {
  if (const auto found = commands().find(name); found != commands().end()) return found->second;
  if (name.starts_with('-')) throw BadInput(unknown_choice("flag", name, {"--help", "--version"}));
  std::vector<std::string> names;
  for (const auto& each : commands()) names.push_back(each.first);
  throw BadInput(unknown_choice("subcommand", name, names));
}

void describe(CLI::App& app, const Command& command) {
  app.allow_extras();
  app.get_formatter()->column_width(32);
  for (const Positional& positional : command.positionals) {
    CLI::Option* option = app.add_option(positional.name, CLI::callback_t(), positional.help);
    option->required(positional.required);
    if (positional.many) option->expected(1, -1)->allow_extra_args();
  }
  for (const Flag& flag : all_flags(command)) {
    const std::string names = (flag.name == "output" ? "-o,--" : "--") + flag.name;
    CLI::Option* option = app.add_option(names, CLI::callback_t(), flag.help);
    option->type_name(flag.value_name)->take_all();
    if (flag.value_name.empty()) option->expected(0);
    if (is_case_flag(command, flag.name)) option->group(case_group);
    if (flag.hidden) option->group("");
  }
  std::string footer;
  if (!command.trailing.empty()) footer = "After the options: -- " + command.trailing + "\n\n";
  if (!command.examples.empty()) footer += "Examples:\n  " + joined(command.examples, "\n  ");
  app.footer(footer);
}

void refuse_leftovers(const CLI::App& app, const Command& command) {
  for (const std::string& word : app.remaining()) {
    if (word == "--") continue;
    if (!word.starts_with('-')) {
      const std::string remedy =
          command.trailing.empty() ? "" : "; put -- before " + command.trailing;
      throw BadInput(fmt::format("{} does not expect {}{}", command.name, in_quotes(word), remedy));
    }
    std::vector<std::string> names{"--help"};
    for (const Flag& flag : all_flags(command))
      if (!flag.hidden) names.push_back("--" + flag.name);
    throw BadInput(unknown_choice("flag", word.substr(0, word.find('=')), names));
  }
}

Format parse_format(const std::string& value) {
  const std::vector<std::string> names{"table", "csv", "json"};  // In the order of `Format`.
  const auto found = std::ranges::find(names, lower_case(value));
  if (found == names.end()) throw BadInput("--format: " + unknown_choice("format", value, names));
  return Format(found - names.begin());
}

void take_flag(Arguments& arguments, const Command& command, const Flag& flag,
               const std::string& value) {
  const std::string typed = "--" + flag.name;
  const bool is_switch = flag.value_name.empty();
  if (is_case_flag(command, flag.name)) {
    arguments.settings.push_back({flag.name, value, typed});
    if (const std::string doubt = doubt_about(arguments.settings.back()); !doubt.empty())
      fmt::print(stderr, "pagefall: {}\n", doubt);
  } else if (is_switch && value != "true") {
    throw BadInput(typed + " takes no value");
  } else if (!is_switch && (value.empty() || value.starts_with("--"))) {
    throw BadInput(fmt::format("{} needs a value: {} {}", typed, typed, flag.value_name));
  } else if (flag.name == "output" && !command.output.empty()) {
    arguments.output = value;
  } else if (flag.name == "format" && command.format) {
    arguments.format = parse_format(value);
  } else if (flag.name == "force" && command.force) {
    arguments.force = true;
  } else {
    arguments.flags[flag.name] = is_switch ? "" : value;
  }
}

Arguments collect(const CLI::App& app, const Command& command) {
  Arguments arguments;
  for (const Positional& positional : command.positionals) {
    for (const std::string& word : app.get_option(positional.name)->results()) {
      arguments.words.push_back(word);
      if (command.case_keys && positional.name == "WORKLOAD")
        arguments.settings.push_back({"workload", word, ""});
    }
  }
  for (const Flag& flag : all_flags(command))
    for (const std::string& value : app.get_option("--" + flag.name)->results())
      take_flag(arguments, command, flag, value);
  if (command.output_required && arguments.output.empty())
    throw BadInput(fmt::format("{} needs -o {}", command.name, command.output));
  return arguments;
}

}  // namespace

std::vector<Flag> all_flags(const Command& command) {
  std::vector<Flag> flags = command.flags;
  if (!command.output.empty())
    flags.push_back({"output", command.output,
                     command.output == "DIR" ? "The folder to write to" : "The file to write"});
  if (command.format) flags.push_back({"format", "table|csv|json", "What standard output shows"});
  if (command.force) flags.push_back({"force", "", "Overwrite what is already there"});
  for (const Key& key : case_keys()) {
    if (!is_case_flag(command, key.name) || key.name == "workload" || key.name == "command")
      continue;
    const bool hidden =
        command.listed_keys.empty()
            ? key.name == "footprint" || key.name == "no-managed" || key.name == "recording"
            : std::ranges::count(command.listed_keys, key.name) == 0;
    flags.push_back({key.name, key.value_name, key.help, hidden});
  }
  return flags;
}

Invocation parse_command_line(std::vector<std::string> words) {
  const auto asks_help = [](auto& word) {
    return word == "help" || word == "--help" || word == "-h";
  };
  if (words.empty() || (words.size() == 1 && asks_help(words[0]))) return {.text = overview()};
  if (words[0] == "--version") return {.text = version_text()};
  if (asks_help(words[0]) && words[1] == "--json") return {.text = help_as_json()};
  if (asks_help(words[0])) words = {words[1], "--help"};

  const Command& command = find_command(words[0]);
  const auto dashes = command.trailing.empty() ? words.end() : std::ranges::find(words, "--");
  CLI::App app(command.summary, "pagefall " + command.name);
  describe(app, command);
  try {
    // CLI11 takes the words last to first.
    app.parse(std::vector<std::string>(std::make_reverse_iterator(dashes), words.rend() - 1));
  } catch (const CLI::CallForHelp&) {
    return {.text = app.help()};
  } catch (const CLI::ParseError& error) {
    refuse_leftovers(app, command);
    throw BadInput(fmt::format("{}; see `pagefall {} --help`", error.what(), command.name));
  }
  refuse_leftovers(app, command);
  Invocation invocation{&command, collect(app, command)};
  if (dashes != words.end()) invocation.arguments.trailing.assign(dashes + 1, words.end());
  return invocation;
}

}  // namespace pagefall::cli
