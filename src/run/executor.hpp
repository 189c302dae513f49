// Walking a schedule's steps. Queues are ordered by marks, so the host waits only for a host step,
// for cells that it reads, and for MPI.
#pragma once

#include "run/kept_cells.hpp"

namespace pagefall {

/// The timed part of one repetition. The buffers must have been filled, and the GPUs be idle.
class Executor {
 public:
  /// If it `captures`, its steps are going into a graph.
  explicit Executor(const Walk& walk, bool captures = false);

  /// Starts the clock, and queues the prefetches and the copies of first values.
  void load();
  /// `cells` is where the cells of a `ReadStep` go, on a device that executes.
  void run(const Step& step, void* cells = nullptr);
  /// Ends the timing of the kernels that have been queued.
  void stop_timing();
  /// Waits until this rank's GPUs are done.
  void finish();
  /// The same after the last step, once the GPUs have sent home the results that they keep.
  void conclude();
  /// The same, once they keep nothing, so that their memory for slices can be replaced.
  void vacate();

 private:
  void launch(const LaunchStep& step);
  void discard(std::span<const Discard> discards);
  void clear(const ClearCall& step);
  void read(const ReadStep& step, void* cells);

  /// The early parts of `step` run beside it.
  void exchange(const Exchange& moves, const LaunchStep* step = nullptr);
  /// Exchanges work on the homes of streamed buffers.
  void bring_home(const Exchange& moves);
  void run_parts(const Launch& launch, std::span<const Part> parts);
  void run_on_host(const LaunchStep& step);
  void run_host_part(const Launch& launch, const Part& part, const Touches& touches);
  /// A stamp for where a compute queue is now, which ends the timing of its kernels.
  Mark stop_timing(int gpu);
  /// Makes every compute queue wait for all the others.
  void join_gpus();
  /// The same, only where several GPUs work in one allocation.
  void fence();
  /// Waits for all ranks' GPUs. Otherwise the first exchange would count another rank's loading.
  void join_ranks();

  const Walk& walk_;
  const Schedule& schedule_;
  Device& device_;
  Keeping keeping_;
  bool captures_, shares_buffers_;
  /// Stamps between short kernels slow them down, so kernels are timed across launches, and a stamp
  /// serves twice. Not so where the host takes turns between GPUs, as that would count its delays.
  bool spares_stamps_;
  /// By GPU: its last stamp, if only kernels have followed it, and whether any have.
  struct Timing {
    std::optional<Mark> since;
    bool ran = false;
    Index whole_launches = 0;  ///< Those not in slices, which the timeline shows one by one.
    const KernelType* first = nullptr;
  };
  std::vector<Timing> timings_;
};

}  // namespace pagefall
