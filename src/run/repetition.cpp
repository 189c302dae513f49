#include "run/repetition.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "run/fill.hpp"
#include "run/least_paging.hpp"
#include "run/verify/checker.hpp"

namespace pagefall {
namespace {

/// Bytes by direction are known if the device counts migrations, or if nothing can migrate.
CounterSet counters_measured(const Layout& layout, CounterSet observed) {
  for (const Counter counter : {Counter::copied_bytes, Counter::exchanged_bytes})
    observed.set(std::size_t(counter));
  for (const Counter counter : {Counter::htod_bytes, Counter::dtoh_bytes, Counter::peer_bytes})
    if (!pages(layout)) observed.set(std::size_t(counter));
  return observed;
}

/// Runs steps in order, and a stretch of them as its graph once all of it has come.
class StepRunner {
 public:
  StepRunner(const Walk& walk, const Graphs& graphs)
      : walk_(walk), graphs_(graphs), executor_(walk) {}

  void load() { executor_.load(); }

  /// `rehearsed` says that the step is the schedule's own at this place.
  void run(const Step& step, bool rehearsed, void* cells = nullptr) {
    const auto* launch = std::get_if<LaunchStep>(&step);
    overlapped = overlapped || (launch != nullptr && !launch->early.empty());
    unrehearsed += Index{!rehearsed};
    const std::size_t end = may_replay ? graphs_.end_of(done_) : done_;
    if (!rehearsed || end == done_) {
      catch_up();
      executor_.run(step, cells);
      done_ = ++given_;
    } else if (++given_ == end) {
      graphs_.replay(std::exchange(done_, end), walk_, executor_);
      replayed = true;
    }
  }

  void finish() {
    catch_up();
    executor_.conclude();
  }
  /// Before the workspace is replaced.
  void vacate() {
    catch_up();
    executor_.vacate();
  }

  bool may_replay = true;
  bool overlapped = false, replayed = false;
  Index unrehearsed = 0;

 private:
  /// Runs the steps of a stretch that was begun and then left.
  void catch_up() {
    for (; done_ < given_; ++done_) executor_.run(walk_.schedule.steps[done_]);
  }

  const Walk& walk_;
  const Graphs& graphs_;
  Executor executor_;
  std::size_t given_ = 0, done_ = 0;
};

/// Runs the step of each call that a workload makes as it steers itself.
class Steering : public CallTaker {
 public:
  Steering(const RepetitionSite& site, StepRunner& runner)
      : CallTaker(site.instance.buffers),
        site_(site),
        runner_(runner),
        provided_(site.scheduler.schedule().step_needs) {
    site.scheduler.restart();
  }

  bool rehearsing() const override { return false; }
  /// Whether a step needed more memory than there was, so that the ballast had to go.
  bool outgrown() const { return outgrown_; }

 private:
  void take(Call call, void* cells) override {
    const auto [step, rehearsed] = site_.scheduler.follow(std::move(call));
    const StepNeeds& needs = site_.scheduler.schedule().step_needs;
    if (!rehearsed && needs != provided_) {
      runner_.vacate();
      runner_.may_replay = false;  // The graphs hold the addresses of what goes now.
      site_.take_staging();
      site_.workspace.take_slots(needs.slot_bytes);
      provided_ = needs;
      outgrown_ = true;
    }
    runner_.run(step, rehearsed, cells);
  }

  const RepetitionSite& site_;
  StepRunner& runner_;
  StepNeeds provided_;
  bool outgrown_ = false;
};

}  // namespace

Stopwatch& repetition_clock() {
  static Stopwatch clock;
  return clock;
}

void RepetitionSite::take_staging() const {
  const ExchangeNeeds& needs = scheduler.schedule().step_needs.exchanges;
  workspace.take_staging(needs);
  if (transport != nullptr) transport->reserve(needs.remote_bytes);
}

Meter RepetitionSite::start_meter() const {
  const Schedule& schedule = scheduler.schedule();
  return {device, schedule.gpus(), pages(schedule.layout) && request.method.counters};
}

Walk RepetitionSite::walk(const BufferMemory& memory, Meter& meter) const {
  return {request, scheduler.schedule(), device, group, transport, workspace, memory, meter};
}

void Repeater::allocate() {
  const auto replace = [this](std::unique_ptr<BufferMemory> last, bool wanted) {
    const Schedule& schedule = site_.scheduler.schedule();
    last = nullptr;
    return wanted ? std::make_unique<BufferMemory>(site_.device, schedule.layout, schedule.gpus())
                  : nullptr;
  };
  std::unique_ptr<BufferMemory> last = std::move(memory_);
  memory_ = next_.valid() ? next_.get() : replace(nullptr, true);
  if (!site_.request.method.pipeline) return;
  // The model's clock knows one thread, so there the work waits for its turn.
  const bool modelled = is_modelled(site_.device.traits().kind);
  next_ = std::async(modelled ? std::launch::deferred : std::launch::async, replace,
                     std::move(last), left_ > 0);
}

void Repeater::check(const Walk& walk, Outputs& outputs, Record& share) const {
  if (!site_.device.traits().executes()) return;
  complete_outputs(walk, outputs);
  const Instance& instance = site_.instance;
  Checker checker(site_.group, instance.buffers, outputs);
  share.checksum = checker.checksum();
  instance.workload->check(checker);
  if (is_first_ && site_.request.method.check == CheckLevel::full) {
    try {
      checker.compare_with_plain(*instance.workload);
    } catch (const Unsupported& error) {
      share.notes["plain"] = fmt::format("results were not compared: {}", error.what());
    }
  }
  if (const char* folder = std::getenv("PAGEFALL_DUMP"); folder != nullptr && is_first_)
    checker.dump(folder);
  checker.conclude();
  share.metrics = checker.findings().figures;
  share.notes.insert(checker.findings().notes.begin(), checker.findings().notes.end());
  if (const auto& work = checker.findings().work) {
    share.flops = work->flops;
    share.moved_bytes = work->bytes;
  }
}

std::optional<Record> Repeater::run_next() {
  const auto& [request, instance, scheduler, device, group, transport, workspace, graphs,
               uses_graphs] = site_;
  const Schedule& schedule = scheduler.schedule();
  --left_;
  repetition_clock().reset();
  Meter meter = site_.start_meter();
  if (is_first_ && request.method.trace)
    meter.timeline() = Timeline(std::max<std::size_t>(Trace::timeline_capacity / group.size(), 1));
  allocate();
  const Walk walk = site_.walk(*memory_, meter);
  if (uses_graphs) capture_seconds_ = meter.leave_out([&] { site_.graphs.capture(walk); });
  meter.enter(Phase::advise);
  apply_advice(walk);
  meter.enter(Phase::fill);
  fill_buffers(walk);
  StepRunner runner(walk, graphs);
  std::optional<Steering> steering;
  if (schedule.steered && device.traits().executes()) steering.emplace(site_, runner);
  const std::size_t plans_before = scheduler.plans_made();
  group.barrier();

  meter.enter(Phase::load);  // Paging counters leave a gap here, which no clock may hold.
  repetition_clock().start();
  runner.load();
  if (steering) {
    instance.workload->run(*steering);
  } else {
    for (const Step& step : schedule.steps) runner.run(step, true);
  }
  runner.finish();
  repetition_clock().stop();

  meter.enter(Phase::read_back);
  Record share;
  if (scheduler.plans_made() > plans_before)
    share.notes["unrehearsed"] = "steps that the rehearsal lacked were planned inside the clock";
  // This is also a barrier: reading back would slow the ranks that are still being timed.
  for (const std::string& word : group.gather_to_all(steering && steering->outgrown() ? "!" : ""))
    if (!word.empty()) return {};
  Outputs outputs = read_back(walk, steering ? scheduler.results() : schedule.results);
  meter.enter(Phase::check);
  Observations seen = observe_believably(walk);
  check(walk, outputs, share);
  spoil_outputs(walk);
  meter.enter(Phase::free);
  if (left_ == 0 && next_.valid()) next_.get();
  if (left_ == 0 || !request.method.pipeline) memory_ = nullptr;

  Repetition& repetition = share.repetitions.emplace_back(meter.conclude(seen));
  repetition.measured = counters_measured(schedule.layout, seen.measured);
  if (std::exchange(is_first_, false)) share.trace = std::move(seen.trace);
  const auto renumber = [&](int& gpu) { gpu += gpu < 0 ? 0 : schedule.first_gpu(); };
  for (CounterRow& row : repetition.counters) renumber(row.gpu);
  for (TraceEvent& event : share.trace.events) renumber(event.gpu);
  share.trace.timeline = meter.activities(seen);
  for (Activity& activity : share.trace.timeline) {
    activity.rank = group.rank();
    renumber(activity.gpu);
  }
  if (meter.timeline().cut())
    share.notes["timeline"] =
        fmt::format("it ends after a rank's first {} activities", share.trace.timeline.size());
  share.overlap = runner.overlapped;
  if (needs_gpus(request.hardware.device))
    share.launch = name_of(runner.replayed ? Launching::graph : Launching::direct);
  if (runner.replayed && runner.unrehearsed > 0)
    share.notes["launch"] = fmt::format("{} steps that the rehearsal lacked were launched directly",
                                        runner.unrehearsed);
  if (runner.replayed && !graphs.stamps())
    share.notes["phases"] =
        "the launches are too short to time one by one in a graph, so `kernels` includes the "
        "exchanges; --launch direct times them";
  share.notes.merge(seen.notes);
  return share;
}

}  // namespace pagefall
