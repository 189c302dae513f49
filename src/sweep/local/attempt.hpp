// One attempt at a case: a fresh process, and the record of whatever became of it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "record/record.hpp"
#include "support/child.hpp"
#include "sweep/job/folder.hpp"
#include "sweep/job/job.hpp"

namespace pagefall::sweep {

/// Throws std::system_error if the folder has no room, which is no fault of the case.
Record attempt_case(const Case& request, const Job& job, const Folder& folder);

/// The longest that `attempt_case` can take beyond a time-out, if the child can be killed.
double overhead_seconds(const Job& job);

/// Gives a status and a reason to the record of a child that reported no outcome itself. A SIGKILL
/// can come from anyone, so it is `out_of_memory` only where the cgroup or srun has counted one.
void judge_silent_end(Record& record, const ChildEnd& end, bool asked_to_stop, bool out_of_memory);

/// How many processes the kernel has killed in our cgroup for want of memory; 0 if it won't say.
long long oom_kills(const std::filesystem::path& root = "/");

}  // namespace pagefall::sweep
