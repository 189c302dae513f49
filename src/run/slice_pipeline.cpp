#include "run/slice_pipeline.hpp"

#include <deque>

namespace pagefall {
namespace {

/// Cells to copy. Repeated boxes stay as they are, since one kernel moves each with all its
/// repeats.
struct Cells {
  Region region;
  std::vector<Touch> repeated;

  bool empty() const { return region.empty() && repeated.empty(); }
  void add(const Touch& touch, bool may_repeat) {
    if (touch.repeat.count == 1 || !may_repeat) {
      region |= Region::of(touch, touch.bounds());
    } else {
      repeated.push_back(touch);
    }
  }
};

struct Slot {
  Window window;
  Region loaded;
  Index last_use = -1;  ///< The last slice that used it.
};

/// How one window of a streamed buffer fares from slice to slice.
struct Passage {
  int buffer = 0;
  std::vector<Slot> slots;
  Slot* slot = nullptr;       ///< The last one that was used.
  KeptCells* kept = nullptr;  ///< Holds some of the cells in that slot, or all of this slice's.
  Cells changed;              ///< What of that slot has still to go back.
  Region finished;            ///< Kept cells of a result that this slice changes for the last time.
};

class SlicePipeline {
 public:
  SlicePipeline(const Walk& walk, Keeping& keeping, int gpu, const SlicedPart& part)
      : walk_(walk),
        device_(walk.device),
        meter_(walk.meter),
        layout_(walk.schedule.layout),
        keeping_(keeping),
        gpu_(gpu),
        homes_(walk.memory.on_gpu(gpu)),
        part_(part),
        slicing_(part.slicing),
        // A single slice has nothing to overlap with, and so spares all marks.
        overlaps_(slicing_.count() > 1),
        inward_{gpu, overlaps_ ? Queue::inward : Queue::compute},
        outward_{gpu, overlaps_ ? Queue::outward : Queue::compute} {
    Index offset = part.first_byte;
    passages_.reserve(slicing_.slots.size());
    windows_.reserve(slicing_.slots.size());
    for (const int buffer : part.windowed.buffers) {
      const auto [bytes, count] = slicing_.slots[passages_.size()];
      Passage& passage = passages_.emplace_back(Passage{buffer});
      windows_.push_back(homes_[buffer]);
      if (layout_[buffer].policy.ahead || bytes == 0) continue;
      for (int i = 0; i < count; ++i, offset += bytes)
        passage.slots.push_back({{.memory = walk.workspace.slots(gpu) + offset}});
    }
  }

  void run() {
    if (part_.vacates) keeping_.vacate(gpu_);
    order(inward_, {gpu_});
    for (slice_ = 0; slice_ < slicing_.count(); ++slice_) run_slice();
    for (Passage& passage : passages_) copy_out(passage);
    order({gpu_}, outward_);
  }

 private:
  void order(Queue waiting, Queue awaited) {
    if (overlaps_) device_.wait(waiting, device_.mark(awaited));
  }

  void run_slice() {
    const Launch& launch = part_.windowed.launch;
    const Box blocks = slicing_.at(slice_);
    touches_.clear();
    launch.footprint(touches_, blocks);
    const std::vector<Box> bounds = bounds_by_buffer(touches_, passages_.size());
    await_slice(slice_ - slicing_.depth);
    for (int window = 0; window < std::ssize(passages_); ++window) {
      const BufferPolicy& policy = layout_[passages_[window].buffer].policy;
      if (policy.ahead && slicing_.slots[window].count > 0) prefetch(window);
      if (policy.storage == Storage::stream && !bounds[window].empty())
        provide(window, bounds[window]);
    }
    // Two lanes take turns, so that one slice's last blocks do not leave the GPU half idle.
    const Queue compute{gpu_, slice_ % 2 == 0 ? Queue::compute : Queue::second_compute};
    order(compute, inward_);
    meter_.show(
        compute, {.launches = 1}, [&] { device_.launch(compute, launch, blocks, windows_); },
        &launch.type());
    order(outward_, compute);
    for (Passage& passage : passages_) {
      if (!layout_[passage.buffer].use.reduced) copy_out(passage);  // Sums stay while they can.
      if (passage.finished.empty()) continue;
      passage.kept->finished |= passage.finished;
      keeping_.send(outward_, *passage.kept, std::exchange(passage.finished, {}));
    }
    if (overlaps_) done_.push_back(device_.mark(outward_));
    if (Index(done_.size()) > slicing_.depth) done_.pop_front();
  }

  /// Makes the inward lane wait until a slice has run and gone back. It has waited for older ones.
  void await_slice(Index slice) {
    const Index age = slice_ - slice;
    if (slice >= 0 && age <= Index(done_.size())) device_.wait(inward_, done_[done_.size() - age]);
  }

  void provide(int window, const Box& bounds) {
    Passage& passage = passages_[window];
    KeptCells* kept = part_.vacates ? nullptr : keeping_.find(gpu_, passage.buffer, bounds);
    if (kept != nullptr && kept->plan->box.holds(bounds)) {
      use_in_place(window, *kept);
    } else {
      use_slot(window, bounds, kept);
    }
  }

  void use_in_place(int window, KeptCells& kept) {
    Passage& passage = passages_[window];
    Region needed, changed;
    bool is_finished = std::ranges::count(part_.finished_windows, window) > 0;
    for (const Touch& touch : touches_.list) {
      if (touch.buffer != window) continue;
      // A diagonal is tracked as an update of its bounds, where that is harmless.
      const bool is_rough = touch.repeat.count > 1 && keeping_.is_alone();
      const Region cells = is_rough ? touch.bounds() : Region::of(touch, touch.bounds());
      if (touch.access != Access::write || is_rough) needed |= cells;
      if (touch.changes()) changed |= cells;
      if (touch.changes() && is_rough) is_finished = false;
    }
    keeping_.load(inward_, kept, needed);
    kept.current |= changed;
    kept.changed |= changed;
    passage.kept = &kept;
    if (is_finished) passage.finished = std::move(changed);
    windows_[window] = keeping_.window_of(kept);
  }

  void use_slot(int window, const Box& bounds, KeptCells* kept) {
    Passage& passage = passages_[window];
    Cells needed, changed;
    for (const Touch& touch : touches_.list) {
      if (touch.buffer != window) continue;
      if (touch.access != Access::write) needed.add(touch, kept == nullptr);
      if (touch.changes()) changed.add(touch, kept == nullptr);
    }
    const auto serves = [&](const Slot& slot) {
      return needed.repeated.empty() && changed.repeated.empty() &&
             slot.loaded.bounds().holds(bounds) &&
             ((needed.region | changed.region) - slot.loaded).empty();
    };
    // Where the window changes cells, only the slot that was used last can be up to date.
    if (!changed.empty())
      for (Slot& slot : passage.slots)
        if (&slot != passage.slot) slot.loaded = {};
    const auto found = std::ranges::find_if(passage.slots, serves);
    if (found != passage.slots.end()) {
      passage.slot = &*found;
    } else {
      if (copy_out(passage)) order(inward_, outward_);
      take_slot(window);
      copy_in(passage, needed, kept);
    }
    passage.kept = kept;
    passage.changed.region |= changed.region;
    passage.changed.repeated = std::move(changed.repeated);
    passage.slot->last_use = slice_;
    windows_[window] = passage.slot->window;
  }

  void take_slot(int window) {
    Passage& passage = passages_[window];
    Window shape = slot_window(layout_[passage.buffer].info, touches_, window);
    if (shape.bytes() > slicing_.slots[window].bytes)
      throw std::logic_error("a slice of kernel " + part_.windowed.launch.type().name() +
                             " outgrew its window");
    Slot& slot = *std::ranges::min_element(passage.slots, {}, &Slot::last_use);
    await_slice(slot.last_use);
    shape.memory = slot.window.memory;
    slot.window = shape;
    passage.slot = &slot;
  }

  void copy_in(Passage& passage, const Cells& needed, KeptCells* kept) {
    const Window& slot = passage.slot->window;
    Cells from_home = needed;
    if (kept != nullptr) {
      const Region near = needed.region & kept->plan->box;
      from_home.region -= near;
      keeping_.load(inward_, *kept, near);
      for (const Box& box : near.boxes())
        device_.copy(inward_, slot, keeping_.window_of(*kept), box);
    }
    cross_link(inward_, slot, homes_[passage.buffer], from_home, passage.buffer,
               Counter::htod_bytes);
    passage.slot->loaded = needed.region;
  }

  /// Whether there was anything to copy.
  bool copy_out(Passage& passage) {
    if (passage.changed.empty()) return false;
    Cells to_home = std::exchange(passage.changed, {});
    const Window& slot = passage.slot->window;
    if (KeptCells* kept = passage.kept) {
      const Region near = to_home.region & kept->plan->box;
      to_home.region -= near;
      for (const Box& box : near.boxes())
        device_.copy(outward_, keeping_.window_of(*kept), slot, box);
      kept->current |= near;
      kept->changed |= near;
    }
    cross_link(outward_, homes_[passage.buffer], slot, to_home, passage.buffer,
               Counter::dtoh_bytes);
    return true;
  }

  void cross_link(Queue queue, const Window& to, const Window& from, const Cells& cells, int buffer,
                  Counter direction) {
    for (const Box& box : cells.region.boxes())
      meter_.copy(queue, to, from, box, buffer, direction);
    for (const Touch& touch : cells.repeated)
      meter_.copy(queue, to, from, touch.box, buffer, direction, touch.repeat);
  }

  /// Brings in what this slice adds, and sends back, once the last slice has run, what neither
  /// this one needs nor the GPU keeps.
  void prefetch(int buffer) {
    const BufferLayout& layout = layout_[buffer];
    Prefetched& held = keeping_.prefetched(gpu_, buffer);
    const bool may_have_left =
        !keeping_.is_alone() || layout.use.in_host_step || layout.policy.discard;
    if (slice_ == 0 && may_have_left) held.present = {};
    const Region needed = bytes_under(layout, touches_, buffer);
    Region leaving = held.bytes - needed;
    for (const KeptWindow& kept : walk_.schedule.kept[gpu_])
      if (kept.buffer == buffer && kept.steps.contains(keeping_.step()) && !part_.vacates)
        leaving -= Region(layout.span_of(kept.box));
    const auto move = [&](Queue queue, const Region& bytes, int target) {
      const Window& home = homes_[buffer];
      for (const Box& box : bytes.boxes())
        meter_.prefetch(queue, home.at(home.box.first()) + box.cols.begin, box.cols.size(), buffer,
                        target);
    };
    // Only the inward lane has waited for the launch before this one.
    move(slice_ == 0 ? inward_ : outward_, leaving, the_host);
    move(inward_, needed - held.present, gpu_);
    held.bytes = (held.bytes - leaving) | needed;
    held.present = (held.present - leaving) | needed;
  }

  const Walk& walk_;
  Device& device_;
  Meter& meter_;
  const Layout& layout_;
  Keeping& keeping_;
  int gpu_;
  std::span<const Window> homes_;  ///< By buffer: where the GPU would find it without slices.
  const SlicedPart& part_;
  const Slicing& slicing_;
  bool overlaps_;
  Queue inward_, outward_;
  std::vector<Window> windows_;
  std::vector<Passage> passages_;  ///< By window.
  std::deque<Mark> done_;          ///< Of the last slices.
  Index slice_ = 0;
  Touches touches_;
};

}  // namespace

void run_slices(const Walk& walk, Keeping& keeping, int gpu, const SlicedPart& part) {
  SlicePipeline(walk, keeping, gpu, part).run();
}

}  // namespace pagefall
