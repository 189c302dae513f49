// How long kernels take when all their memory is on the GPU, from a few limits that follow from a
// kernel's grid and footprint.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "model/part.hpp"
#include "pagefall/setup.hpp"

namespace pagefall::model {

struct KernelTime {
  double seconds = 0;          ///< What it adds to `Machine::launch_seconds`.
  double waiting_seconds = 0;  ///< What it would take if only the latency of memory held it up.
  double tail_seconds = 0;     ///< What its last blocks leave of the SMs to another lane's kernel.
};

class ComputeTime {
 public:
  ComputeTime() = default;
  /// Spreads `work` over a workload's launches, by their cells and steps. `factor` scales their
  /// times, and not those of other kernels, such as one that packs a message.
  ComputeTime(std::span<const Launch> launches, Work work, bool tuned, double factor = 1);

  bool is_workloads(const Part& part) const;
  /// What `Part::activity` is to be.
  double activity_of(const Part& part) const;
  KernelTime of(const Machine& machine, const Part& part);

 private:
  /// What one block of a kernel does.
  struct Habits {
    const KernelType* kernel;
    std::optional<Launch> launch;  ///< The one that was observed, and its part.
    Box blocks;
    double waiting_seconds = 0;  ///< From its start to its end, if all comes from memory.
    double cached_seconds = 0;   ///< The same, where the L2 cache holds its buffers.
    double cache_turns = 0;      ///< That its warps take of their SM's L1 cache.
    double bytes = 0;            ///< In the lines that it is sure to touch.
    double gathered_bytes = 0;   ///< From memory, at places that the data decides.
  };
  /// What a part moves to and from memory, and how far apart that lies.
  struct Traffic {
    double bytes = 0, span_bytes = 0;
  };

  Traffic traffic_of(const Part& part);
  Index busy_block(const Part& part);
  double words_per_thread(const Part& part, Index block, Range steps);
  double cells_but(Access left_out, const Part& part, Index block, Range steps);
  double waits_per_step(const Part& part, Index block, Index step);
  double bytes_of_block(const Part& part, Index block);
  double share_not_in_l1(const Machine& machine, const Part& part, Index block);
  double gathered_bytes(const Machine& machine, const Part& part, Index block);
  bool hold_for(const Habits& habits, const Part& part) const;
  Habits observe(const Machine& machine, const Part& part);

  std::vector<Habits> kernels_;
  bool observes_each_ = false;
  Work work_, work_per_weight_;
  /// By buffer, what all launches may touch. Empty unless the data decides some of it.
  std::vector<double> possible_cells_;
  bool tuned_ = false;
  double factor_ = 1;
  Touches touches_;
};

}  // namespace pagefall::model
