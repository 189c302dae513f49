// One case on the model: queued work goes in; times, counters and a trace come out.
//
// Messages go over the peer link within a node, and over the network between nodes. They also cross
// the host link at both ends under mpi-host, or within a node whose GPUs are not peers.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "model/clocks.hpp"
#include "model/cost.hpp"
#include "model/fold_replay.hpp"
#include "model/launch_sampler.hpp"

namespace pagefall::model {

/// How a message gets to another rank's GPU.
enum class Link { peer, network };

/// The GPUs of one rank.
class Simulation {
 public:
  struct Options {
    int gpus = 1;
    ComputeTime compute;
    Assumptions assumptions;
    bool trace = false;
    double host_share = 1;        ///< See `Node`.
    bool stages_on_host = false;  ///< Messages go through host memory, whatever their link.
  };
  Simulation(const Machine& machine, Options options);
  Simulation(const Simulation&) = delete;
  Simulation& operator=(const Simulation&) = delete;

  /// For allocations, room and advice.
  Pager& pager() { return pager_; }
  /// Drops any launch that an error has left waiting to use the area.
  void release(Area& area);

  /// Launches are held back until something depends on them, so that those of several GPUs can be
  /// replayed as one round.
  void launch(int lane, Part part);
  void prefetch(Lane lane, Area& area, Range bytes, int processor);
  void discard(Lane lane, Area& area, Range bytes);
  /// An explicit copy between the memories of two processors.
  void copy(Lane lane, int to, int from, Index bytes);
  std::int64_t mark(Lane lane);
  void wait(Lane lane, int marked_gpu, std::int64_t serial);
  /// Keeps the time at which the queue gets here, and gives its place in `stamp_seconds`.
  int stamp(Lane lane);
  /// The host waits for one queue, or for all.
  void finish(std::optional<Lane> lane);
  void idle_until(double seconds) { clocks_.host_seconds = std::max(host_seconds(), seconds); }

  void touch_on_host(const Target& target, const Touch& touch);
  /// Queues a message, and gives the time at which all of it has left.
  double send(Lane lane, Link link, Index bytes);
  void receive(Lane lane, Link link, Index bytes, double sent_seconds);
  /// `Phase::allocate` forgets the last repetition, and `Phase::load` sets the clocks to 0.
  void enter(Phase phase);
  double host_seconds() const { return clocks_.host_seconds; }

  /// These describe the repetition so far. Call `finish` first.
  std::vector<CounterRow> counters();
  const std::vector<std::vector<double>>& stamp_seconds() const { return stamps_; }
  const Trace& trace() const { return trace_; }
  Strain strain() const;
  const Shortcuts& shortcuts() const { return shortcuts_; }

 private:
  struct Order {
    enum Kind { launch, mark, wait, stamp } kind;
    Lane lane;
    int marked_gpu = 0;
    std::int64_t serial = 0;
  };
  /// One GPU's latest marks.
  struct Marks {
    static constexpr std::int64_t kept = 2048;
    std::vector<double> seconds = std::vector<double>(kept);
    std::int64_t made = 0, reached = 0;
  };

  /// What carries messages over a link.
  struct Carrier {
    bool through_host;
    double bytes_per_second, latency_seconds;
  };

  Carrier carrier_of(Link link) const;
  void enqueue(const Order& order);
  void run_round();
  void run_fold(Lane lane, const Part& mark, Index turns);
  double seconds_left() const;
  void run_part(Lane lane, const Part& part, KernelTime time, double share, double times = 1);
  /// Gives the time that it takes by itself.
  double charge(int lane, const Cost& cost, int gpus = 1);
  void carry_out(const Order& order);
  void restart_clocks();
  void book_tally();
  void record(TraceEvent event);

  Machine machine_;
  double host_share_;
  bool stages_on_host_;
  Assumptions assumptions_;
  ByCorner<Slowness> slownesses_;
  Strain strain_;
  ComputeTime compute_;
  Shortcuts shortcuts_;
  Pager pager_;
  Replay replay_;
  std::optional<LaunchSampler> launch_sampler_;
  FoldReplay fold_replay_{pager_, replay_, shortcuts_};
  Clocks clocks_;

  std::vector<Order> orders_;
  std::vector<Part> parts_;
  std::vector<Marks> marks_;
  /// Between the marks of a `Fold`: the parts so far, and how many turns they stand for.
  std::vector<Part> turn_;
  Index turns_ = 0;

  Phase phase_ = Phase::allocate;
  std::vector<Tally> by_phase_;
  std::vector<std::vector<double>> stamps_;  ///< By GPU.
  Trace trace_;
  /// For the trace: when the work being replayed started, and how long it computes.
  double work_start_seconds_ = 0, work_compute_seconds_ = 0;
};

}  // namespace pagefall::model
