#include "model/compute_time.hpp"

#include <cmath>

#include "model/warp.hpp"
#include "schedule/fold.hpp"

namespace pagefall::model {
namespace {

// These are fitted to the H100's times in benchmarks/h100, and stand for every GPU.
// `bytes_per_walked_cell` is fitted to the reference spmv at 4 GiB alone.
constexpr double seconds_per_block = 0.6e-9;
/// A thread waits so long for memory, and for so many reading steps at once.
constexpr double latency_seconds = 480e-9, overlapping_steps = 4.3;
constexpr double share_of_latency_in_l2 = 0.55;
/// A block's start, each further round through shared memory, and each load or store of a thread.
constexpr double seconds_per_start = 0.7e-6, seconds_per_round = 0.8e-6, seconds_per_access = 60e-9;
/// The L1 cache takes a turn for each line of an instruction, and this much for the instruction.
constexpr double turns_per_instruction = 0.5;
/// Finding a cell takes a 64-bit product for each further axis of its buffer, and each takes this.
constexpr double turns_per_axis = 4;
constexpr double untuned_share_of_flops = 1.0 / 3;
constexpr double bytes_per_gather = 96, bytes_per_walked_cell = 48;
/// The share of `launch_seconds` that passes while the kernel before it runs.
constexpr double hidden_share_of_launch = 0.5;

constexpr double most_launches_observed = 1000;
constexpr Index word_bytes = 4;

/// A limit far above the others decides alone. Those that are close add up in part.
double combined(std::initializer_list<double> limits) {
  double sum = 0;
  for (const double limit : limits) sum += limit * limit * limit;
  return std::cbrt(sum);
}

/// Calls `visit(launch, times)`, with how many launches each stands for.
template <class Visit>
void for_each_launch(std::span<const Launch> launches, Visit visit) {
  for (Index times = 1; const Launch& launch : launches) {
    if (const std::optional<Fold> fold = Fold::in(launch)) {
      times = std::max<Index>(fold->turns, 1);
    } else {
      visit(launch, double(times));
    }
  }
}

/// Judged by where a touch in the middle of a grid lies.
int further_axes(const Touch& touch) {
  return touch.box.planes.end > 1 ? 2 : touch.box.rows.end > 1 ? 1 : 0;
}

/// Of all L1 caches. A warp of reference gemm does 64 operations for two loads of a line. Where the
/// caches are too small for its long loops it is far slower, which a kernel without one is spared.
double turns_per_second(const Machine& machine, const Launch& launch) {
  constexpr double most_tuned_over_reference = 9;  // As on an H100.
  const double least =
      launch.steps() > 1 ? 0 : machine.tuned_flops_per_second / most_tuned_over_reference;
  return std::max(machine.reference_flops_per_second, least) * (1 + turns_per_instruction) /
         warp_threads;
}

/// Each half of a large L2 cache keeps its own copy of what its SMs read.
double cached_bytes(const Machine& machine) { return machine.l2_bytes / 2; }

}  // namespace

ComputeTime::ComputeTime(std::span<const Launch> launches, Work work, bool tuned, double factor)
    : work_(work), tuned_(tuned), factor_(factor) {
  double weight = 0, count = 0;
  for_each_launch(launches, [&](const Launch& launch, double times) {
    count += times;
    weight += times * Part::weight_of(launch, launch.grid().blocks());
    if (std::ranges::find(kernels_, &launch.type(), &Habits::kernel) != kernels_.end()) return;
    kernels_.push_back({&launch.type()});
    launch.footprint(touches_, launch.grid().blocks());
  });
  observes_each_ = count <= most_launches_observed;
  if (weight > 0) work_per_weight_ = {work.flops / weight, work.bytes / weight};

  if (work.bytes <= 0 || std::ranges::none_of(touches_.list, &Touch::scattered)) return;
  for_each_launch(launches, [&](const Launch& launch, double times) {
    touches_.clear();
    launch.footprint(touches_, launch.grid().blocks());
    for (const Touch& touch : touches_.list) {
      if (touch.buffer >= std::ssize(possible_cells_)) possible_cells_.resize(touch.buffer + 1);
      possible_cells_[touch.buffer] += times * double(cells_of(touch));
    }
  });
}

bool ComputeTime::is_workloads(const Part& part) const {
  return std::ranges::find(kernels_, &part.launch.type(), &Habits::kernel) != kernels_.end();
}

/// A workload declares the bytes that it must move, and footprints hold all that it might.
double ComputeTime::activity_of(const Part& part) const {
  if (possible_cells_.empty() || !is_workloads(part)) return 1;
  double bytes = 0;
  for (std::size_t i = 0; i < possible_cells_.size(); ++i)
    bytes += possible_cells_[i] * double(part.targets[i].cell_bytes);
  return std::min(1.0, work_.bytes / bytes);
}

/// Each line that the part touches comes from memory once, or goes there. One that is written in
/// part does both.
ComputeTime::Traffic ComputeTime::traffic_of(const Part& part) {
  touches_.clear();
  part.launch.footprint(touches_, part.blocks);
  Traffic traffic;
  for (const Touch& touch : touches_.list) {
    const Target& target = part.targets[touch.buffer];
    const bool one_way =
        !touch.changes() || (touch.access == Access::write &&
                             touch.box.cols.size() * target.cell_bytes >= sector_bytes);
    traffic.span_bytes = std::max(traffic.span_bytes, double(target.span_of(touch, 1).size()));
    if (touch.scattered) continue;
    traffic.bytes += units_under(target, touch, line_bytes) * line_bytes * (one_way ? 1 : 2) *
                     part.share_of(touch);
  }
  return traffic;
}

/// One that lies inside the part, and is not idle where others have work.
Index ComputeTime::busy_block(const Part& part) {
  const Shape shape = part.blocks.shape();
  const auto block_at = [&](Index eighths) {
    const auto along = [&](Index size) { return (size - 1) * eighths / 8; };
    return (along(shape.planes) * shape.rows + along(shape.rows)) * shape.cols + along(shape.cols);
  };
  const Index middle = block_at(4), late = block_at(8);
  const Range all{0, part.launch.steps()};
  return words_per_thread(part, late, all) > 2 * words_per_thread(part, middle, all) ? late
                                                                                     : middle;
}

/// If the threads of a block share out its loads and stores evenly.
double ComputeTime::words_per_thread(const Part& part, Index block, Range steps) {
  part.footprint(touches_, only(block), steps);
  double bytes = 0;
  for (const Touch& touch : touches_.list) {
    if (touch.scattered) continue;
    bytes += double(cells_of(touch) * part.targets[touch.buffer].cell_bytes) *
             (touch.access == Access::update ? 2 : 1) * part.share_of(touch);
  }
  return bytes / word_bytes / double(part.launch.grid().threads.count());
}

/// The cells that a block touches during some steps, in all ways but one.
double ComputeTime::cells_but(Access left_out, const Part& part, Index block, Range steps) {
  part.footprint(touches_, only(block), steps);
  double cells = 0;
  for (const Touch& touch : touches_.list)
    if (touch.access != left_out) cells += double(cells_of(touch));
  return cells;
}

/// How often a step that uses no shared memory waits for its loads. Those of several steps overlap
/// in a thread's plain loop, but not across a store, nor where threads share out a step's cells.
double ComputeTime::waits_per_step(const Part& part, Index block, Index step) {
  const auto written = [&](Range steps) { return cells_but(Access::read, part, block, steps); };
  if (written({step, step + 2}) > written(only(step))) return 1;
  const Grid& grid = part.launch.grid();
  if (grid.tile.count() >= grid.threads.count()) return 1 / overlapping_steps;
  return std::ceil(words_per_thread(part, block, only(step)));
}

/// A block that goes over its cells several times finds them in the L1 cache, if they fit.
double ComputeTime::share_not_in_l1(const Machine& machine, const Part& part, Index block) {
  const auto cells = [&](Range steps) { return cells_but(Access::write, part, block, steps); };
  const Index steps = part.launch.steps();
  const double bytes = bytes_of_block(part, block) * double(blocks_per_sm(machine, part));
  if (bytes > machine.shared_bytes_per_sm) return 1;
  const double once = cells({0, steps}), in_all = cells(only(steps / 2)) * double(steps);
  return once < in_all ? once / in_all : 1;
}

double ComputeTime::bytes_of_block(const Part& part, Index block) {
  part.footprint(touches_, only(block), {0, part.launch.steps()});
  double lines = 0;
  for (const Touch& touch : touches_.list)
    if (!touch.scattered) lines += units_under(part.targets[touch.buffer], touch, line_bytes);
  return lines * line_bytes;
}

/// What the L2 cache cannot hold comes anew for each access, and the rest costs a sector.
double ComputeTime::gathered_bytes(const Machine& machine, const Part& part, Index block) {
  part.footprint(touches_, only(block), {0, part.launch.steps()});
  double bytes = 0;
  for (const Touch& touch : touches_.list) {
    if (!tuned_ && is_walked(part, touch, touches_))
      bytes += double(cells_of(touch)) * bytes_per_walked_cell;
    if (!touch.scattered) continue;
    const double all = units_under(part.targets[touch.buffer], touch, line_bytes) * line_bytes;
    const double share = share_of_scattered(touch, touches_);
    const double missed = std::max(0.0, 1 - cached_bytes(machine) * share / all);
    bytes += std::min(all, share * scattered_accesses(part, touches_) *
                               (missed * bytes_per_gather + (1 - missed) * sector_bytes));
  }
  return bytes * part.activity;
}

/// With few launches each new one is observed. With many, only one with another number of steps.
bool ComputeTime::hold_for(const Habits& habits, const Part& part) const {
  if (!habits.launch) return false;
  if (!observes_each_) return habits.launch->steps() == part.launch.steps();
  return habits.blocks == part.blocks && habits.launch->equals(part.launch);
}

ComputeTime::Habits ComputeTime::observe(const Machine& machine, const Part& part) {
  const Launch& launch = part.launch;
  const Grid& grid = launch.grid();
  const Index steps = launch.steps(), block = busy_block(part);
  Habits habits{&launch.type(), launch, part.blocks};
  habits.gathered_bytes = gathered_bytes(machine, part, block);
  habits.bytes = bytes_of_block(part, block);
  if (tuned_) {  // They keep enough loads in flight, through their barriers too.
    habits.waiting_seconds = habits.cached_seconds =
        seconds_per_start + double(steps) * seconds_per_access;
    return habits;
  }

  double accesses = 0, turns = 0, axes = 0;
  for (const WarpAccess& access : warp_accesses(part, block, touches_)) {
    const double times =
        (access.each.access == Access::update ? 2 : 1) * part.share_of(access.each);
    accesses += times * double(access.count);
    turns += times * (lines_of(part, access) + turns_per_instruction * double(access.count));
    axes += further_axes(access.each);
  }
  const double warps = double(ceil_div(grid.threads.count(), warp_threads));
  // The address of each comes from a load before it.
  part.footprint(touches_, only(block), {0, steps});
  double gathers = 0;
  for (const Touch& touch : touches_.list)
    if (touch.scattered) gathers += share_of_scattered(touch, touches_);
  const bool shares = launch.shared_bytes() > 0;
  const bool staged = shares && 2 * words_per_thread(part, block, only((steps - 1) / 2)) >= 1;
  if (steps <= 1 || !staged)
    habits.cache_turns = warps * (turns * double(steps) + axes * turns_per_axis);

  if (steps > 1 && !staged) {
    const double waits = (waits_per_step(part, block, (steps - 2) / 4) +
                          waits_per_step(part, block, (steps - 2) * 3 / 4)) /
                             2 * double(steps) * share_not_in_l1(machine, part, block) +
                         gathers * double(steps) / overlapping_steps;
    habits.waiting_seconds = seconds_per_start + waits * latency_seconds;
    habits.cached_seconds = seconds_per_start + waits * latency_seconds * share_of_latency_in_l2;
    return habits;
  }
  // A block that has more cells than threads passes them through shared memory in rounds.
  const Index rounds =
      steps > 1 || !shares ? steps : ceil_div(grid.tile.count(), grid.threads.count());
  accesses = std::max(steps > 1 ? 0 : accesses, words_per_thread(part, block, {0, steps}));
  habits.waiting_seconds = habits.cached_seconds =
      seconds_per_start + double(std::max<Index>(rounds - 1, 0)) * seconds_per_round +
      accesses * seconds_per_access + gathers * double(rounds) * latency_seconds;
  return habits;
}

KernelTime ComputeTime::of(const Machine& machine, const Part& part) {
  const Traffic traffic = traffic_of(part);
  const auto habits = std::ranges::find(kernels_, &part.launch.type(), &Habits::kernel);
  if (habits == kernels_.end()) return {traffic.bytes / machine.memory_bytes_per_second};
  if (!hold_for(*habits, part)) *habits = observe(machine, part);

  const double weight = part.weight(), blocks = double(part.blocks.count());
  const double memory =
      std::max(traffic.bytes + blocks * habits->gathered_bytes, weight * work_per_weight_.bytes) /
      machine.memory_bytes_per_second;
  // An SM has only its share of these rates, so the one with the most blocks decides.
  const double busiest = std::ceil(blocks / machine.sms) * machine.sms;
  const double arithmetic = weight / blocks * busiest * work_per_weight_.flops /
                            machine.tuned_flops_per_second / (tuned_ ? 1 : untuned_share_of_flops);
  const double caching = busiest * habits->cache_turns / turns_per_second(machine, part.launch);
  const double waves = std::ceil(blocks / double(blocks_per_wave(machine, part.launch)));
  // What other blocks have just read is in the L2 cache, and so are small buffers.
  const double missed = traffic.span_bytes <= cached_bytes(machine)
                            ? 0
                            : std::min(1.0, traffic.bytes / (blocks * habits->bytes + 1));
  const double waiting = waves * std::lerp(habits->cached_seconds, habits->waiting_seconds, missed);
  const double running = combined(
      {memory, std::max(arithmetic, caching), std::max(waiting, blocks * seconds_per_block)});
  // The host needs `launch_seconds` for each, while the GPU works on those before.
  const double launch = machine.launch_seconds;
  const double seconds =
      combined({running + (1 - hidden_share_of_launch) * launch, launch}) - launch;
  const double tail = blocks > machine.sms
                          ? std::max(0.0, seconds - std::max(memory, seconds * blocks / busiest))
                          : 0;
  return {factor_ * seconds, factor_ * waves * habits->waiting_seconds, factor_ * tail};
}

}  // namespace pagefall::model
