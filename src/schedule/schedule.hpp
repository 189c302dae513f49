// The schedule: all that one rank does in one repetition of a case, and the memory that it takes.
// It is made before the clock starts, from the workload, the policy and the ranks' GPUs alone, and
// every device walks the same one. GPUs are numbered within the rank unless a member says
// otherwise.
#pragma once

#include <map>
#include <memory>

#include "schedule/exchange.hpp"
#include "schedule/hints.hpp"
#include "schedule/keeping.hpp"
#include "schedule/slicing.hpp"

namespace pagefall {

/// How a part runs under `stream` and `ahead`.
struct SlicedPart {
  WindowedLaunch windowed;
  Slicing slicing;
  Index first_byte = 0;  ///< Of its slots, which lie above the kept windows.
  bool vacates = false;  ///< Its slots need the room of the kept windows, which start afresh.
  /// It changes results in these for the last time, so each slice sends its cells home.
  std::vector<int> finished_windows;
};

/// A box of blocks on one GPU.
struct Part {
  int gpu = 0;
  Box blocks;
  std::shared_ptr<const SlicedPart> sliced;  ///< Null where the part runs whole.
};

/// The transfers around one launch. Turns of a loop that start from the same state share them.
struct Transfers {
  Exchange before;
  std::vector<Holding> zeroed;  ///< Partial sums, which start from zero; by the job's GPU numbers.
  std::vector<Exchange> after;  ///< Reductions, round by round.
};

/// Whole blocks of a paged buffer's host window, which hold nothing that is still needed.
struct Discard {
  int buffer = 0;
  Range bytes;
};

/// A launch on the GPUs or on the host. Its parts are in the order of their GPUs.
struct LaunchStep : LaunchCall {
  std::shared_ptr<const Transfers> transfers;  ///< Never null.
  std::vector<Part> early;        ///< They need nothing that `before` brings, and run beside it.
  std::vector<Part> parts;        ///< The other blocks of this rank.
  bool supplied = false;          ///< The read before it has already carried out `before`.
  std::vector<Discard> discards;  ///< Made when all of the rank's GPUs have finished the step.
};

/// The host waits for the GPUs, and every rank gets the same cells.
struct ReadStep : ReadCall {
  std::vector<Holding> holdings;  ///< Those that this rank gives; by the job's GPU numbers.
  /// If set, the short exchange before the next launch is queued first, while the GPUs are still
  /// busy. It only brings copies up to date, so it does no harm if that launch never comes.
  std::shared_ptr<const Transfers> next;
};

using Step = std::variant<LaunchStep, ClearCall, ReadStep>;

/// The memory that steps take besides the buffers. Nothing else is allocated inside the clock.
struct StepNeeds {
  ExchangeNeeds exchanges;        ///< Taken before the ballast, so it is not part of the room.
  std::vector<Index> slot_bytes;  ///< Per GPU: for kept windows and slots, within the room.
  bool operator==(const StepNeeds&) const = default;
};

struct Schedule {
  Team team;
  Links links;
  Layout layout;
  std::vector<HintCall> hints;
  std::vector<Discard> first_discards;  ///< Of first values, before any prefetch.
  std::vector<Step> steps;  ///< A loop whose length depends on the data has its nominal count.
  /// The workload decides on the host, from cells that it reads, how to go on. It then takes part
  /// in a real run, and `Scheduler::follow` finds the step for each of its calls.
  bool steered = false;
  /// By buffer: the cells of a result that this rank answers for after the last step. Those that no
  /// rank does are as first filled.
  std::vector<std::vector<Holding>> results;
  std::vector<std::vector<KeptWindow>> kept;  ///< By GPU, under `stream` and `ahead`.
  BufferNeeds buffer_needs;
  StepNeeds step_needs;

  int gpus() const { return int(team.local().size()); }
  /// The job's number for this rank's GPU 0.
  int first_gpu() const { return int(team.local().begin); }
};

}  // namespace pagefall
