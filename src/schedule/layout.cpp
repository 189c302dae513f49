#include "schedule/layout.hpp"

#include "case/sizing.hpp"

namespace pagefall {
namespace {

bool some_rank_has_several_gpus(const Team& team) {
  return std::ranges::adjacent_find(team.rank_of) != team.rank_of.end();
}

BufferLayout lay_out_buffer(const BufferInfo& info, const BufferPolicy& policy,
                            const BufferUse& use, const Team& team) {
  BufferLayout layout{info, policy, use};
  for (const Region& cells : use.touched) layout.touched |= cells;
  if (policy.paged()) {
    layout.host = Window::dense(nullptr, info.shape, info.cell_bytes);
    layout.host_memory = policy.storage == Storage::um ? Memory::managed : Memory::system;
    return layout;
  }
  // Over PCIe, atomics on host memory are not atomic between GPUs, so each reduces into its own.
  const bool is_private = policy.copied() || (use.reduced && some_rank_has_several_gpus(team));
  const bool host_needs_it = !is_private || info.filler || info.is_result || use.in_host_step;
  layout.host = aligned_window(info, host_needs_it ? layout.touched.bounds() : Box{});
  layout.host_memory = Memory::pinned;
  if (is_private) {
    layout.gpu_memory = policy.storage == Storage::dev ? Memory::device : Memory::pinned;
    for (const Region& touched : use.touched)
      layout.on_gpus.push_back(aligned_window(info, touched.bounds()));
  }
  return layout;
}

}  // namespace

Window aligned_window(const BufferInfo& info, Box box) {
  if (!box.empty() && box.cols.size() < info.shape.cols) {
    box.cols.begin -= box.cols.begin % aligned_cells;
    if (info.shape.count() > info.shape.cols) box.cols.end = round_up(box.cols.end, aligned_cells);
    if (box.cols.size() > info.shape.cols) box.cols = {0, info.shape.cols};
  }
  return Window::dense(nullptr, box.empty() ? Box{} : box, info.cell_bytes);
}

Range BufferLayout::span_of(const Box& box) const {
  if (box.empty()) return {};
  const Index first = host.offset_bytes(box.first());
  const Index end = round_up(host.offset_bytes(box.last()) + host.cell_bytes, block_bytes);
  return {first - first % block_bytes, std::min(end, host.bytes())};
}

Layout lay_out(const Instance& instance, const Policy& policy, const Rehearsal& rehearsal,
               const Team& team) {
  const Range mine = team.local().shifted(-rehearsal.gpus.begin);
  Layout layout;
  for (std::size_t i = 0; i < instance.buffers.size(); ++i) {
    const BufferUse& all = rehearsal.uses[i];
    const BufferUse use{{all.touched.begin() + mine.begin, all.touched.begin() + mine.end},
                        {all.changed.begin() + mine.begin, all.changed.begin() + mine.end},
                        all.reduced,
                        all.in_host_step};
    layout.push_back(lay_out_buffer(instance.buffers[i], policy.at(i), use, team));
  }
  return layout;
}

bool pages(const Layout& layout) {
  return std::ranges::any_of(layout, &BufferPolicy::paged, &BufferLayout::policy);
}

bool has_slices(const Layout& layout) {
  return std::ranges::any_of(layout, &BufferPolicy::sliced, &BufferLayout::policy);
}

Index page_table_bytes(const Layout& layout, double ratio) {
  // Pages of the host are small: where a GPU maps them in place, and under HMM.
  const auto maps_small_pages = [](const Hint& hint) {
    return hint.word == HintWord::ab ||
           (hint.word == HintWord::pl && hint.whom.kind == Whom::Kind::cpu);
  };
  Index bytes = 0, own_bytes = 0;
  bool small_pages = false;
  for (const BufferLayout& buffer : layout) {
    if (buffer.policy.storage == Storage::fit || (buffer.policy.copied() && !pages(layout)))
      own_bytes += std::ranges::max(buffer.on_gpus, {}, &Window::bytes).bytes();
    if (buffer.policy.storage == Storage::stream && !pages(layout))
      own_bytes += buffer.touched.bounds().count() * buffer.info.cell_bytes;
    if (!buffer.policy.paged()) continue;
    bytes += round_up(buffer.span_of(buffer.touched.bounds()).size(), block_bytes);
    small_pages = small_pages || buffer.policy.storage == Storage::sys ||
                  std::ranges::any_of(buffer.policy.hints, maps_small_pages);
  }
  // Windows keep to the room by themselves, so their tables get the most that they could need. On
  // an H200, 512 MiB of device memory do not fit a room of just that size.
  return page_table_bytes(bytes, small_pages, ratio) + page_table_bytes(own_bytes, true, 0);
}

BufferNeeds needs_of(const Layout& layout, const Case& request, int gpus) {
  const Index copies = request.method.pipeline ? 2 : 1;
  BufferNeeds needs{0, std::vector<Index>(gpus)};
  for (const BufferLayout& buffer : layout) {
    Index on_host = buffer.policy.paged() ? buffer.touched.count() * buffer.info.cell_bytes
                                          : buffer.host.bytes();
    for (int gpu = 0; const Window& window : buffer.on_gpus) {
      const bool on_device = buffer.gpu_memory == Memory::device;
      if (on_device) needs.device_bytes[gpu] += copies * round_up(window.bytes(), block_bytes);
      if (!on_device || runs_on_host(request.hardware.device)) on_host += window.bytes();
      ++gpu;
    }
    needs.host_bytes += copies * on_host;
    // Without a ratio, each of the host's GPUs keeps all that it streams.
    if (buffer.policy.storage == Storage::stream && runs_on_host(request.hardware.device))
      for (const Region& touched : buffer.use.touched)
        needs.host_bytes += touched.bounds().count() * buffer.info.cell_bytes;
    // The plain reference works on whole buffers.
    if (request.method.check == CheckLevel::full) needs.host_bytes += buffer.info.bytes();
  }
  return needs;
}

}  // namespace pagefall
