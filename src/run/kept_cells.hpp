// Which cells of the schedule's kept windows are up to date, and which are newer than at home. A
// streamed buffer's home is the pinned window in which a GPU would find it without slices.
#pragma once

#include "run/walk.hpp"

namespace pagefall {

/// One kept window of a streamed buffer during a repetition.
struct KeptCells {
  const KeptWindow* plan = nullptr;
  int gpu = 0;
  Region current;   ///< Need not be loaded.
  Region changed;   ///< Those of the current cells whose home is out of date.
  Region finished;  ///< Cells of a result that have gone home, and will not change again.
};

/// What one GPU has prefetched of a buffer under `ahead`, as bytes of the host's window.
struct Prefetched {
  Region bytes;    ///< Not sent back since.
  Region present;  ///< Those of them that nothing can have taken away.
};

/// Cells are loaded when a slice first needs them, and go home only when something else does, so
/// any order of steps is right. All but slices work at home, and say so here first. GPUs are
/// numbered within the rank; where they share a home, naming one means all.
class Keeping {
 public:
  explicit Keeping(const Walk& walk);

  /// The job has one GPU, so it does no harm to load or to send home more cells than were asked.
  bool is_alone() const { return walk_.schedule.team.gpus() == 1; }
  /// The window that holds some of `box`, if any.
  KeptCells* find(int gpu, int buffer, const Box& box);
  Window window_of(const KeptCells& kept) const;
  Prefetched& prefetched(int gpu, int buffer) { return prefetched_[gpu][buffer]; }
  Index step() const { return step_; }

  /// Queues the copies that make these cells of the window current.
  void load(Queue queue, KeptCells& kept, const Region& cells);
  /// Queues the copies that bring home those of these cells that have changed; true if any have.
  bool send(Queue queue, KeptCells& kept, const Region& cells);

  /// These three queue their copies in the compute queues, and tell whether there were any.
  bool bring_home(int gpu, int buffer, const Region& cells);
  /// For the cells that a part touches and other GPUs have changed.
  bool share_before(const LaunchStep& step);
  /// Gives up the windows that no later step uses.
  bool end_step();

  /// These cells are changing at home.
  void outdate(int gpu, int buffer, const Region& cells);
  /// Each part has changed cells that the other GPUs may hold.
  void outdate_after(const LaunchStep& step);
  /// Clears the kept cells of a buffer, and tells whether its home must be cleared too.
  bool clear(const ClearCall& call);
  /// Brings home all that a GPU has changed, and forgets the rest, so that its memory is free.
  void vacate(int gpu);
  /// After the last step: brings home what is left of the results.
  void send_results();

 private:
  void for_each_holder(int gpu, int buffer, const auto& visit);
  /// Visits the windows of other GPUs that each touch of the step's parts meets.
  void for_each_foreign(const LaunchStep& step, const auto& visit);
  bool send_all(KeptCells& kept) { return send({kept.gpu}, kept, Region(kept.changed)); }
  bool simplify(KeptCells& kept);

  const Walk& walk_;
  std::vector<std::vector<KeptCells>> by_buffer_;
  std::vector<std::vector<Prefetched>> prefetched_;  ///< By GPU and buffer.
  Index step_ = 0;
};

}  // namespace pagefall
