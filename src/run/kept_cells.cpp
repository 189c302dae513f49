#include "run/kept_cells.hpp"

#include "run/utility_kernels.hpp"

namespace pagefall {

Keeping::Keeping(const Walk& walk) : walk_(walk) {
  const Schedule& schedule = walk.schedule;
  if (!has_slices(schedule.layout)) return;
  by_buffer_.resize(schedule.layout.size());
  prefetched_.assign(schedule.gpus(), std::vector<Prefetched>(schedule.layout.size()));
  for (int gpu = 0; gpu < schedule.gpus(); ++gpu) {
    for (const KeptWindow& plan : schedule.kept[gpu]) {
      const BufferLayout& buffer = schedule.layout[plan.buffer];
      if (buffer.policy.ahead) continue;
      // Without first values there is nothing at home that would be worth loading.
      by_buffer_[plan.buffer].push_back({&plan, gpu, buffer.info.filler ? Box{} : plan.box});
    }
  }
}

KeptCells* Keeping::find(int gpu, int buffer, const Box& box) {
  for (KeptCells& kept : by_buffer_[buffer])
    if (kept.gpu == gpu && !(kept.plan->box & box).empty()) return &kept;
  return nullptr;
}

Window Keeping::window_of(const KeptCells& kept) const {
  Window window = aligned_window(walk_.schedule.layout[kept.plan->buffer].info, kept.plan->box);
  window.memory = walk_.workspace.slots(kept.gpu) + kept.plan->place.begin;
  return window;
}

void Keeping::load(Queue queue, KeptCells& kept, const Region& cells) {
  const int buffer = kept.plan->buffer;
  const Window& home = walk_.memory.on_gpu(kept.gpu)[buffer];
  Region missing = cells - kept.current;
  if (missing.empty()) return;
  if (is_alone() && missing.bounds().rows.size() > 1) {
    // A copy of short runs is slow, and the columns beside them are likely to be wanted next.
    const Index run = std::max<Index>(2048 / home.cell_bytes, 1);
    std::vector<Box> wider;
    for (const Box& box : missing.boxes()) {
      const Range runs{box.cols.begin / run, ceil_div(box.cols.end, run)};
      wider.push_back(box.cols.size() < run ? box.with(Axis::cols, runs.scaled(run)) : box);
    }
    missing = (Region::of(wider) & kept.plan->box) - kept.current;
  }
  for (const Box& box : missing.boxes())
    walk_.meter.copy(queue, window_of(kept), home, box, buffer, Counter::htod_bytes);
  kept.current |= missing;
}

bool Keeping::send(Queue queue, KeptCells& kept, const Region& cells) {
  const int buffer = kept.plan->buffer;
  const Region due = kept.changed & cells;
  for (const Box& box : due.boxes())
    walk_.meter.copy(queue, walk_.memory.on_gpu(kept.gpu)[buffer], window_of(kept), box, buffer,
                     Counter::dtoh_bytes);
  kept.changed -= due;
  return !due.empty();
}

void Keeping::for_each_holder(int gpu, int buffer, const auto& visit) {
  if (by_buffer_.empty()) return;
  for (KeptCells& kept : by_buffer_[buffer])
    if (kept.gpu == gpu || walk_.schedule.layout[buffer].shared()) visit(kept);
}

void Keeping::for_each_foreign(const LaunchStep& step, const auto& visit) {
  if (by_buffer_.empty() || walk_.schedule.gpus() == 1) return;
  Touches touches;
  for (const Part& part : step.parts) {
    touches.clear();
    step.launch.footprint(touches, part.blocks);
    for (const Touch& touch : touches.list)
      for_each_holder(part.gpu, touch.buffer, [&](KeptCells& kept) {
        if (kept.gpu != part.gpu && kept.current.meets(touch.bounds())) visit(kept, touch);
      });
  }
}

bool Keeping::bring_home(int gpu, int buffer, const Region& cells) {
  bool sent = false;
  for_each_holder(gpu, buffer, [&](KeptCells& kept) { sent |= send({kept.gpu}, kept, cells); });
  return sent;
}

bool Keeping::share_before(const LaunchStep& step) {
  bool sent = false;
  for_each_foreign(step, [&](KeptCells& kept, const Touch& touch) {
    sent |= send({kept.gpu}, kept, Region::of(touch, kept.changed.bounds()));
  });
  return sent;
}

void Keeping::outdate(int gpu, int buffer, const Region& cells) {
  for_each_holder(gpu, buffer, [&](KeptCells& kept) {
    kept.current -= cells;
    kept.changed -= cells;
  });
}

void Keeping::outdate_after(const LaunchStep& step) {
  for_each_foreign(step, [&](KeptCells& kept, const Touch& touch) {
    if (touch.changes()) kept.current -= Region::of(touch, kept.current.bounds());
  });
}

bool Keeping::clear(const ClearCall& call) {
  if (by_buffer_.empty()) return true;
  bool clears_home = true;
  for (KeptCells& kept : by_buffer_[call.buffer]) {
    const Box& box = kept.plan->box;
    set_by_kernel(walk_.device, {kept.gpu}, window_of(kept), box, &call.value);
    clears_home = !is_alone() || box != Box(walk_.schedule.layout[call.buffer].info.shape);
    kept.current = box;
    kept.changed = clears_home ? Box{} : box;
  }
  return clears_home;
}

/// A triangle has a box for each row, which would take longer to track than to copy.
bool Keeping::simplify(KeptCells& kept) {
  const std::size_t most_boxes = is_alone() ? 16 : 256;
  if (std::max(kept.current.boxes().size(), kept.changed.boxes().size()) <= most_boxes)
    return false;
  if (is_alone()) {
    load({kept.gpu}, kept, kept.current.bounds());
    kept.changed = Region(kept.changed.bounds()) - kept.finished;
    return false;
  }
  if (kept.current.boxes().size() > most_boxes) kept.current = {};
  return send_all(kept);
}

bool Keeping::end_step() {
  ++step_;
  bool sent = false;
  for (std::size_t i = 0; i < by_buffer_.size(); ++i) {
    const BufferLayout& buffer = walk_.schedule.layout[i];
    const bool others_may_read =
        (!is_alone() || buffer.use.in_host_step) && step_ < std::ssize(walk_.schedule.steps);
    for (KeptCells& kept : by_buffer_[i]) {
      if (kept.plan->steps.contains(step_)) sent |= simplify(kept);
      if (kept.plan->steps.end != step_) continue;
      if (buffer.info.is_result || others_may_read) sent |= send_all(kept);
      kept.current = kept.changed = {};
    }
  }
  return sent;
}

void Keeping::vacate(int gpu) {
  for (std::vector<KeptCells>& windows : by_buffer_) {
    for (KeptCells& kept : windows) {
      if (kept.gpu != gpu) continue;
      send_all(kept);
      kept.current = {};
    }
  }
}

void Keeping::send_results() {
  for (std::size_t i = 0; i < by_buffer_.size(); ++i)
    if (walk_.schedule.layout[i].info.is_result)
      for (KeptCells& kept : by_buffer_[i]) send_all(kept);
}

}  // namespace pagefall
