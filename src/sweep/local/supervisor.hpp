// Running what a job still lacks, one case after another. It never opens a GPU.
//
// Each case has a process of its own, since an illegal address poisons a CUDA context, and since
// ballast then cannot outlive its case. Every wait is bounded. There is one time-out for a case and
// none for its phases, because a wall time is derived from one bound. No file has two writers, so
// on a file system without locks a sweep warns and goes on.
#pragma once

#include <cmath>
#include <vector>

#include "sweep/job/folder.hpp"
#include "sweep/job/job.hpp"
#include "sweep/job/progress.hpp"

namespace pagefall::sweep {

struct Supervised {
  int finished = 0;
  bool out_of_time = false;  ///< Cases were left because they might not have finished in time.
  bool stopped = false;      ///< By a signal, a full disk or a faulty node, as it has said.
};

/// Commits each result before it starts the next case. Starts none that could outlast `deadline`,
/// which is on the clock of `steady_seconds`.
Supervised supervise(const Job& job, Folder& folder, const Retry& retry,
                     double deadline = HUGE_VAL);

/// Throws BadInput if `device: auto` once meant no GPU in this folder, and would now mean one.
void require_no_stand_ins(const Job& job, Folder& folder);

/// The shared or exclusive lock that keeps two sweeps off one folder.
FolderLock lock_sweep(const Folder& folder, FolderLock::Mode mode);

}  // namespace pagefall::sweep
