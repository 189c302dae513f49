// Every column, named once. Each list calls `field(name, value, unit)`, and serves reading,
// writing, JSON and CSV alike: to add a column, add a line here.
//
// scripts/write-reference makes the manual's page of columns from the comments here and in
// to_tables.cpp. One that starts with "Table `NAME`" says which table the lists below it fill. One
// inside a list describes the calls below it, or else the columns that it names before a colon.
#pragma once

#include <string_view>

#include "case/keys.hpp"
#include "record/record.hpp"
#include "record/summary.hpp"

namespace pagefall::results {

inline const char* counter_unit(std::string_view name) {
  if (name.ends_with("_bytes")) return "bytes";
  return name.ends_with("_ns") ? "nanoseconds" : "count";
}

/// A column's unit is the last word of its name, if that is one.
inline const char* request_unit(std::string_view name) {
  return name.ends_with("_bytes") ? "bytes" : name.ends_with("_seconds") ? "seconds" : "";
}

/// These columns are declared with their keys, in case/keys.cpp. Reading them throws BadInput for
/// a word that is not one of a key's choices.
template <class Request>
void request_fields(Request& request, auto& field) {
  for (const CaseColumn& column : case_columns()) {
    CaseColumn::Value stored = column.get(request);
    const auto visit = [&]<class T>(T& value) {
      if constexpr (requires { value.has_value(); }) {
        field(column.name, value, request_unit(column.name));
      } else {
        field(column.name, value);
      }
    };
    std::visit(visit, stored);
    if constexpr (!std::is_const_v<Request>) column.set(request, std::move(stored));
  }
}

/// Table `cases`: a row for each case. Times are medians over its repetitions, and so is each
/// counter, summed over the clock's interval.
void record_fields(auto& record, auto& field) {
  /// The same for the same request, whatever its time-out.
  field("id", record.id);
  /// The policy that was used, so never `auto`.
  field("policy", record.policy);
  /// The ratio that ballast really left.
  field("achieved_ratio", record.achieved_ratio);
  /// The size of all buffers together.
  field("footprint_bytes", record.footprint_bytes, "bytes");
  /// What the case really ran on.
  field("gpus", record.gpus);
  field("ranks", record.ranks);
  field("device", record.device);
  /// `measured` or `modelled`.
  field("source", record.source);
  /// The GPU's name, or the model's profile.
  field("machine", record.machine);
  /// What carried data between ranks.
  field("transport", record.transport);
  /// Whether GPUs shared an `allocation`, had copies to `exchange`, `both` or `none`.
  field("sharing", record.sharing);
  /// Whether exchanges ran beside kernels.
  field("overlap", record.overlap);
  /// `ok`, `wrong`, `timeout`, `out_of_memory`, `unsupported`, `failed`, `interrupted` or `hung`,
  /// and why.
  field("status", record.status);
  field("reason", record.reason);
  /// A hash of the result. It depends on the variant and device, and on the split only where floats
  /// are reduced.
  field("checksum", record.checksum);
  /// After a time-out, the shortest finished repetition, or else how long the first one's clock had
  /// run.
  field("lower_bound_seconds", record.lower_bound_seconds, "seconds");
  /// The work that the workload must do.
  field("flops", record.flops, "operations");
  field("moved_bytes", record.moved_bytes, "bytes");
  /// Counted from the first allocation to the last free.
  field("repetitions_per_second", record.repetitions_per_second, "1/seconds");
  /// The workload's parameters, and any caveats, as facts.
  field("parameters", record.parameters);
  field("notes", record.notes);
}

/// The record's own columns that CSV has after those of the request, so that none moves.
void appended_record_fields(auto& record, auto& field) {
  /// Whether kernels were launched `direct` or as a `graph`.
  field("launch", record.launch);
}

void range_fields(auto& record, auto& field) {
  /// The range of a modelled time.
  field("seconds_low", record.seconds_low, "seconds");
  field("seconds_high", record.seconds_high, "seconds");
}

void stored_fields(auto& record, auto& field) {
  record_fields(record, field);
  appended_record_fields(record, field);
  range_fields(record, field);
}

/// The rest of a record's own columns, which CSV leaves out.
void provenance_fields(auto& record, auto& field) {
  /// What identifies this run of the case, and when it began, in UTC.
  field("attempt", record.attempt);
  field("started", record.started);
  /// Versions, host, Slurm job, allow-listed variables and hashes of input files, as facts.
  field("context", record.context);
  /// How many events the trace saw, and how it thinned them.
  field("trace_seen", record.trace.seen, "count");
  field("trace_keeps_one_in", record.trace.keeps_one_in);
}

/// Table `counters`: a row for each case, repetition, phase, GPU and buffer, unless it is all
/// zeros.
void count_fields(auto& counts, auto& field) {
  /// `gpu_faults`: The sum of the values in CUPTI's fault records, which NVIDIA documents both as
  /// faults and as fault groups.
  /// `gpu_fault_records`, `gpu_fault_batches`: The number of those records, and of distinct pairs
  /// of GPU and replay time among them.
  /// `cpu_faults`: Faults on the host.
  /// `htod_bytes`, `dtoh_bytes`, `peer_bytes`: Bytes migrated or copied to a GPU, to the host, and
  /// between GPUs.
  /// `copied_bytes`: Of those, the bytes of explicit copies.
  /// `prefetched_bytes`, `faulted_bytes`: Those that the program prefetched, and faulted on.
  /// `driver_prefetched_bytes`: Those that the driver brought along with a fault.
  /// `evicted_bytes`, `access_counter_bytes`: Those moved to make room, and by access counters.
  /// `remote_mapped_bytes`: Bytes mapped for remote access instead of being migrated.
  /// `thrashing_events`, `throttling_events`: How often the driver detected thrashing, and held a
  /// processor back.
  /// `fault_ns`: The union of each GPU's fault intervals, summed over GPUs.
  /// `htod_ns`, `dtoh_ns`: Time in migrations. It overlaps `fault_ns`, so do not add them.
  /// `exchanged_bytes`: Bytes sent to other ranks, or given to an NCCL collective.
  for (std::size_t c = 0; c < counter_names.size(); ++c) {
    field(counter_names[c], counts[c], counter_unit(counter_names[c]));
  }
}

/// What is shown of a case: the record's own columns among derived ones, which are never read back.
/// Table `cases`
void shown_fields(const Record& record, const Summary& summary, auto& field) {
  /// `workload`, `variant`, `ratio`, `partitions`, `share_gpu`, `scaling`: As requested.
  field("workload", workload_word(record.request));
  field("variant", record.request.problem.variant);
  field("ratio", record.request.memory.ratio);
  record_fields(record, field);
  field("partitions", record.request.hardware.partitions);
  field("share_gpu", record.request.hardware.share_gpu);
  field("scaling", record.request.problem.scaling);
  /// The repetitions that finished.
  field("reps", static_cast<int>(record.repetitions.size()), "count");
  /// The clock, from before prefetching or copying in until every GPU is done.
  field("seconds", summary.seconds, "seconds");
  field("min_seconds", summary.min_seconds, "seconds");
  field("max_seconds", summary.max_seconds, "seconds");
  /// The kernels' time on the busiest GPU.
  field("kernel_seconds", summary.kernel_seconds, "seconds");
  /// The workload's work over `seconds`.
  field("flops_per_second", summary.flops_per_second, "operations/seconds");
  field("bytes_per_second", summary.bytes_per_second, "bytes/seconds");
  count_fields(summary.counts, field);
  /// Counter records that were lost in any repetition.
  field("dropped_records", summary.dropped_records, "count");
  /// `seconds` over that at ratio 0.
  field("slowdown", summary.slowdown);
  /// Whether this ratio is the cliff, and the buffer whose `htod_bytes` grew most.
  field("cliff", summary.cliff);
  field("cliff_buffer", summary.cliff_buffer);
  /// The fewest GPUs on which the case is `ok`.
  field("baseline_gpus", summary.baseline_gpus);
  /// The time on those over this one; under weak scaling, times the factor in GPUs.
  field("speedup", summary.speedup);
  /// `speedup` over the factor in GPUs.
  field("efficiency", summary.efficiency);
  /// The longest rank's time in exchanges, over the clock.
  field("exchange_share", summary.exchange_share);
  /// The busiest GPU's kernel time over the mean, less 1.
  field("imbalance", summary.imbalance);
}

/// More of what is shown. Scripts cut CSV by position, so a new column goes last here.
void appended_fields(const Record& record, const Summary& summary, auto& field) {
  appended_record_fields(record, field);
  /// `speedup` for the phases `kernels` and `exchange` alone.
  field("kernel_speedup", summary.kernel_speedup);
  range_fields(record, field);
}

/// Table `gpus`: a row for each GPU of a case.
void gpu_fields(auto& gpu, auto& field) {
  /// Which GPU it is.
  field("rank", gpu.rank);
  field("host", gpu.host);
  field("name", gpu.name);
  field("uuid", gpu.uuid);
  /// Its memory, what its kernels touch, and what ballast left.
  field("memory_bytes", gpu.memory_bytes, "bytes");
  field("touched_bytes", gpu.touched_bytes, "bytes");
  field("room_bytes", gpu.room_bytes, "bytes");
  /// Its NUMA node, peers, clocks and other processes.
  field("facts", gpu.facts);
}

/// Table `buffers`: a row for each buffer of a case.
void buffer_fields(auto& buffer, auto& field) {
  /// Which buffer it is, its part of the policy, and its size.
  field("name", buffer.name);
  field("policy", buffer.policy);
  field("bytes", buffer.bytes, "bytes");
}

/// Table `hints`: a row for each range that was advised or prefetched.
void hint_fields(auto& hint, auto& field) {
  /// The hint, and whom it was for.
  field("rank", hint.rank);
  field("buffer", hint.buffer);
  field("word", hint.word);
  field("gpu", hint.gpu);
  /// The range.
  field("offset_bytes", hint.offset_bytes, "bytes");
  field("bytes", hint.bytes, "bytes");
}

/// Table `repetitions`: a row for each repetition of a case.
void repetition_fields(auto& repetition, auto& field) {
  /// Its clock.
  field("seconds", repetition.seconds, "seconds");
  /// The names of the counters that were measured.
  field("measured", repetition.measured);
  /// Counter records that were lost.
  field("dropped_records", repetition.dropped_records, "count");
}

/// Table `phases`: seconds, for each case, repetition and rank.
void phase_fields(auto& seconds, auto& field) {
  /// `allocate`, `advise`, `fill`: The phases before the clock starts.
  /// `load`, `kernels`, `exchange`, `host`: Those that the clock covers: prefetching or copying in,
  /// kernels, exchanges that no kernel hides, and host steps.
  /// `read_back`, `check`, `free`: Those after it stops.
  for (std::size_t p = 0; p < phase_names.size(); ++p) field(phase_names[p], seconds[p], "seconds");
}

/// Table `counters`
void counter_place_fields(auto& row, auto& field) {
  /// Where the counts belong.
  field("phase", row.phase);
  field("gpu", row.gpu);
  field("buffer", row.buffer);
}

/// Table `trace`: an even sample of up to 65,536 events of the first repetition, under `--trace`.
void trace_fields(auto& event, auto& field) {
  /// The time since the clock started.
  field("seconds", event.seconds, "seconds");
  /// `gpu_fault`, `cpu_fault`, `htod`, `dtoh` or `peer`.
  field("kind", event.kind);
  /// Where it happened.
  field("gpu", event.gpu);
  field("buffer", event.buffer);
  field("offset_bytes", event.offset_bytes, "bytes");
  field("bytes", event.bytes, "bytes");
}

/// Table `timeline`: the first activities of each rank under `--trace`, up to 32,768 in all.
void activity_fields(auto& activity, auto& field) {
  /// `launch`, `graph`, `copy_in`, `copy_out`, `prefetch`, `exchange` or `host`.
  field("kind", activity.kind);
  /// Where and when it ran, and for how long.
  field("rank", activity.rank);
  field("gpu", activity.gpu);
  field("begin_seconds", activity.begin_seconds, "seconds");
  field("seconds", activity.seconds, "seconds");
  /// The first kernel of those timed together, and their number.
  field("kernel", activity.kernel);
  field("launches", activity.launches, "count");
  /// What it moved.
  field("buffer", activity.buffer);
  field("bytes", activity.bytes, "bytes");
}

}  // namespace pagefall::results
