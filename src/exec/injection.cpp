#include "exec/injection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "device/managed_switch.hpp"
#include "pagefall/errors.hpp"
#include "support/child.hpp"

namespace pagefall {
namespace {

std::filesystem::path injection_library() { return guest_library("libpagefall_inject.so"); }

/// Its allocations become the buffers from `first_buffer` on.
void add_report(Record& record, const ProgramReport& report, int first_buffer) {
  const auto buffer_of = [&](int allocation) {
    return allocation < 0 ? -1 : first_buffer + allocation;
  };
  Repetition& repetition = record.repetitions.back();
  repetition.measured &= report.measured;
  *repetition.dropped_records += report.dropped_records;
  for (CounterRow row : report.counters) {
    row.buffer = buffer_of(row.buffer);
    repetition.counters.push_back(row);
  }
  for (int gpu = 0; gpu < std::ssize(report.kernel_seconds); ++gpu)
    repetition.kernel_seconds[gpu] += report.kernel_seconds[gpu];

  for (int i = 0; i < std::ssize(report.allocation_bytes); ++i) {
    if (buffer_of(i) < std::ssize(record.buffers)) continue;  // Known from an earlier repetition.
    const char* and_later = i == ProgramReport::named_allocations ? "_and_later" : "";
    record.buffers.push_back(
        {fmt::format("managed{}{}", buffer_of(i), and_later), "um", report.allocation_bytes[i]});
  }
  if (record.repetitions.size() > 1) return;
  record.metrics["kernels"] += double(report.kernels);
  record.metrics["copies"] += double(report.copies);
  record.metrics["device_copied_bytes"] += double(report.device_copied_bytes);
  if (report.trace.seen <= record.trace.seen) return;
  record.trace = report.trace;
  for (TraceEvent& event : record.trace.events) event.buffer = buffer_of(event.buffer);
}

/// Empty if the reports give whole counts.
std::string why_not_counted(const std::vector<ProgramReport>& reports, int gpus) {
  if (injection_library().empty()) return "libpagefall_inject.so is not installed";
  if (reports.empty()) return "the program did not start CUDA";
  for (const ProgramReport& report : reports) {
    if (!report.complete) return "a process ended without running its exit handlers";
    if (report.measured.none()) return report.caveat;
    const auto is_foreign = [&](const CounterRow& row) { return row.gpu >= gpus; };
    if (std::ssize(report.kernel_seconds) > gpus ||
        std::ranges::any_of(report.counters, is_foreign))
      return "the program used a GPU that it was not given";
  }
  return {};
}

std::map<std::string, std::string> variables_for(const std::string& tasks,
                                                 const std::filesystem::path& folder) {
  return {{"CUDA_INJECTION64_PATH", injection_library()},
          {report_folder_variable, folder},
          {report_tasks_variable, tasks}};
}

}  // namespace

std::filesystem::path guest_library(const char* name) {
  const std::filesystem::path folder = own_program().parent_path();
  for (const auto& place : {folder, folder.parent_path() / "lib" / "pagefall"})
    if (exists(place / name)) return place / name;
  return {};
}

void require_statement_on_managed(const Case& request) {
  if (const std::string why = why_managed_is_off(); !why.empty() && !request.program->no_managed)
    throw Unsupported(why + "; if the program uses none, say so with --no-managed");
}

std::vector<std::filesystem::path> files_of_processes(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files(std::filesystem::directory_iterator(folder), {});
  std::ranges::sort(files, {}, [](const auto& file) { return std::stol(file.filename()); });
  return files;
}

std::vector<ProgramReport> reports_in(const std::filesystem::path& folder) {
  std::vector<ProgramReport> reports;
  std::ranges::transform(files_of_processes(folder), std::back_inserter(reports), read_report);
  return reports;
}

std::map<std::string, std::string> timing_variables(const std::filesystem::path& folder) {
  return variables_for(why_managed_is_off().empty() ? "count list" : "count list forbid", folder);
}

std::map<std::string, std::string> injection_variables(const Case& request,
                                                       const std::filesystem::path& folder) {
  const bool forbids = !why_managed_is_off().empty();
  if ((!request.method.counters && !forbids) || injection_library().empty()) return {};
  return variables_for(
      fmt::format("{} {} {}", forbids ? "forbid" : "page", request.method.counters ? "count" : "",
                  request.method.trace ? "trace" : ""),
      folder);
}

void throw_stopped() {
  throw Unsupported("the program asked for managed memory despite --no-managed, and was stopped");
}

void require_not_stopped(const std::filesystem::path& folder) {
  if (std::ranges::any_of(reports_in(folder), &ProgramReport::stopped)) throw_stopped();
}

void add_reports(Record& record, const std::filesystem::path& folder) {
  if (!record.request.method.counters || record.gpus == 0) return;
  const std::vector<ProgramReport> reports = reports_in(folder);
  if (const std::string why = why_not_counted(reports, record.gpus); !why.empty()) {
    record.notes["counters"] = why;
    return;
  }
  Repetition& repetition = record.repetitions.back();
  repetition.measured.set();
  repetition.dropped_records = 0;
  repetition.kernel_seconds.assign(record.gpus, 0);
  int first_buffer = 0;
  for (const ProgramReport& report : reports) {
    add_report(record, report, first_buffer);
    first_buffer += static_cast<int>(report.allocation_bytes.size());
    if (!report.caveat.empty()) record.notes["counters"] = report.caveat;
  }
}

}  // namespace pagefall
