#include "case/keys.hpp"

#include <algorithm>
#include <cstring>
#include <limits>

#include "case/lists.hpp"
#include "pagefall/errors.hpp"
#include "support/text.hpp"

namespace pagefall {
namespace {

using Texts = std::vector<std::string>;

/// One field of any case. Its column has the name of the member.
template <class T>
struct CaseField {
  const char* column;
  T (*get)(const Case&);
  void (*set)(Case&, T);
};

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a path of members.
#define FIELD(path)                                                             \
  CaseField<decltype(Case().path)> {                                            \
    std::strrchr(#path, '.') + 1, [](const Case& c) { return c.path; },         \
        [](Case& c, decltype(Case().path) value) { c.path = std::move(value); } \
  }
// NOLINTEND(bugprone-macro-parentheses)

/// Any value but the default makes the case a program's.
template <class T, T Program::* member>
CaseField<T> program_field(const char* column) {
  return {column, [](const Case& c) { return c.program ? (*c.program).*member : T{}; },
          [](Case& c, T value) {
            if (!c.program && value != T{}) c.program.emplace();
            if (c.program) (*c.program).*member = std::move(value);
          }};
}

void set_workload(Case& request, std::string word) {
  if (lower_case(word) != program_word) {
    request.problem.workload = std::move(word);
  } else if (!request.program) {
    request.program.emplace();
  }
}

template <Named Enum>
Enum parse_choice(const std::string& value) {
  if (const auto choice = value_named<Enum>(lower_case(value))) return *choice;
  throw BadInput(unknown_choice("value", value, all_names<Enum>()));
}

template <class T>
CaseColumn column_of(CaseField<T> field) {
  using Value = CaseColumn::Value;
  if constexpr (Named<T>) {
    return {field.column, [=](const Case& c) { return Value(std::string(name_of(field.get(c)))); },
            [=](Case& c, const Value& v) { field.set(c, parse_choice<T>(get<std::string>(v))); }};
  } else {
    return {field.column, [=](const Case& c) { return Value(std::in_place_type<T>, field.get(c)); },
            [=](Case& c, Value v) { field.set(c, get<T>(std::move(v))); }};
  }
}

std::string field_text(const std::string& word) { return word; }
std::string field_text(Named auto choice) { return name_of(choice); }
std::string field_text(bool on) { return on ? "on" : "off"; }
std::string field_text(int count) { return std::to_string(count); }
std::string field_text(std::uint64_t count) { return std::to_string(count); }
std::string field_text(const std::optional<double>& number) { return number_text(*number); }
std::string field_text(const std::optional<std::int64_t>& size) { return exact_bytes_text(*size); }

struct KeyWords {
  std::string name, value_name, help;
};

template <class T, class Parsed, class Text>
Key field_key(const KeyWords& words, CaseField<T> field, Parsed (*parse)(Text),
              Texts (*split)(const std::string&) = word_list,
              Key::Repeat repeat = Key::Repeat::multiplies) {
  return {words.name,
          words.value_name,
          words.help,
          split,
          [=](Case& request, const std::string& value) { field.set(request, parse(value)); },
          [=, usual = field.get({})](const Case& request) {
            const T value = field.get(request);
            return value == usual ? Texts{} : Texts{field_text(value)};
          },
          {column_of(field)},
          repeat};
}

template <Named Enum>
Key choice_key(const char* name, CaseField<Enum> field, const char* help) {
  return field_key({name, joined(all_names<Enum>(), "|"), help}, field, parse_choice<Enum>);
}

template <int most>
int parse_count(const std::string& value) {
  return int(parse_integer(value, 1, most));
}

template <int most = 1 << 20>
Key count_key(const char* name, CaseField<int> field, const char* help) {
  return field_key({name, "N", help}, field, parse_count<most>, integer_list);
}

Key switch_key(const char* name, CaseField<bool> field, const char* help) {
  return field_key({name, "", help}, field, parse_switch);
}

Key duration_key(const KeyWords& words, CaseField<std::optional<double>> field) {
  return field_key(words, field, parse_duration, one_value, Key::Repeat::replaces);
}

Key words_key(const KeyWords& words, CaseField<Texts> field) {
  const auto append = [=](Case& request, const std::string& word) {
    Texts all = field.get(request);
    all.push_back(word);
    field.set(request, std::move(all));
  };
  return {words.name, words.value_name, words.help,         one_value,
          append,     field.get,        {column_of(field)}, Key::Repeat::appends};
}

std::string parse_text(const std::string& value) {
  if (trimmed(value).empty()) throw BadInput("the value is empty");
  return value;
}

int parse_gpus(const std::string& value) {
  return lower_case(value) == "all" ? 0 : parse_count<1 << 20>(value);
}

std::uint64_t parse_seed(const std::string& value) {
  return parse_integer(value, 0, std::numeric_limits<std::int64_t>::max());
}

std::optional<double> parse_ballast(const std::string& value) {
  return lower_case(value) == "none" ? std::nullopt : std::optional(parse_ratio(value));
}

void read_size(Case& request, const std::string& value) {
  request.problem.size = parse_size(value);
}

Key size_key() {
  auto bytes = FIELD(problem.size.bytes);
  auto fraction = FIELD(problem.size.fraction);
  bytes.column = "size_bytes";
  fraction.column = "size_fraction";
  return {"size",
          "SIZE",
          "The footprint, such as 4GiB or 40% of a GPU (1GiB; less on sim and cpu)",
          size_list,
          read_size,
          [](const Case& c) {
            return c.problem.size.given() ? Texts{size_text(c.problem.size)} : Texts{};
          },
          {column_of(bytes), column_of(fraction)}};
}

void read_parameter(Case& request, const std::string& assignment) {
  const std::size_t equals = assignment.find('=');
  request.problem.set[assignment.substr(0, equals)] = assignment.substr(equals + 1);
}

Texts write_parameters(const Case& request) {
  Texts assignments;
  for (const auto& [name, value] : request.problem.set)
    assignments.push_back(joined({name, value}, "="));
  return assignments;
}

std::vector<Key> make_keys() {
  return {
      field_key({"workload", "NAME", "See `pagefall list`"},
                CaseField<std::string>{"workload", workload_word, set_workload}, parse_text),
      words_key({"plugin", "FILE", "A shared library that adds workloads"}, FIELD(problem.plugins)),
      words_key({"command", "WORD", "For exec: the program and its arguments"},
                program_field<Texts, &Program::command>("command")),
      switch_key("no-managed", program_field<bool, &Program::no_managed>("no_managed"),
                 "State that the program uses no managed memory"),
      choice_key("device", FIELD(hardware.device),
                 "Where kernels run (auto: cuda, or sim with neither a driver nor a Slurm job)"),
      field_key({"machine", "NAME|FILE", "The model's machine profile (rtx2080ti)"},
                FIELD(hardware.machine), parse_text, one_value),
      choice_key("variant", FIELD(problem.variant),
                 "The published access pattern, or the fastest (reference)"),
      size_key(),
      {"footprint", "SIZE", "The memory that the program uses, such as 12GiB", size_list, read_size,
       [](const Case&) { return Texts{}; }},
      {"set",
       "NAME=VALUE",
       "A workload's own parameter, as `pagefall list WORKLOAD` names it",
       parameter_list,
       read_parameter,
       write_parameters,
       {column_of(FIELD(problem.set))}},
      field_key({"seed", "N", "Seeds the inputs (1)"}, FIELD(problem.seed), parse_seed,
                integer_list),
      count_key("reps", FIELD(method.reps),
                "Repetitions, each of which allocates afresh (3; 1 if modelled, and for exec)"),
      duration_key({"timeout", "TIME", "The limit for a case with all its repetitions (none)"},
                   FIELD(method.timeout_seconds)),
      duration_key({"baseline", "TIME|FILE",
                    "One GPU's measured time at ratio 0, for the model to build on"},
                   FIELD(method.baseline_seconds)),
      field_key({"baseline-paged", "on|off",
                 "Whether that time is um's, and not that of dev's kernels (on)"},
                FIELD(method.baseline_paged), parse_switch),
      choice_key("check", FIELD(method.check),
                 "full also checks declared accesses, and compares with plain loops (quick)"),
      field_key({"counters", "on|off", "Count faults and migrations (on)"}, FIELD(method.counters),
                parse_switch),
      switch_key("trace", FIELD(method.trace),
                 "Keep a timeline, and a sample of faults and migrations"),
      switch_key("hardware-counters", FIELD(method.hardware_counters),
                 "Add a pass under Nsight Compute"),
      choice_key("first-touch", FIELD(memory.first_touch),
                 "Which processor fills the inputs (cpu)"),
      choice_key("staging", FIELD(kernels.staging), "How kernels copy into shared memory (direct)"),
      count_key<std::numeric_limits<int>::max()>("blocks", FIELD(problem.blocks),
                                                 "Blocks in the grid, where the kernel allows"),
      count_key<1024>("threads", FIELD(problem.threads),
                      "Threads in a block, where the kernel allows"),
      field_key(
          {"carveout", "SIZE", "Shared memory's part of the L1 cache, which CUDA may round up"},
          FIELD(kernels.carveout_bytes), parse_bytes, size_list),
      count_key<64>("streams", FIELD(memory.streams),
                    "Slices in flight under stream and ahead (3, or 4 in a product)"),
      switch_key("pipeline", FIELD(method.pipeline),
                 "Allocate and free while other repetitions run"),
      choice_key("scaling", FIELD(problem.scaling),
                 "Under weak scaling, the size is per GPU (strong)"),
      choice_key("launch", FIELD(kernels.launch),
                 "Launch kernels one by one, or as CUDA graphs (auto)"),
      choice_key("split", FIELD(hardware.split), "Cut grids along one axis, or several (bands)"),
      choice_key("transport", FIELD(hardware.transport), "What carries data between ranks (auto)"),
      switch_key("share-gpu", FIELD(hardware.share_gpu), "Let several ranks use one card"),
      field_key(
          {"policy", "SPEC", "Memory and hints, such as A=rm,B=ab+pf; repeat for several (um)"},
          FIELD(memory.policy), parse_text, one_value),
      count_key<1024>("partitions", FIELD(hardware.partitions), "Treat one card as this many GPUs"),
      count_key("ranks", FIELD(hardware.ranks),
                "Ranks that a sweep starts; run refuses any other number"),
      count_key("gpus-per-rank", FIELD(hardware.gpus_per_rank), "GPUs of each rank (its share)"),
      field_key({"gpus", "N", "GPUs in all, taken rank by rank (all)"}, FIELD(hardware.gpus),
                parse_gpus, integer_list),
      field_key(
          {"ratio", "R", "Leave each GPU a room of footprint / (1 + R), as in 0:2.5:0.5 (none)"},
          FIELD(memory.ratio), parse_ballast, ratio_list),
      field_key({"recording", "FILE",
                 "The program's recording, which gives its footprint and most used chunks"},
                program_field<std::string, &Program::recording>("recording"), parse_text, one_value,
                Key::Repeat::replaces),
  };
}

#undef FIELD

std::vector<CaseColumn> make_columns() {
  // Scripts cut CSV by position, so these keep theirs. Any other column follows them.
  const Texts fixed = split_text(
      "workload variant size_bytes size_fraction set policy ratio gpus gpus_per_rank ranks "
      "partitions share_gpu scaling transport device machine baseline_seconds reps timeout_seconds "
      "seed counters trace first_touch check staging blocks threads carveout_bytes streams "
      "pipeline hardware_counters plugins command no_managed",
      ' ');
  std::vector<CaseColumn> columns;
  for (const Key& key : case_keys())
    columns.insert(columns.end(), key.columns.begin(), key.columns.end());
  std::ranges::stable_sort(columns, {}, [&](const CaseColumn& column) {
    return std::ranges::find(fixed, std::string_view(column.name));
  });
  return columns;
}

}  // namespace

const std::vector<Key>& case_keys() {
  static const std::vector<Key> keys = make_keys();
  return keys;
}

const std::vector<CaseColumn>& case_columns() {
  static const std::vector<CaseColumn> columns = make_columns();
  return columns;
}

const Key& find_key(std::string_view name) {
  std::string spelling = lower_case(name);
  std::ranges::replace(spelling, '_', '-');
  if (spelling == "footprint") spelling = "size";  // One axis under two names.
  Texts names;
  for (const Key& key : case_keys()) {
    if (key.name == spelling) return key;
    names.push_back(key.name);
  }
  throw BadInput(unknown_choice("key", name, names));
}

}  // namespace pagefall
