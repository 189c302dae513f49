// Handing what a job still lacks to Slurm, and running one task of it.
//
// Every array passes `sbatch --test-only` before any is queued, so a bad account queues nothing. If
// sbatch fails halfway, the job ids so far are recorded, and the same command queues only the rest.
#pragma once

#include <string>
#include <vector>

#include "sweep/job/folder.hpp"
#include "sweep/job/job.hpp"

namespace pagefall::sweep {

/// Freezes a plan of the cases that are neither finished nor queued, and queues its arrays and a
/// merge. A dry run asks Slurm nothing, and prints the scripts. Returns the exit status.
int submit_job(const Job& job, Folder& folder, const std::vector<std::string>& retry, bool dry_run);

/// Runs `task`, "ARRAY.INDEX", of the plan frozen in `submission`. Returns the exit status.
int run_task(Job job, Folder& folder, const std::filesystem::path& submission,
             const std::string& task, double deadline);

}  // namespace pagefall::sweep
