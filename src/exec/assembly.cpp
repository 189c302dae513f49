#include "exec/assembly.hpp"

#include <cxxabi.h>
#include <fmt/core.h>

#include <numeric>
#include <set>

#include "exec/injection.hpp"
#include "exec/journal.hpp"
#include "exec/launch_sample.hpp"
#include "pagefall/errors.hpp"

namespace pagefall {
namespace {

std::string readable_name(const std::string& symbol) {
  constexpr std::size_t most_characters = 2000;
  const std::unique_ptr<char, decltype(&std::free)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      &std::free);
  return (name ? std::string(name.get()) : symbol).substr(0, most_characters);
}

class Assembly {
 public:
  void add_process(std::string_view bytes) {
    first_ = {int(recording_.allocations.size()), int(recording_.kernels.size()),
              int(samples_.size())};
    first_event_ = events_.size();
    entries_.clear();
    for (const auto& [entry, rest] : journal_entries(bytes))
      std::visit([&, text = rest](const auto& each) { take(each, text); }, entry);
    // GPUs get their numbers in the order of CUDA's, which hints name.
    std::map<int, int> numbers;
    for (const auto& [ordinal, entry] : entries_)
      numbers[ordinal] = gpus_.try_emplace(entry, int(gpus_.size())).first->second;
    for (journal::Event& each : std::span(events_).subspan(first_event_))
      each.event.gpu = numbers[each.event.gpu];
    for (RecordedAllocation& each : std::span(recording_.allocations).subspan(first_.allocation))
      each.gpu = numbers[each.gpu];
    free_what_is_left();
    ++processes_;
  }

  Recording finish() && {
    std::ranges::stable_sort(events_, {}, &journal::Event::clock_seconds);
    std::set<int> live;
    std::map<int, std::set<const void*>> streams;
    for (const auto& [issued, seconds, stream] : events_) {
      RecordedEvent& event = recording_.events.emplace_back(issued);
      if (event.kind == EventKind::allocate) live.insert(event.subject);
      if (event.kind == EventKind::free) live.erase(event.subject);
      if (event.kind != EventKind::launch) continue;
      streams[event.gpu].insert(stream);
      settle_pattern(event, live);
    }
    for (const auto& [gpu, used] : streams)
      if (used.size() > 1)
        recording_.notes["streams"] = fmt::format(
            "launches on {} streams count as one queue, in the order of their issue", used.size());
    if (processes_ > 1)
      recording_.notes["processes"] = fmt::format("it holds {} processes", processes_);
    if (std::ranges::count(recording_.allocations, Origin::managed, &RecordedAllocation::origin) >
        0)
      recording_.notes["managed"] =
          "the host's loads and stores to the program's managed memory, and its own advice, are "
          "not seen; its kernels' times include their faults";
    note_doubts();
    return std::move(recording_);
  }

 private:
  void take(journal::Gpu gpu, std::string_view entry) { entries_[gpu.ordinal] = entry; }
  void take(journal::Allocation made, std::string_view) {
    made.allocation.process = processes_;
    recording_.allocations.push_back(made.allocation);
  }
  void take(journal::Kernel kernel, std::string_view name) {
    recording_.kernels.push_back(
        {readable_name(std::string(name)), kernel.blocks, 0, kernel.threads});
  }
  void take(journal::Event issued, std::string_view) {
    RecordedEvent& event = issued.event;
    if (event.kind == EventKind::launch) {
      sample_at(event.pattern);
      event.subject += first_.kernel;
      event.pattern += first_.sample;
    } else if (event.kind != EventKind::refused) {
      event.subject += first_.allocation;
    }
    events_.push_back(issued);
  }
  void take(journal::Given given, std::string_view addresses) {
    auto& all = sample_at(given.sample).given.emplace(values_in<GivenAddress>(addresses));
    for (GivenAddress& address : all) address.allocation += first_.allocation;
  }
  void take(journal::Seen seen, std::string_view runs) {
    LaunchSample& sample = sample_at(seen.sample);
    sample.seen = seen;
    sample.runs = values_in<PageRun>(runs);
    for (PageRun& run : sample.runs) run.allocation += first_.allocation;
  }
  void take(journal::Remark, std::string_view text) {
    const std::size_t colon = text.find(':');
    recording_.notes.emplace(text.substr(0, colon), text.substr(colon + 1));
  }
  static void take(journal::Stopped, std::string_view) { throw_stopped(); }

  LaunchSample& sample_at(int own_number) {
    samples_.resize(std::max<std::size_t>(samples_.size(), first_.sample + own_number + 1));
    return samples_[first_.sample + own_number];
  }

  /// A process's memory goes with it, and may be the next one's.
  void free_what_is_left() {
    std::set<int> live;
    for (const journal::Event& each : std::span(events_).subspan(first_event_)) {
      if (each.event.kind == EventKind::allocate) live.insert(each.event.subject);
      if (each.event.kind == EventKind::free) live.erase(each.event.subject);
    }
    for (const int allocation : live)
      events_.push_back({{EventKind::free, recording_.allocations[allocation].gpu, allocation},
                         events_.back().clock_seconds});
  }

  /// Launches of one kernel that touch the same pages about as often share a pattern, which keeps
  /// the file small and lets a loop be recognised.
  void settle_pattern(RecordedEvent& launch, const std::set<int>& live) {
    // The same arguments led elsewhere this time, as through a table of pointers.
    const auto is_gone = [&](const PageRun& run) { return !live.contains(run.allocation); };
    if (std::ranges::any_of(samples_[launch.pattern].runs, is_gone)) {
      launch.pattern = int(samples_.size());
      samples_.emplace_back();
    }
    const auto [settled, is_new] = settled_.try_emplace(launch.pattern);
    auto& [number, doubts] = settled->second;
    if (is_new) {
      PagePattern pattern = samples_[launch.pattern].pattern(recording_, launch, live, doubts);
      double requests = 1;
      for (const PageRun& run : pattern.runs)
        requests += double(run.blocks) * (run.reads + run.writes);
      std::vector<std::pair<double, int>>& alike =
          patterns_[{launch.subject, pages_key(pattern.runs)}];
      auto same = std::ranges::find_if(alike, [&](const auto& other) {
        return std::abs(other.first - requests) <= requests / 4 + 1024;
      });
      if (same == alike.end()) {
        same = alike.emplace(alike.end(), requests, int(recording_.patterns.size()));
        recording_.patterns.push_back(std::move(pattern));
      }
      number = same->second;
    }
    launch.pattern = number;
    for (const Doubt doubt : doubts) ++doubted_[doubt][launch.subject];
  }

  void note_doubts() {
    for (const auto& [doubt, by_kernel] : doubted_) {
      std::int64_t launches = 0;
      for (const auto& [kernel, count] : by_kernel) launches += count;
      const int commonest =
          std::ranges::max_element(by_kernel, {}, [](auto each) { return each.second; })->first;
      recording_.notes[name_of(doubt)] = fmt::format(
          "{} of {} launches, such as {}, {}", launches, recording_.count(EventKind::launch),
          recording_.kernels[commonest].bare_name(), text_of(doubt));
    }
  }

  Recording recording_;
  std::vector<journal::Event> events_;
  std::vector<LaunchSample> samples_;
  std::map<std::string, int> gpus_;
  int processes_ = 0;

  // Of the process that is being added.
  struct {
    int allocation, kernel, sample;
  } first_{};
  std::size_t first_event_ = 0;
  std::map<int, std::string> entries_;

  std::map<int, std::pair<int, std::vector<Doubt>>> settled_;  ///< By sample.
  std::map<std::pair<int, std::string>, std::vector<std::pair<double, int>>> patterns_;
  std::map<Doubt, std::map<int, std::int64_t>> doubted_;
};

/// The times of one kernel with one grid, in the order of its launches.
struct KernelTimes {
  std::vector<TimedLaunch> launches;
  std::size_t used = 0;
};

}  // namespace

Recording assemble_recording(std::span<const std::string> journals) {
  Assembly assembly;
  for (const std::string& journal : journals) assembly.add_process(journal);
  return std::move(assembly).finish();
}

void add_launch_times(Recording& recording, std::span<const ProgramReport> reports) {
  std::map<std::pair<std::string, std::int64_t>, KernelTimes> times;
  for (const ProgramReport& report : reports) {
    std::vector<std::string> names;
    std::ranges::transform(report.kernel_names, std::back_inserter(names), readable_name);
    for (const TimedLaunch& launch : report.launches)
      times[{names.at(launch.name), launch.blocks}].launches.push_back(launch);
  }
  for (auto& [kernel, each] : times) std::ranges::sort(each.launches, {}, &TimedLaunch::start_ns);
  std::vector<KernelTimes*> by_kernel;
  for (RecordedKernel& kernel : recording.kernels) {
    KernelTimes& found = *by_kernel.emplace_back(&times[{kernel.name, kernel.blocks}]);
    if (!found.launches.empty()) kernel.shared_bytes = found.launches.front().shared_bytes;
  }
  std::int64_t untimed = 0;
  for (RecordedEvent& event : recording.events) {
    if (event.kind != EventKind::launch) continue;
    auto& [launches, used] = *by_kernel[event.subject];
    untimed += int{launches.empty()};
    // Where the other run made fewer of these launches, its times are used again.
    if (!launches.empty()) event.seconds = launches[used++ % launches.size()].seconds;
  }
  if (untimed > 0)
    recording.notes["times"] = fmt::format(
        "{} launches have no time from the run without the recorder, and are modelled as bound by "
        "memory",
        untimed);
}

}  // namespace pagefall
