// This side of the library that counts inside a program: how it gets there, and what it found.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "exec/report.hpp"
#include "record/record.hpp"

namespace pagefall {

/// Beside the program in a build folder, or where it is installed. Empty if it is in neither.
std::filesystem::path guest_library(const char* name);

/// Throws Unsupported where managed memory is off, unless the case says that its program uses none.
void require_statement_on_managed(const Case& request);

/// The variables that make CUDA load the library, and make it report into `folder`. None where the
/// case needs nothing of it.
std::map<std::string, std::string> injection_variables(const Case& request,
                                                       const std::filesystem::path& folder);

/// The same for a run that only lists its launches with their times.
std::map<std::string, std::string> timing_variables(const std::filesystem::path& folder);

/// The files that are named for processes, in the order in which those started.
std::vector<std::filesystem::path> files_of_processes(const std::filesystem::path& folder);
std::vector<ProgramReport> reports_in(const std::filesystem::path& folder);

/// Throws Unsupported for a program that was stopped for asking for managed memory.
[[noreturn]] void throw_stopped();
/// Does so if one of the reports says that.
void require_not_stopped(const std::filesystem::path& folder);

/// Adds up the reports in `folder`, one per process, into the record's last repetition.
void add_reports(Record& record, const std::filesystem::path& folder);

}  // namespace pagefall
