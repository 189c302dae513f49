#include "model/simulation.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "model/recorded.hpp"
#include "pagefall/errors.hpp"
#include "schedule/fold.hpp"

namespace pagefall::model {

Simulation::Simulation(const Machine& machine, Options options)
    : machine_(machine),
      host_share_(options.host_share),
      stages_on_host_(options.stages_on_host),
      assumptions_(options.assumptions),
      slownesses_(slownesses(machine, options.assumptions.compute_is_known)),
      compute_(std::move(options.compute)),
      shortcuts_{options.assumptions.patience},
      pager_(machine, options.gpus),
      replay_(machine_, {machine, options.assumptions.lean}, pager_, shortcuts_),
      clocks_(machine, options.gpus, host_share_),
      marks_(options.gpus),
      by_phase_(phase_names.size(), Tally(options.gpus)),
      stamps_(options.gpus) {
  machine_.host_bytes_per_second *= host_share_;
  pager_.meets_at_locks = assumptions_.lean != Lean::low;
  if (options.trace) pager_.listener = [this](TraceEvent event) { record(event); };
}

void Simulation::release(Area& area) {
  const auto in_area = [&](const Target& target) { return target.area == &area; };
  if (std::any_of(parts_.begin(), parts_.end(), [&](const Part& part) {
        return std::any_of(part.targets.begin(), part.targets.end(), in_area);
      })) {
    parts_.clear();
    orders_.clear();
  }
  pager_.release(area);
}

void Simulation::launch(int lane, Part part) {
  constexpr std::size_t most_parts = 4096;
  if (part.blocks.empty()) return;
  part.activity = compute_.activity_of(part);
  shortcuts_.scattered |= part.activity < 1;
  if (const auto fold = Fold::in(part.launch)) return run_fold({part.gpu, lane}, part, fold->turns);
  if (turns_ > 0) return turn_.push_back(std::move(part));
  // Coming back to a GPU, the caller has gone on to the next kernel.
  const auto same_gpu = [&](const Part& other) { return other.gpu == part.gpu; };
  if (parts_.size() >= most_parts ||
      (std::any_of(parts_.begin(), parts_.end(), same_gpu) && !same_gpu(parts_.back())))
    run_round();
  orders_.push_back({Order::launch, {part.gpu, lane}});
  parts_.push_back(std::move(part));
  if (pager_.gpus() == 1) run_round();
}

std::int64_t Simulation::mark(Lane lane) {
  const std::int64_t serial = marks_[lane.gpu].made++;
  enqueue({Order::mark, lane, lane.gpu, serial});
  return serial;
}

int Simulation::stamp(Lane lane) {
  const int place = int(stamps_[lane.gpu].size());
  stamps_[lane.gpu].push_back(0);
  enqueue({Order::stamp, lane, lane.gpu, place});
  return place;
}

void Simulation::wait(Lane lane, int marked_gpu, std::int64_t serial) {
  if (serial < 0) return;
  if (marked_gpu != lane.gpu && serial >= marks_[marked_gpu].reached) run_round();
  enqueue({Order::wait, lane, marked_gpu, serial});
}

void Simulation::enqueue(const Order& order) {
  parts_.empty() ? carry_out(order) : orders_.push_back(order);
}

void Simulation::carry_out(const Order& order) {
  Marks& marks = marks_[order.marked_gpu];
  double& marked_seconds = marks.seconds[order.serial % Marks::kept];
  const double now = clocks_.ready(order.lane);
  if (order.kind == Order::mark) {
    marked_seconds = now;
    marks.reached = order.serial + 1;
  } else if (order.kind == Order::wait) {
    clocks_.hold_until(order.lane, marked_seconds);
  } else {
    stamps_[order.lane.gpu][order.serial] = now;
  }
}

void Simulation::run_round() {
  if (parts_.empty()) return;
  // Taken out first, so that nothing refers to freed memory if the pager throws.
  const std::vector<Part> parts = std::exchange(parts_, {});
  const std::vector<Order> orders = std::exchange(orders_, {});
  book_tally();

  std::vector<double> weights(pager_.gpus());
  std::vector<KernelTime> times;
  times.reserve(parts.size());
  for (const Part& part : parts) {
    weights[part.gpu] += part.weight();
    times.push_back(part.observed ? KernelTime{part.observed->seconds}
                                  : compute_.of(machine_, part));
  }
  work_start_seconds_ = clocks_.ready(orders.front().lane);
  work_compute_seconds_ =
      times.front().seconds * weights[parts.front().gpu] / parts.front().weight();
  pager_.begin_round(work_start_seconds_, seconds_left());
  if (!launch_sampler_) launch_sampler_.emplace(pager_, replay_, shortcuts_);
  const bool pack = orders.front().lane.number != 0 && !compute_.is_workloads(parts.front());
  if (parts.front().observed) {  // All recorded kernels have one type, so none stands for another.
    replay_.run(parts);
    for (const Part& part : parts) count_observed(machine_, part, pager_);
  } else {
    launch_sampler_->run(parts, pack);
  }

  for (std::size_t i = 0; const Order& order : orders) {
    if (order.kind != Order::launch) {
      carry_out(order);
      continue;
    }
    run_part(order.lane, parts[i], times[i], parts[i].weight() / weights[parts[i].gpu]);
    ++i;
  }
  book_tally();
}

/// Throws Unsupported if there are none.
double Simulation::seconds_left() const {
  if (!is_timed(phase_)) return HUGE_VAL;
  const double still_to_compute =
      std::max(0.0, assumptions_.compute_seconds - strain_.compute_seconds / pager_.gpus());
  const double left = assumptions_.most_seconds - work_start_seconds_ - still_to_compute;
  if (left < 0) throw Unsupported(gave_up_reason);
  return left;
}

void Simulation::run_fold(Lane lane, const Part& mark, Index turns) {
  const std::vector<Part> turn = std::exchange(turn_, {});
  const Index times = std::exchange(turns_, turns);
  if (turn.empty()) return;
  book_tally();
  work_start_seconds_ = clocks_.ready(lane);
  seconds_left();
  const std::vector<Tally> tallies = fold_replay_.run(turn, times, mark);
  for (std::size_t i = 0; i < turn.size(); ++i) {
    pager_.tally.add(tallies[i]);
    run_part(lane, turn[i], compute_.of(machine_, turn[i]), 1, double(times));
    book_tally();
  }
}

/// The part runs so many `times`, which together have `share` of its GPU's loads.
void Simulation::run_part(Lane lane, const Part& part, KernelTime time, double share,
                          double times) {
  const auto load = [&](Load kind) { return pager_.tally.load(part.gpu, kind) * share; };
  Cost cost = Cost::of_loads(machine_, pager_.tally, part.gpu, share);
  cost.fixed = times * machine_.launch_seconds;
  cost.compute = {times * time.seconds, times * time.waiting_seconds};
  cost.remote_share =
      std::min(1.0, load(Load::remote_blocks) / times / double(part.blocks.count()));
  if (is_timed(phase_) && (part.observed || compute_.is_workloads(part)))
    strain_.compute_seconds += cost.compute.seconds;
  const double seconds = charge(lane.number, cost);
  clocks_.run(lane, {.seconds = seconds,
                     .sm_seconds = seconds - cost.fixed - times * time.tail_seconds,
                     .inward_bytes = load(Load::inward_bytes) + load(Load::host_read_bytes),
                     .outward_bytes = load(Load::outward_bytes) + load(Load::host_written_bytes)});
}

double Simulation::charge(int lane, const Cost& cost, int gpus) {
  if (!is_timed(phase_)) return cost.seconds();
  ByCorner<double>& busy = strain_.busy_seconds[std::size_t(lane) % strain_.busy_seconds.size()];
  for (int corner = 0; corner <= corners; ++corner)
    busy[corner] += gpus * cost.seconds(slownesses_[corner]);
  return cost.seconds();
}

Strain Simulation::strain() const {
  Strain strain = strain_;
  strain.effort = double(pager_.effort);
  strain.fullness = pager_.fullness();
  strain.overfull = replay_.overfull();
  return strain;
}

void Simulation::prefetch(Lane lane, Area& area, Range bytes, int processor) {
  run_round();
  book_tally();
  work_start_seconds_ = clocks_.ready(lane);
  pager_.prefetch(area, bytes, processor);
  const auto load = [&](Load kind) { return pager_.tally.load(processor, kind); };
  Cost cost = Cost::of_loads(machine_, pager_.tally, processor);
  cost.fixed = machine_.launch_seconds;
  clocks_.run(lane, {.seconds = charge(lane.number, cost),
                     .inward_bytes = load(Load::inward_bytes),
                     .outward_bytes = load(Load::outward_bytes)});
  book_tally();
}

void Simulation::discard(Lane lane, Area& area, Range bytes) {
  run_round();
  pager_.discard(area, bytes);
  clocks_.run(lane, {.seconds = machine_.launch_seconds});
}

void Simulation::copy(Lane lane, int to, int from, Index bytes) {
  run_round();
  const auto size = double(bytes);
  Demand demand;
  if (to == from) {
    demand.seconds =
        2 * size / (to == host ? machine_.host_bytes_per_second : machine_.memory_bytes_per_second);
  } else if (to != host && from != host && machine_.peer_bytes_per_second > 0) {
    demand.seconds = size / machine_.peer_bytes_per_second;
  } else {
    demand.inward_bytes = to == host ? 0 : size;
    demand.outward_bytes = from == host ? 0 : size;
    demand.seconds = (demand.inward_bytes + demand.outward_bytes) / machine_.link_bytes_per_second;
  }
  demand.seconds =
      charge(lane.number, {.fixed = machine_.launch_seconds, .copying = demand.seconds});
  clocks_.run(lane, demand);
}

void Simulation::finish(std::optional<Lane> lane) {
  run_round();
  clocks_.host_seconds = lane ? clocks_.ready(*lane) : clocks_.all_done();
}

void Simulation::touch_on_host(const Target& target, const Touch& touch) {
  run_round();
  book_tally();
  if (target.area != nullptr) {
    work_start_seconds_ = clocks_.host_seconds;
    Accesses accesses(pager_);
    accesses.add(target, touch, Arrival::in_turn);
    accesses.serve(host);
  }
  Cost cost = Cost::of_loads(machine_, pager_.tally, host);
  cost.compute = {double(touch.box.count() * target.cell_bytes) / machine_.host_bytes_per_second};
  clocks_.host_seconds += charge(0, cost, pager_.gpus());
  book_tally();
}

Simulation::Carrier Simulation::carrier_of(Link link) const {
  if (link == Link::network)
    return {stages_on_host_, machine_.network_bytes_per_second, machine_.network_seconds};
  if (stages_on_host_ || machine_.peer_bytes_per_second == 0)
    return {true, std::numeric_limits<double>::infinity(), 0};
  return {false, machine_.peer_bytes_per_second, machine_.launch_seconds};
}

double Simulation::send(Lane lane, Link link, Index bytes) {
  run_round();
  const Carrier carrier = carrier_of(link);
  if (carrier.through_host) copy(lane, host, lane.gpu, bytes);
  clocks_.run(lane, {.seconds = charge(lane.number,
                                       {.copying = double(bytes) / carrier.bytes_per_second})});
  return clocks_.ready(lane);
}

void Simulation::receive(Lane lane, Link link, Index bytes, double sent_seconds) {
  run_round();
  const Carrier carrier = carrier_of(link);
  clocks_.receive(lane, double(bytes) / carrier.bytes_per_second,
                  sent_seconds + carrier.latency_seconds);
  if (carrier.through_host) copy(lane, lane.gpu, host, bytes);
}

void Simulation::enter(Phase phase) {
  run_round();
  book_tally();
  if (phase == Phase::allocate) {
    for (Tally& tally : by_phase_) tally.clear();
    for (std::vector<double>& stamps : stamps_) stamps.clear();
    trace_ = {};
    strain_ = {};
    launch_sampler_.reset();
  }
  if (phase == Phase::load && phase_ < Phase::load) restart_clocks();
  if (is_timed(phase_)) strain_.elapsed_seconds = clocks_.all_done() * pager_.gpus();
  phase_ = phase;
}

void Simulation::restart_clocks() {
  for (TraceEvent& event : trace_.events) event.seconds -= clocks_.all_done();
  clocks_ = Clocks(machine_, pager_.gpus(), host_share_);
  for (Marks& marks : marks_) std::fill(marks.seconds.begin(), marks.seconds.end(), 0);
}

void Simulation::book_tally() {
  by_phase_[std::size_t(phase_)].add(pager_.tally);
  pager_.tally.clear();
}

void Simulation::record(TraceEvent event) {
  if (phase_ >= Phase::check) return;
  event.seconds = work_start_seconds_ + replay_.progress() * work_compute_seconds_;
  for (int processor = host; processor < pager_.gpus(); ++processor)
    event.seconds += pager_.tally.load(processor, Load::paging_seconds);
  trace_.add(event);
}

std::vector<CounterRow> Simulation::counters() {
  // Thrashing can be predicted to last for centuries. This keeps sums of rows within 64 bits.
  constexpr double most = 1e17;
  book_tally();
  std::vector<CounterRow> rows;
  for (std::size_t phase = 0; phase < std::size_t(Phase::check); ++phase) {
    Tally& tally = by_phase_[phase];
    for (int gpu = host; gpu < pager_.gpus(); ++gpu) {
      for (int buffer = -1; buffer < tally.buffers(); ++buffer) {
        CounterRow row{Phase(phase), gpu, buffer};
        for (std::size_t i = 0; i < row.values.size(); ++i)
          row.values[i] = std::llround(std::min(tally.count(gpu, buffer, Counter(i)), most));
        if (row.values != CounterRow{}.values) rows.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace pagefall::model
