// The phases of one repetition on one rank: their times, and the bytes that the runner moves
// itself.
#pragma once

#include <map>
#include <tuple>

#include "run/timeline.hpp"

namespace pagefall {

/// The host's clock times the phases outside the clock, the clock as a whole, and host steps.
/// Loading, exchanges and each GPU's kernels are timed by stamps in the queues, so the host runs
/// ahead of them. The phase `kernels` is the rest of the clock, so the timed phases add up to it.
class Meter {
 public:
  /// Starts the repetition, in `Phase::allocate`. If it `drains`, the host waits for the queues
  /// between the timed phases, since the device tells the phase of a fault by its time.
  Meter(Device& device, int gpus, bool drains);

  /// For work that is being captured as a graph: it has no clock, and tells the device nothing.
  /// Unless it `stamps`, a repetition that replays it has no times for its exchanges and its GPUs.
  static Meter for_capture(Device& device, bool stamps) { return {device, stamps}; }
  /// Adds what was captured, now that it is replayed, and its stamps start at `first_stamps`.
  void add_replay(const Meter& captured, std::span<const int> first_stamps);

  /// What is queued or counted from now on belongs to `phase`.
  void enter(Phase phase);

  /// Does some work outside the clock, whose time it gives and books to no phase.
  double leave_out(const std::function<void()>& work);
  bool drains() const { return drains_; }

  Mark stamp(Queue queue) { return stamps_ ? device_.stamp(queue) : Mark{queue.gpu}; }
  /// Work in queues that belongs to `Phase::load` or `Phase::exchange`. It lasts from the latest of
  /// the stamps `from` to the latest of `to`, and starts no earlier than the last such work ended.
  void add_span(Phase phase, std::vector<Mark> from, std::vector<Mark> to);
  /// Kernels in one GPU's compute queue, between two stamps.
  void add_kernels(Mark from, Mark to) { kernels_.emplace_back(from, to); }

  /// Empty unless it is given room.
  Timeline& timeline() { return timeline_; }
  /// Calls `queue_work`, and shows that work in the timeline if it belongs there.
  void show(Queue queue, Activity activity, const auto& queue_work,
            const KernelType* kernel = nullptr) {
    if (!is_timed(phase_) || !timeline_.admits()) return queue_work();
    const Mark from = stamp(queue);
    queue_work();
    timeline_.add(std::move(activity), from, stamp(queue), kernel);
  }
  /// The timeline's activities, once the device has `seen` its stamps.
  std::vector<Activity> activities(const Observations& seen) const {
    return timeline_.activities(seen, clock_start_seconds_);
  }

  void count(Counter counter, int gpu, int buffer, Index amount);
  /// Counts an explicit copy, in a `direction` such as `Counter::htod_bytes`.
  void count_copy(Counter direction, int gpu, int buffer, Index bytes);
  /// Queues one, and counts it. A repeated box is moved by a kernel, in one call.
  void copy(Queue queue, const Window& to, const Window& from, const Box& box, int buffer,
            Counter direction, Repeat repeat = {});
  /// Queues a prefetch of a buffer's bytes. The device counts what that moves.
  void prefetch(Queue queue, void* memory, Index bytes, int buffer, int gpu_or_host);

  /// Ends the last phase, and adds up what this and the device have seen. Leaves `measured` empty.
  Repetition conclude(const Observations& seen);

 private:
  struct Span {
    Phase phase;
    std::vector<Mark> from, to;
  };

  Meter(Device& device, bool stamps)
      : device_(device), captures_(true), stamps_(stamps), phase_(Phase::kernels) {}
  void book_time();
  void add_row(const CounterRow& counted);
  double& seconds(Phase phase) { return seconds_.at(std::size_t(phase)); }
  CounterRow& row(Phase phase, int gpu, int buffer);

  Device& device_;
  int gpus_ = 0;
  bool drains_ = false, captures_ = false, stamps_ = true;
  bool exchanges_unknown_ = false, kernels_unknown_ = false;
  Phase phase_ = Phase::allocate;
  double entered_seconds_ = 0, clock_start_seconds_ = 0;
  std::array<double, phase_names.size()> seconds_{};
  std::vector<Span> spans_;
  std::vector<std::pair<Mark, Mark>> kernels_;
  Timeline timeline_;
  std::map<std::tuple<Phase, int, int>, CounterRow> rows_;
};

}  // namespace pagefall
