#include "schedule/discards.hpp"

#include "pagefall/errors.hpp"

namespace pagefall {
namespace {

/// Follows one buffer from the last step back to the first, keeping the cells that are still
/// needed.
class Liveness {
 public:
  Liveness(const Schedule& schedule, int buffer)
      : buffer_(buffer), layout_(schedule.layout[buffer]) {
    for (const Holding& holding : schedule.results[buffer]) live_ |= holding.cells;
  }

  /// Adds the blocks around `touched` that hold no needed cell.
  void add_dead(const Region& touched, std::vector<Discard>& discards) const {
    // A last, partial block may share its pages with another allocation.
    const Region whole_blocks(Range{0, layout_.host.bytes() / block_bytes * block_bytes});
    const Region dead = (bytes_of(touched) & whole_blocks) - bytes_of(live_);
    for (const Box& bytes : dead.boxes()) discards.push_back({buffer_, bytes.cols});
  }

  void undo(const ClearCall& step) {
    if (step.buffer == buffer_) live_ = {};
  }

  void undo(const ReadStep& step) {
    for (const Holding& holding : step.holdings)
      if (holding.buffer == buffer_) live_ |= holding.cells;
  }

  void undo(LaunchStep& step) {
    Region written, read, received, sent;
    for (const std::vector<Part>* parts : {&step.early, &step.parts}) {
      for (const Part& part : *parts) {
        Touches touches;
        step.launch.footprint(touches, part.blocks);
        for (const Touch& touch : touches.list) {
          if (touch.buffer != buffer_) continue;
          // The bounds of a repeated box are not all overwritten.
          const bool overwrites = touch.access == Access::write && touch.repeat.count == 1;
          (overwrites ? written : read) |= touch.bounds();
        }
      }
    }
    for (const Move& move : step.transfers->before.moves)
      if (move.transfer.buffer == buffer_) (move.from ? sent : received) |= move.transfer.cells;
    if (!std::exchange(is_last_, false)) add_dead(written | read | sent, step.discards);
    live_ = (((live_ - written) | read) - received) | sent;
  }

 private:
  Region bytes_of(const Region& cells) const {
    std::vector<Box> spans;
    spans.reserve(cells.boxes().size());
    for (const Box& box : cells.boxes()) spans.emplace_back(layout_.span_of(box));
    return Region::of(spans);
  }

  int buffer_;
  const BufferLayout& layout_;
  Region live_;
  bool is_last_ = true;  ///< Nothing is evicted after the last launch, so it needs no discard.
};

}  // namespace

void plan_discards(Schedule& schedule) {
  for (int buffer = 0; buffer < std::ssize(schedule.layout); ++buffer) {
    const BufferLayout& layout = schedule.layout[buffer];
    if (!layout.policy.discard) continue;
    if (schedule.steered)
      throw Unsupported(
          "the workload decides from its data how to go on, so its declared accesses cannot show "
          "what to discard");
    if (layout.use.reduced) continue;  // Every holder's cells go into a reduction.
    Liveness liveness(schedule, buffer);
    for (std::size_t i = schedule.steps.size(); i-- > 0;)
      std::visit([&](auto& step) { liveness.undo(step); }, schedule.steps[i]);
    if (layout.info.filler) liveness.add_dead(layout.touched, schedule.first_discards);
  }
}

}  // namespace pagefall
