// Records as tables. A row names its owner by `case` and `repetition`, which count from 0.
#include <cmath>

#include "results/fields.hpp"
#include "results/table.hpp"

namespace pagefall::results {
namespace {

/// Distinct sets of facts and their numbers: thousands of cases share one environment.
using FactNumbers = std::map<Facts, int>;

/// Appends rows to a table. The first row makes the columns; the others follow its order.
class RowWriter {
 public:
  RowWriter(Table& table, FactNumbers& facts) : table_(table), facts_(facts) {}

  RowWriter& row() {
    next_ = 0;
    return *this;
  }
  RowWriter& row(std::size_t case_index) {
    row()("case", case_index);
    return *this;
  }
  RowWriter& row(std::size_t case_index, std::size_t repetition) {
    row(case_index)("repetition", repetition);
    return *this;
  }

  void operator()(const char* name, const std::string& text) { add<Texts>(name, text, ""); }
  void operator()(const char* name, Named auto value) { add<Texts>(name, name_of(value), ""); }
  void operator()(const char* name, double value, const char* unit = "") {
    add<Reals>(name, value, unit);
  }
  void operator()(const char* name, std::integral auto value, const char* unit = "") {
    add<Integers>(name, static_cast<std::int64_t>(value), unit);
  }
  void operator()(const char* name, bool on) {
    add<Integers>(name, on ? 1 : 0, "").kind = "switch";
  }
  void operator()(const char* name, std::optional<double> value, const char* unit = "") {
    add<Reals>(name, value.value_or(NAN), unit);
  }
  void operator()(const char* name, std::optional<std::int64_t> value, const char* unit = "") {
    add<Integers>(name, value.value_or(missing_integer), unit).optional = true;
  }
  void operator()(const char* name, const Facts& facts, const char* kind = "facts") {
    const auto next = static_cast<int>(facts_.size());
    const int number = facts.empty() ? -1 : facts_.try_emplace(facts, next).first->second;
    add<Integers>(name, number, "facts").kind = kind;
  }
  void operator()(const char* name, const std::vector<std::string>& words) {
    Facts numbered;
    for (std::size_t i = 0; i < words.size(); ++i) numbered[std::to_string(i)] = words[i];
    (*this)(name, numbered, "words");
  }
  void operator()(const char* name, const CounterSet& measured) {
    std::string names;
    for (std::size_t c = 0; c < measured.size(); ++c) {
      if (measured[c]) names.append(names.empty() ? "" : ",").append(counter_names[c]);
    }
    (*this)(name, names);
  }

 private:
  template <class Cells>
  Column& add(const char* name, typename Cells::value_type value, const char* unit) {
    if (next_ == table_.size()) table_.push_back({name, Cells{}, unit});
    Column& column = table_[next_++];
    std::get<Cells>(column.values).push_back(std::move(value));
    return column;
  }

  Table& table_;
  FactNumbers& facts_;
  std::size_t next_ = 0;
};

class TableWriter {
 public:
  void add(const Record& record, const Summary* summary) {
    const std::size_t index = cases_++;
    RowWriter cases = table("cases"), requests = table("requests");
    if (summary != nullptr) {
      shown_fields(record, *summary, cases);
      appended_fields(record, *summary, cases);
    } else {
      stored_fields(record, cases);
    }
    provenance_fields(record, cases);
    request_fields(record.request, requests);
    add_lists(record, index);
    for (std::size_t r = 0; r < record.repetitions.size(); ++r) {
      add_repetition(record.repetitions[r], index, r);
    }
  }

  Tables finish() {
    std::vector<const Facts*> sets(facts_.size());
    for (const auto& [set, number] : facts_) sets[number] = &set;
    /// Table `facts`: texts that other tables refer to by number.
    /// `set`, `key`, `value`: That number, and one entry of the set.
    RowWriter facts = table("facts");
    for (std::size_t number = 0; number < sets.size(); ++number) {
      for (const auto& [key, value] : *sets[number]) {
        facts.row()("set", number);
        facts("key", key);
        facts("value", value);
      }
    }
    return std::move(tables_);
  }

 private:
  RowWriter table(const char* name) { return {tables_[name], facts_}; }

  void add_lists(const Record& record, std::size_t index) {
    RowWriter gpus = table("gpus"), buffers = table("buffers"), hints = table("hints");
    RowWriter trace = table("trace"), timeline = table("timeline"), metrics = table("metrics");
    for (std::size_t g = 0; g < record.gpu_records.size(); ++g) {
      gpus.row(index)("gpu", g);
      gpu_fields(record.gpu_records[g], gpus);
    }
    for (std::size_t b = 0; b < record.buffers.size(); ++b) {
      buffers.row(index)("buffer", b);
      buffer_fields(record.buffers[b], buffers);
      /// Table `buffers`
      /// `times_migrated`: (`htod_bytes` + `peer_bytes`) / `bytes`.
      buffers("times_migrated", times_migrated(record, static_cast<int>(b)));
    }
    for (const HintRecord& hint : record.hints) hint_fields(hint, hints.row(index));
    for (const TraceEvent& event : record.trace.events) trace_fields(event, trace.row(index));
    for (const Activity& each : record.trace.timeline) activity_fields(each, timeline.row(index));
    for (const auto& [name, value] : record.metrics) {
      /// Table `metrics`: a case's further figures.
      /// `name`, `value`: One from the workload, from hardware counters or from `exec`.
      metrics.row(index)("name", name);
      metrics("value", value);
    }
  }

  void add_repetition(const Repetition& repetition, std::size_t index, std::size_t r) {
    RowWriter repetitions = table("repetitions"), phases = table("phases");
    RowWriter kernels = table("kernel_times"), counters = table("counters");
    repetition_fields(repetition, repetitions.row(index, r));
    for (std::size_t rank = 0; rank < repetition.phase_seconds.size(); ++rank) {
      phases.row(index, r)("rank", rank);
      phase_fields(repetition.phase_seconds[rank], phases);
    }
    for (std::size_t gpu = 0; gpu < repetition.kernel_seconds.size(); ++gpu) {
      kernels.row(index, r)("gpu", gpu);
      /// Table `kernel_times`: a row for each case, repetition and GPU.
      /// `seconds`: The time of that GPU's kernels.
      kernels("seconds", repetition.kernel_seconds[gpu], "seconds");
    }
    for (const CounterRow& row : repetition.counters) {
      Counts counts;
      for (std::size_t c = 0; c < counts.size(); ++c) {
        if (repetition.measured[c]) counts[c] = row.values[c];
      }
      counter_place_fields(row, counters.row(index, r));
      count_fields(counts, counters);
    }
  }

  Tables tables_;
  FactNumbers facts_;
  std::size_t cases_ = 0;
};

/// Every table with its columns and no rows, taken from a record that has one of everything.
Tables empty_tables() {
  Record record;
  record.notes = {{"", ""}};
  record.metrics = {{"", 0}};
  record.gpu_records.resize(1);
  record.buffers.resize(1);
  record.hints.resize(1);
  record.trace.events.resize(1);
  record.trace.timeline.resize(1);
  Repetition& repetition = record.repetitions.emplace_back();
  repetition.phase_seconds.resize(1);
  repetition.kernel_seconds.resize(1);
  repetition.counters.resize(1);
  const Summary summary;
  TableWriter writer;
  writer.add(record, &summary);
  Tables tables = writer.finish();
  for (auto& [name, table] : tables) {
    for (Column& column : table) std::visit([](auto& cells) { cells.clear(); }, column.values);
  }
  return tables;
}

void add_defaults(Table& requests) {
  Table defaults;
  FactNumbers none;
  RowWriter row(defaults, none);
  const Case usual;
  request_fields(usual, row);
  for (std::size_t c = 0; c < defaults.size(); ++c) requests[c].usual = defaults[c].values;
}

}  // namespace

Tables to_tables(const std::vector<Record>& records, bool whole) {
  const auto summaries = whole ? summarise(records) : std::vector<Summary>{};
  TableWriter writer;
  for (std::size_t i = 0; i < records.size(); ++i) {
    writer.add(records[i], whole ? &summaries[i] : nullptr);
  }
  Tables tables = writer.finish();
  std::erase_if(tables, [](const auto& named) { return named.second.empty(); });
  if (!whole) return tables;
  tables.merge(empty_tables());
  add_defaults(tables["requests"]);
  return tables;
}

}  // namespace pagefall::results
