#include "run/executor.hpp"

#include "device/host_blocks.hpp"
#include "run/exchanges.hpp"
#include "run/fill.hpp"
#include "run/model_messages.hpp"
#include "run/slice_pipeline.hpp"
#include "run/utility_kernels.hpp"
#include "run/wire.hpp"

namespace pagefall {

namespace {

/// By the policy alone, so that all ranks agree.
bool is_loaded(const BufferLayout& buffer) {
  return buffer.policy.copied() || buffer.policy.has(HintWord::pf);
}

void show_exchange(const Walk& walk, const Exchange& exchange, std::span<const Mark> begun,
                   std::span<const Mark> done) {
  Timeline& timeline = walk.meter.timeline();
  if (!timeline.admits()) return;
  std::map<int, Index> bytes;
  for (const Reduction& sums : exchange.reductions)
    for (const int gpu : exchange.gpus)
      bytes[gpu] +=
          sums.cells.box.count() * walk.schedule.layout[sums.cells.buffer].info.cell_bytes;
  for (const Move& move : exchange.moves)
    for (const auto& end : {move.from, move.to})
      if (end) bytes[end->gpu] += move.bytes;
  for (std::size_t i = 0; i < begun.size(); ++i)
    timeline.add({.kind = ActivityKind::exchange, .bytes = bytes[begun[i].gpu]}, begun[i], done[i]);
}

}  // namespace

Executor::Executor(const Walk& walk, bool captures)
    : walk_(walk),
      schedule_(walk.schedule),
      device_(walk.device),
      keeping_(walk),
      captures_(captures),
      shares_buffers_(std::ranges::any_of(schedule_.layout, &BufferLayout::shared)),
      spares_stamps_(captures || schedule_.gpus() == 1),
      timings_(schedule_.gpus()) {}

void Executor::load() {
  walk_.meter.enter(Phase::load);
  discard(schedule_.first_discards);
  apply_prefetches(walk_);
  copy_in(walk_);
  join_gpus();  // Or one GPU's kernels would hide in another's loading.
  if (walk_.group.size() > 1 && std::ranges::any_of(schedule_.layout, is_loaded)) join_ranks();
  walk_.meter.add_span(Phase::load, {}, {walk_.meter.stamp({})});
  walk_.meter.enter(Phase::kernels);
}

void Executor::run(const Step& step, void* cells) {
  if (const auto* launched = std::get_if<LaunchStep>(&step)) {
    launch(*launched);
  } else if (const auto* cleared = std::get_if<ClearCall>(&step)) {
    clear(*cleared);
  } else {
    read(std::get<ReadStep>(step), cells);
  }
  if (keeping_.end_step()) fence();
}

void Executor::launch(const LaunchStep& step) {
  const Transfers& transfers = *step.transfers;
  if (!transfers.before.empty() && !step.supplied) exchange(transfers.before, &step);
  for (const Holding& sums : transfers.zeroed) {
    const int gpu = sums.gpu - schedule_.first_gpu();
    const std::uint64_t zero = 0;
    keeping_.outdate(gpu, sums.buffer, sums.cells.bounds());
    set_by_kernel(device_, {gpu}, walk_.memory.on_gpu(gpu)[sums.buffer], sums.cells.bounds(),
                  &zero);
  }
  if (!transfers.zeroed.empty()) fence();
  if (step.on_host) {
    run_on_host(step);
  } else {
    if (keeping_.share_before(step)) fence();
    run_parts(step.launch, step.parts);
    keeping_.outdate_after(step);
    fence();
  }
  for (const Exchange& round : transfers.after) exchange(round);
  discard(step.discards);
}

void Executor::discard(std::span<const Discard> discards) {
  if (discards.empty()) return;
  std::vector<std::span<std::byte>> ranges;
  ranges.reserve(discards.size());
  for (const auto& [buffer, bytes] : discards)
    ranges.emplace_back(
        static_cast<std::byte*>(walk_.memory.on_host()[buffer].memory) + bytes.begin, bytes.size());
  device_.discard({}, ranges);  // The buffers are shared, so this queue has waited for all others.
  fence();
}

void Executor::bring_home(const Exchange& moves) {
  bool sent = false;
  for (const auto& [transfer, bytes, from, to, between_peers] : moves.moves) {
    if (from) sent |= keeping_.bring_home(from->gpu, transfer.buffer, transfer.cells);
    if (to && transfer.op) sent |= keeping_.bring_home(to->gpu, transfer.buffer, transfer.cells);
  }
  for (const Move& move : moves.moves)
    if (move.to) keeping_.outdate(move.to->gpu, move.transfer.buffer, move.transfer.cells);
  for (const Reduction& sums : moves.reductions) {
    for (const int gpu : moves.gpus) {
      sent |= keeping_.bring_home(gpu, sums.cells.buffer, sums.cells.box);
      keeping_.outdate(gpu, sums.cells.buffer, sums.cells.box);
    }
  }
  if (sent) fence();
}

void Executor::exchange(const Exchange& moves, const LaunchStep* step) {
  bring_home(moves);
  const bool overlaps = step != nullptr && !step->early.empty();
  // Its own lane costs two more waits, so a short exchange within the rank does without.
  const int lane = moves.remote || overlaps ? exchange_lane : Queue::compute;
  const auto order = [&](int waiting, int awaited) {
    for (const int gpu : moves.gpus)
      if (waiting != awaited) device_.wait({gpu, waiting}, device_.mark({gpu, awaited}));
  };
  std::vector<Mark> begun, done;
  order(lane, Queue::compute);
  if (overlaps) run_parts(step->launch, step->early);
  // After the early parts, so that only what they do not hide counts as the exchange's time.
  for (const int gpu : moves.gpus) begun.push_back(stop_timing(gpu));

  walk_.meter.enter(Phase::exchange);
  run_exchange(walk_, moves, lane);
  for (const int gpu : moves.gpus) {
    done.push_back(walk_.meter.stamp({gpu, lane}));
    timings_[gpu] = {spares_stamps_ && lane == Queue::compute ? std::optional(done.back())
                                                              : std::nullopt};
  }
  order(Queue::compute, lane);
  show_exchange(walk_, moves, begun, done);
  walk_.meter.add_span(Phase::exchange, std::move(begun), std::move(done));
  walk_.meter.enter(Phase::kernels);
  fence();
}

void Executor::run_parts(const Launch& launch, std::span<const Part> parts) {
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const auto& [gpu, blocks, sliced] = parts[i];
    Timing& timing = timings_[gpu];
    if (!timing.since) timing.since = walk_.meter.stamp({gpu});
    timing.ran = true;
    if (sliced) {
      run_slices(walk_, keeping_, gpu, *sliced);
    } else {
      device_.launch({gpu}, launch, blocks, walk_.memory.on_gpu(gpu));
      if (timing.whole_launches++ == 0) timing.first = &launch.type();
    }
    if (i + 1 < parts.size() && parts[i + 1].gpu == gpu) continue;
    // A graph serves every repetition, so it gets no stamps for the first one's timeline.
    if (!spares_stamps_ || (!captures_ && walk_.meter.timeline().admits())) stop_timing(gpu);
  }
}

void Executor::run_on_host(const LaunchStep& step) {
  std::vector<Touches> touches(step.parts.size());
  std::map<int, Box> used;
  for (std::size_t i = 0; i < touches.size(); ++i) {
    step.launch.footprint(touches[i], step.parts[i].blocks);
    for (const Touch& touch : touches[i].list) {
      used[touch.buffer] = hull(used[touch.buffer], touch.bounds());
      if (schedule_.layout[touch.buffer].policy.storage != Storage::stream) continue;
      const Region cells = Region::of(touch, touch.bounds());
      if (touch.access != Access::write)
        keeping_.bring_home(step.parts[i].gpu, touch.buffer, cells);
      if (touch.changes()) keeping_.outdate(step.parts[i].gpu, touch.buffer, cells);
    }
  }
  finish();
  walk_.meter.enter(Phase::host);
  for (const auto& [buffer, box] : used) prefetch_to_host(walk_, buffer, box);
  for (std::size_t i = 0; i < touches.size(); ++i)
    run_host_part(step.launch, step.parts[i], touches[i]);
  for (const auto& entry : used) apply_prefetches(walk_, entry.first);
  device_.finish();
  walk_.meter.enter(Phase::kernels);
}

void Executor::run_host_part(const Launch& launch, const Part& part, const Touches& touches) {
  const std::span<const Window> on_host = walk_.memory.on_host();
  const auto copy_private = [&](bool to_host) {
    for (const Touch& touch : touches.list) {
      const bool needed = to_host ? touch.access != Access::write : touch.changes();
      if (!needed || schedule_.layout[touch.buffer].shared()) continue;
      const Window& host = on_host[touch.buffer];
      const Window& own = walk_.memory.on_gpu(part.gpu)[touch.buffer];
      for (Index i = 0; i < touch.repeat.count; ++i) {
        walk_.meter.copy({part.gpu}, to_host ? host : own, to_host ? own : host, touch.at(i),
                         touch.buffer, to_host ? Counter::dtoh_bytes : Counter::htod_bytes);
      }
    }
    device_.finish();
  };
  copy_private(true);
  if (device_.traits().executes())
    run_blocks_on_host(launch, part.blocks, on_host,
                       walk_.request.method.check == CheckLevel::full);
  for (const Touch& touch : touches.list)
    for (Index i = 0; i < touch.repeat.count; ++i)
      device_.host_touched(on_host[touch.buffer], touch.at(i), touch.access);
  copy_private(false);
}

void Executor::clear(const ClearCall& step) {
  const BufferLayout& buffer = schedule_.layout.at(step.buffer);
  const int homes = !keeping_.clear(step) ? 0 : buffer.shared() ? 1 : schedule_.gpus();
  for (int gpu = 0; gpu < homes; ++gpu)
    set_by_kernel(device_, {gpu}, walk_.memory.on_gpu(gpu)[step.buffer], buffer.info.shape,
                  &step.value);
  fence();
}

void Executor::read(const ReadStep& step, void* cells) {
  if (step.next) exchange(step.next->before);
  for (const Holding& holding : step.holdings)
    keeping_.bring_home(holding.gpu - schedule_.first_gpu(), holding.buffer, holding.cells);
  if (walk_.group.size() > 1 || shares_buffers_) {
    finish();
  } else {  // The GPUs that hold none of the cells work on.
    stop_timing();
    for (const Holding& holding : step.holdings) device_.finish({holding.gpu});
  }
  walk_.meter.enter(Phase::host);
  const std::string mine = fetch_cells(walk_, step.holdings);
  std::vector<Box> boxes;
  for (const Holding& holding : step.holdings)
    boxes.insert(boxes.end(), holding.cells.boxes().begin(), holding.cells.boxes().end());
  const BufferInfo& info = schedule_.layout.at(step.buffer).info;
  if (device_.traits().executes())
    assemble(walk_.group, info, boxes, mine, Window::dense(cells, step.box, info.cell_bytes));
  walk_.meter.enter(Phase::kernels);
}

Mark Executor::stop_timing(int gpu) {
  const auto [since, ran, launches, first] = timings_[gpu];
  const Mark now = since && !ran ? *since : walk_.meter.stamp({gpu});
  if (ran) walk_.meter.add_kernels(*since, now);
  if (launches > 0) walk_.meter.timeline().add({.launches = launches}, *since, now, first);
  timings_[gpu] = {spares_stamps_ ? std::optional(now) : std::nullopt};
  return now;
}

void Executor::stop_timing() {
  for (int gpu = 0; gpu < schedule_.gpus(); ++gpu) {
    if (timings_[gpu].ran) stop_timing(gpu);
    timings_[gpu] = {};
  }
}

void Executor::finish() {
  stop_timing();
  device_.finish();
}

void Executor::conclude() {
  keeping_.send_results();
  finish();
}

void Executor::vacate() {
  for (int gpu = 0; gpu < schedule_.gpus(); ++gpu) keeping_.vacate(gpu);
  finish();
}

void Executor::join_gpus() {
  const int gpus = schedule_.gpus();
  if (gpus == 1) return;
  for (int gpu = 1; gpu < gpus; ++gpu) device_.wait({}, device_.mark({gpu}));
  const Mark all = device_.mark({});
  for (int gpu = 1; gpu < gpus; ++gpu) device_.wait({gpu}, all);
}

void Executor::join_ranks() {
  device_.finish();
  is_modelled(device_.traits().kind) ? join_on_model(walk_) : walk_.group.barrier();
}

void Executor::fence() {
  if (!shares_buffers_ || schedule_.gpus() == 1) return;
  stop_timing();
  join_gpus();
}

}  // namespace pagefall
