#include "schedule/streaming.hpp"

#include "case/sizing.hpp"

namespace pagefall {
namespace {

/// One of the GPU's parts, or a step that clears a buffer and so has none.
struct Visit {
  Index step = 0;
  Part* part = nullptr;
  std::optional<SlicedPart> sliced;
  std::vector<Stay> stays;
};

void add_uses(const WindowedLaunch& windowed, const Box& blocks, const Layout& layout,
              WindowUse model, std::vector<WindowUse>& uses) {
  Touches touches;
  windowed.launch.footprint(touches, blocks);
  for (int window = 0; window < std::ssize(windowed.buffers); ++window) {
    WindowUse use{model.step, model.part, window, windowed.buffers[window]};
    for (const Touch& touch : touches.list) {
      if (touch.buffer != window) continue;
      use.bounds = hull(use.bounds, touch.bounds());
      use.repeats = use.repeats || touch.repeat.count > 1;
      const Index cells = touch.box.count() * touch.repeat.count;
      if (touch.access != Access::write) use.read_cells += cells;
      if (touch.changes()) use.changed_cells += cells;
    }
    use.read_cells = std::min(use.read_cells, use.bounds.count());
    use.changed_cells = std::min(use.changed_cells, use.bounds.count());
    if (layout[use.buffer].policy.sliced() && !use.bounds.empty()) uses.push_back(use);
  }
}

std::vector<Visit> visits_of(Schedule& schedule, int gpu, std::vector<WindowUse>& uses) {
  const Layout& layout = schedule.layout;
  std::vector<Visit> visits;
  for (Index step = 0; step < std::ssize(schedule.steps); ++step) {
    const auto* clear = std::get_if<ClearCall>(&schedule.steps[step]);
    if (clear != nullptr && layout[clear->buffer].policy.sliced()) {
      const Box all = layout[clear->buffer].info.shape;
      uses.push_back({step, visits.size(), 0, clear->buffer, all, 0, all.count()});
      visits.push_back({step});
    }
    auto* launch = std::get_if<LaunchStep>(&schedule.steps[step]);
    if (launch == nullptr || launch->on_host) continue;
    for (Part& part : launch->parts) {
      if (part.gpu != gpu) continue;
      WindowedLaunch windowed = separate_views(launch->launch, part.blocks, layout);
      add_uses(windowed, part.blocks, layout, {step, visits.size()}, uses);
      const std::vector<Stay> stays(windowed.buffers.size(), Stay::resting);
      visits.push_back({step, &part, SlicedPart{std::move(windowed)}, stays});
    }
  }
  return visits;
}

/// Finds the uses that bring much to the GPU for the first time, or that leave much of a result as
/// it will stay. Their parts are sliced even where all is kept, so that kernels hide the copies.
void note_travel(const Schedule& schedule, std::span<const WindowUse> uses,
                 std::vector<Visit>& visits) {
  const Layout& layout = schedule.layout;
  std::vector<Box> earlier(layout.size()), later(layout.size());
  for (const WindowUse& use : uses) {
    const BufferLayout& buffer = layout[use.buffer];
    const Index seen = (earlier[use.buffer] & use.bounds).count();
    earlier[use.buffer] = hull(earlier[use.buffer], use.bounds);
    const bool is_loaded = buffer.policy.ahead || (buffer.info.filler && use.read_cells > 0);
    if (is_loaded && visits[use.part].sliced && 2 * seen < use.bounds.count())
      visits[use.part].stays[use.window] = Stay::travelling;
  }
  for (auto use = uses.rbegin(); use != uses.rend() && !schedule.steered; ++use) {
    const BufferLayout& buffer = layout[use->buffer];
    if (use->changed_cells == 0) continue;
    const bool is_last = (later[use->buffer] & use->bounds).empty();
    later[use->buffer] = hull(later[use->buffer], use->bounds);
    // Smaller pieces go home together, when their window is given up.
    const bool is_large = use->changed_cells * buffer.info.cell_bytes >= 2 * block_bytes;
    Visit& visit = visits[use->part];
    if (!is_last || !is_large || !visit.sliced || !buffer.info.is_result || buffer.use.reduced ||
        buffer.policy.ahead)
      continue;
    visit.stays[use->window] = Stay::travelling;
    visit.sliced->finished_windows.push_back(use->window);
  }
}

}  // namespace

StreamPlanner::StreamPlanner(Schedule& schedule, int gpu, SlicingLimits limits)
    : schedule_(schedule), gpu_(gpu), limits_(limits), slicer_(schedule.layout) {
  std::vector<WindowUse> uses;
  std::vector<Visit> visits = visits_of(schedule, gpu, uses);
  limits.spares_room = true;
  const auto slot_bytes = [&](std::size_t i) {
    if (!visits[i].sliced) return std::vector<Index>(1);
    const Slicing slicing =
        slicer_.slicing_of(visits[i].sliced->windowed, visits[i].part->blocks, limits);
    std::vector<Index> bytes;
    bytes.reserve(slicing.slots.size());
    for (const Slicing::Slots& slots : slicing.slots) bytes.push_back(slots.bytes * slots.count);
    return bytes;
  };
  schedule.kept[gpu] =
      choose_kept({schedule.layout, gpu, limits.budget_bytes, schedule.steered, uses, slot_bytes});
  Index& bytes = schedule.step_needs.slot_bytes[gpu];
  for (const KeptWindow& kept : schedule.kept[gpu])
    if (!schedule.layout[kept.buffer].policy.ahead) bytes = std::max(bytes, kept.place.end);

  note_travel(schedule, uses, visits);
  for (const WindowUse& use : uses)
    if (visits[use.part].sliced && !keeps(use.buffer, use.bounds))
      visits[use.part].stays[use.window] = Stay::passing;
  for (Visit& visit : visits)
    if (visit.sliced)
      slice(*visit.part, std::move(*visit.sliced), visit.step, std::move(visit.stays));
}

void StreamPlanner::slice(const Launch& launch, Part& part) {
  WindowedLaunch windowed = separate_views(launch, part.blocks, schedule_.layout);
  std::vector<WindowUse> uses;
  add_uses(windowed, part.blocks, schedule_.layout, {}, uses);
  std::vector<Stay> stays(windowed.buffers.size(), Stay::resting);
  for (const WindowUse& use : uses)
    if (!keeps(use.buffer, use.bounds)) stays[use.window] = Stay::passing;
  slice(part, {std::move(windowed)}, 0, std::move(stays));
}

bool StreamPlanner::keeps(int buffer, const Box& box) const {
  return std::ranges::any_of(schedule_.kept[gpu_], [&](const KeptWindow& kept) {
    return kept.buffer == buffer && kept.box.holds(box);
  });
}

void StreamPlanner::slice(Part& part, SlicedPart sliced, Index step, std::vector<Stay> stays) {
  const Layout& layout = schedule_.layout;
  const WindowedLaunch& windowed = sliced.windowed;
  Slicing& slicing = sliced.slicing;
  for (const KeptWindow& kept : schedule_.kept[gpu_])
    if (kept.steps.contains(step)) sliced.first_byte = std::max(sliced.first_byte, kept.place.end);
  SlicingLimits limits = limits_;
  limits.budget_bytes -= sliced.first_byte;
  slicing = slicer_.slicing_of(windowed, part.blocks, limits, std::move(stays));
  if (slicing.bytes() > limits.budget_bytes) {
    sliced.vacates = true;
    sliced.first_byte = 0;
    slicing = slicer_.slicing_of(windowed, part.blocks, limits_);
  }
  if (slicing.bytes() > limits_.budget_bytes) {
    LeastSlice(windowed, slicing, layout).require_fit(limits_.budget_bytes);
    // The part runs as it would without `ahead`.
    slicing = {.blocks = part.blocks,
               .slice = part.blocks.shape(),
               .slots = std::vector<Slicing::Slots>(windowed.buffers.size())};
  }
  Index& bytes = schedule_.step_needs.slot_bytes[gpu_];
  if (const Index own = slicing.streamed_bytes(layout, windowed.buffers); own > 0)
    bytes = std::max(bytes, sliced.first_byte + own);
  part.sliced = std::make_shared<const SlicedPart>(std::move(sliced));
}

}  // namespace pagefall
