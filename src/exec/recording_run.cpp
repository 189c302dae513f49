#include "exec/recording_run.hpp"

#include <fmt/core.h>

#include "device/managed_switch.hpp"
#include "device/visible.hpp"
#include "exec/assembly.hpp"
#include "exec/injection.hpp"
#include "exec/journal.hpp"
#include "exec/program_room.hpp"
#include "exec/scratch_folder.hpp"
#include "pagefall/errors.hpp"
#include "run/context.hpp"
#include "support/atomic_file.hpp"
#include "support/child.hpp"
#include "support/text.hpp"

namespace pagefall {
namespace {

constexpr const char* recorder_name = "libpagefall_record.so";

using Variables = std::map<std::string, std::string>;

ChildEnd run_once(const Case& request, Variables variables, const Variables& more) {
  variables.insert(more.begin(), more.end());
  return run_child({.command = request.program->command,
                    .limit_seconds = request.method.timeout_seconds.value_or(HUGE_VAL),
                    .patience_seconds = 2,
                    .variables = std::move(variables),
                    .log = STDERR_FILENO});
}

Variables recorder_variables(const std::filesystem::path& folder) {
  Variables variables{{"CUDA_INJECTION64_PATH", guest_library(recorder_name)},
                      {journal_folder_variable, folder}};
  if (!why_managed_is_off().empty()) variables[journal_forbids_variable] = "1";
  return variables;
}

std::vector<std::string> journals_in(const std::filesystem::path& folder) {
  std::vector<std::string> journals;
  for (const std::filesystem::path& file : files_of_processes(folder))
    journals.push_back(read_whole_file(file));
  return journals;
}

std::string failure_of(const ChildEnd& end) {
  if (end.overran) return "it was stopped at the time limit";
  return end.exit_status == 0 ? "" : "it ended with " + end.summary();
}

void note_failures(Recording& recording, const std::optional<ChildEnd>& plain,
                   const ChildEnd& recorded) {
  const std::string plain_failure = plain ? failure_of(*plain) : "it was never run, after a signal";
  if (const std::string failure = failure_of(recorded); !failure.empty()) {
    recording.notes["failed"] =
        fmt::format("{}{}, so only what came before is here", failure,
                    plain_failure.empty() ? " under the recorder, though not without" : "");
  } else if (!plain_failure.empty()) {
    recording.notes["failed"] = "without the recorder " + plain_failure;
  }
  std::vector<std::int64_t> live(recording.gpus());
  for (const RecordedEvent& event : recording.events) {
    if (event.kind == EventKind::allocate || event.kind == EventKind::free)
      live[event.gpu] += (event.kind == EventKind::free ? -1 : 1) *
                         recording.allocations[event.subject].taken_bytes();
    if (event.kind != EventKind::refused) continue;
    recording.notes["out_of_memory"] = fmt::format(
        "an allocation of {} failed on GPU {}, where the program held {}",
        bytes_text(double(event.bytes)), event.gpu, bytes_text(double(live[event.gpu])));
  }
}

}  // namespace

std::string why_no_recorder() {
  if (!guest_library(recorder_name).empty()) return {};
  return "this build has no recorder, which needs NVIDIA's Compute Sanitizer library; see "
         "docs/guides/install.md";
}

Recording record_program(const Case& request) {
  if (const std::string why = why_no_recorder(); !why.empty()) throw Unsupported(why);
  require_statement_on_managed(request);
  const auto device = open_visible_gpus(request.hardware.gpus);
  Variables visible;
  if (request.hardware.gpus > 0) visible["CUDA_VISIBLE_DEVICES"] = uuids_of(*device);

  const ScratchFolder reports, journals;
  // First, as its guard sees more than the other run's.
  const ChildEnd recorded = run_once(request, recorder_variables(journals.path()), visible);
  Recording recording = assemble_recording(journals_in(journals.path()));
  if (recording.events.empty()) {
    std::string why = failure_of(recorded);
    if (recording.notes.contains("recorder")) why = recording.notes["recorder"];
    throw Unsupported("nothing was recorded: " +
                      (why.empty() ? "the program allocated and launched nothing on a GPU" : why));
  }
  std::optional<ChildEnd> plain;
  if (stop_signal() == 0) plain = run_once(request, timing_variables(reports.path()), visible);
  require_not_stopped(reports.path());
  add_launch_times(recording, reports_in(reports.path()));
  note_failures(recording, plain, recorded);

  std::vector<std::string> words;
  std::ranges::transform(request.program->command, std::back_inserter(words), shell_word);
  const Facts context = process_context();
  recording.facts.insert({{"command", joined(words, " ")},
                          {"gpu", device->traits().machine},
                          {"driver", device->traits().context.at("driver")},
                          {"pagefall", context.at("pagefall")},
                          {"commit", context.at("commit")},
                          {"recorded_seconds", fmt::format("{:.3f}", recorded.seconds)}});
  if (plain) recording.facts["plain_seconds"] = fmt::format("{:.3f}", plain->seconds);
  return recording;
}

}  // namespace pagefall
