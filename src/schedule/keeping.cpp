#include "schedule/keeping.hpp"

#include <map>
#include <numeric>

namespace pagefall {
namespace {

/// Cells of a buffer that are used together, such as one tensor among many: uses that overlap.
struct Cluster {
  int buffer = 0;
  Box box;
  std::vector<const WindowUse*> uses;
  Range steps;
  double trips = 0;  ///< Those that keeping it saves, for each cell.

  /// Whether some use is a diagonal or the like, which moves fast only from one place to one other.
  bool is_sparse() const {
    return std::ranges::any_of(uses, [](const WindowUse* use) {
      return 8 * (use->read_cells + use->changed_cells) < use->bounds.count() && use->repeats;
    });
  }

  void absorb(Cluster&& other) {
    box = hull(box, other.box);
    steps = hull(steps, other.steps).cols;
    if (uses.size() < other.uses.size()) std::swap(uses, other.uses);
    uses.insert(uses.end(), other.uses.begin(), other.uses.end());
  }
};

/// Adds a use to its buffer's clusters, whose boxes stay apart.
void add_use(std::vector<Cluster>& clusters, const WindowUse& use, std::size_t most_clusters) {
  Cluster grown{use.buffer, use.bounds, {&use}, only(use.step)};
  const bool joins_all = clusters.size() > most_clusters;
  const auto joins = [&](const Cluster& other) {
    return joins_all || !(other.box & grown.box).empty();
  };
  for (auto other = std::ranges::find_if(clusters, joins); other != clusters.end();
       other = std::ranges::find_if(clusters, joins)) {
    grown.absorb(std::move(*other));
    clusters.erase(other);
  }
  clusters.push_back(std::move(grown));
}

class Keeper {
 public:
  explicit Keeper(const KeepingProblem& problem)
      : problem_(problem),
        layout_(problem.layout),
        streams_(std::ranges::any_of(layout_, [](const BufferLayout& buffer) {
          return buffer.policy.storage == Storage::stream;
        })) {}

  std::vector<KeptWindow> choose() {
    if (keep_everything()) return kept_;
    std::vector<Cluster> clusters = worthwhile_clusters();
    for (const Cluster& cluster : clusters) parts_in(cluster.steps);
    const auto slot_bytes = slot_bytes_;
    // Brief stays make good use of the room, but can shut out a long one that saves more.
    const double by_trips = keep_in_order(clusters, &Cluster::trips);
    const std::vector<KeptWindow> first = kept_;
    slot_bytes_ = slot_bytes;
    const double by_rate = keep_in_order(
        clusters, [](const Cluster& each) { return each.trips / double(each.steps.size()); });
    return by_rate > by_trips ? kept_ : first;
  }

 private:
  /// Starts afresh, with the clusters of the greatest worth. Gives the bytes that are saved.
  double keep_in_order(std::vector<Cluster>& clusters, auto worth) {
    kept_.clear();
    std::ranges::stable_sort(clusters, std::greater(), worth);
    double saved = 0;
    for (const Cluster& cluster : clusters)
      saved +=
          saved_cells(cluster, keep(cluster)) * double(layout_[cluster.buffer].info.cell_bytes);
    return saved;
  }

  Box reach_of(int buffer) const { return layout_[buffer].use.touched[problem_.gpu].bounds(); }

  Index bytes_of(int buffer, const Box& box) const {
    const BufferLayout& layout = layout_[buffer];
    return round_up(
        layout.policy.ahead ? layout.span_of(box).size() : aligned_window(layout.info, box).bytes(),
        256);
  }

  bool keep_everything() {
    Index all_bytes = 0, end = 0;
    for (int buffer = 0; buffer < std::ssize(layout_); ++buffer) {
      if (!layout_[buffer].policy.sliced() || reach_of(buffer).empty()) continue;
      const Index bytes = bytes_of(buffer, reach_of(buffer));
      all_bytes += bytes;
      const Range place{end, layout_[buffer].policy.ahead ? end : end + bytes};
      kept_.push_back({buffer, reach_of(buffer), KeptWindow::always, place});
      end = place.end;
    }
    return all_bytes <= problem_.budget_bytes;
  }

  std::vector<Cluster> worthwhile_clusters() const {
    // Enough for the tensors of a deep network. More are columns or rows of one matrix.
    constexpr std::size_t most_clusters = 512;
    std::vector<std::vector<Cluster>> by_buffer(layout_.size());
    for (const WindowUse& use : problem_.uses) {
      // The memory for slices is one allocation, whose gaps prefetched pages could not use.
      if (streams_ && layout_[use.buffer].policy.ahead) continue;
      add_use(by_buffer[use.buffer], use, problem_.steered ? 0 : most_clusters);
    }
    std::vector<Cluster> worthwhile;
    for (std::vector<Cluster>& clusters : by_buffer) {
      for (Cluster& cluster : clusters) {
        std::ranges::sort(cluster.uses);  // They lie in the order of their parts.
        if (problem_.steered) {
          cluster.box = reach_of(cluster.buffer);
          cluster.steps = KeptWindow::always;
        }
        constexpr double least_trips = 0.05;
        cluster.trips = saved_cells(cluster, cluster.box) / double(cluster.box.count());
        if (cluster.trips > least_trips) worthwhile.push_back(std::move(cluster));
      }
    }
    return worthwhile;
  }

  /// How many fewer cells cross the link if `box` is kept. Those that go out count a little less,
  /// since no kernel waits for them.
  double saved_cells(const Cluster& cluster, const Box& box) const {
    double in = 0, out = 0, first_values = 0;
    Box written;
    for (const WindowUse* use : cluster.uses) {
      const double share = double((use->bounds & box).count()) / double(use->bounds.count());
      in += share * double(use->read_cells);
      out += share * double(use->changed_cells);
      if (!written.holds(use->bounds)) first_values += share * double(use->read_cells);
      if (use->changed_cells > 0) written = hull(written, use->bounds);
    }
    const BufferInfo& info = layout_[cluster.buffer].info;
    const auto once = double(box.count());
    if (info.filler) in -= std::min(cluster.is_sparse() ? in : first_values, once);
    if (info.is_result) out -= std::min(out, once);
    return in + 0.9 * out;
  }

  /// The parts that run in these steps. Their slots are known afterwards.
  std::vector<std::size_t> parts_in(Range steps) {
    std::vector<std::size_t> parts;
    const auto& uses = problem_.uses;
    for (auto use = std::ranges::lower_bound(uses, steps.begin, {}, &WindowUse::step);
         use != uses.end() && use->step < steps.end; ++use) {
      if (!parts.empty() && parts.back() == use->part) continue;
      parts.push_back(use->part);
      if (!slot_bytes_.contains(use->part)) slot_bytes_[use->part] = problem_.slot_bytes(use->part);
    }
    return parts;
  }

  /// The places that are free throughout some steps, from the lowest up.
  std::vector<Range> gaps_in(Range steps) {
    Index most_slot_bytes = 0;
    for (const std::size_t part : parts_in(steps)) {
      const std::vector<Index>& bytes = slot_bytes_[part];
      most_slot_bytes = std::max(most_slot_bytes, std::reduce(bytes.begin(), bytes.end()));
    }
    Region free(Range{0, problem_.budget_bytes - most_slot_bytes});
    for (const KeptWindow& other : kept_)
      if (!(other.steps & steps).empty()) free -= Region(other.place);
    std::vector<Range> gaps;
    for (const Box& box : free.boxes()) gaps.push_back(box.cols);
    return gaps;
  }

  /// Gives the box that has found a place, which may be empty.
  Box keep(const Cluster& cluster) {
    const auto place = [&](const Box& box, Range gap) {
      const Range bytes = Range{0, bytes_of(cluster.buffer, box)}.shifted(gap.begin);
      kept_.push_back({cluster.buffer, box, cluster.steps, bytes});
      return box;
    };
    const std::vector<Range> gaps = gaps_in(cluster.steps);

    // Kept whole, it needs no slots.
    std::vector<Index> spared;
    spared.reserve(cluster.uses.size());
    for (const WindowUse* use : cluster.uses)
      spared.push_back(std::exchange(slot_bytes_[use->part][use->window], 0));
    for (const Range gap : gaps_in(cluster.steps))
      if (gap.size() >= bytes_of(cluster.buffer, cluster.box)) return place(cluster.box, gap);
    for (std::size_t i = 0; const WindowUse* use : cluster.uses)
      slot_bytes_[use->part][use->window] = spared[i++];

    // Slices that reduce into the same cells must all find them in one place.
    if (gaps.empty() || layout_[cluster.buffer].use.reduced || cluster.is_sparse()) return {};
    const Range widest = std::ranges::max(gaps, {}, &Range::size);
    const Box box = best_piece(cluster, widest.size());
    return box.empty() ? box : place(box, widest);
  }

  /// Tries bands along each axis and squares in the corners, at either end.
  Box best_piece(const Cluster& cluster, Index most_bytes) const {
    const std::vector<Axis> cuts[] = {
        {Axis::planes}, {Axis::rows}, {Axis::cols}, {Axis::rows, Axis::cols}};
    Box best;
    double best_saved = 0;
    for (const std::vector<Axis>& axes : cuts) {
      for (const bool at_end : {false, true}) {
        const Box box = largest_piece(cluster, axes, at_end, most_bytes);
        const double saved = box.empty() ? 0 : saved_cells(cluster, box);
        // The earlier cuts leave longer runs to copy.
        if (saved > 1.05 * best_saved) best = box, best_saved = saved;
      }
    }
    return best;
  }

  Box largest_piece(const Cluster& cluster, std::span<const Axis> axes, bool at_end,
                    Index most_bytes) const {
    Box fitting;
    double low = 0, high = 1;
    for (int halving = 0; halving < 20; ++halving) {
      const double share = (low + high) / 2;
      Box box = cluster.box;
      for (const Axis axis : axes) {
        Range& range = box[axis];
        const auto size = Index(share * double(range.size()));
        range =
            at_end ? Range{range.end - size, range.end} : Range{range.begin, range.begin + size};
      }
      const bool fits = bytes_of(cluster.buffer, box) <= most_bytes;
      if (fits) fitting = box;
      (fits ? low : high) = share;
    }
    return fitting;
  }

  const KeepingProblem& problem_;
  const Layout& layout_;
  bool streams_;
  std::map<std::size_t, std::vector<Index>> slot_bytes_;  ///< By part and window.
  std::vector<KeptWindow> kept_;
};

}  // namespace

std::vector<KeptWindow> choose_kept(const KeepingProblem& problem) {
  return Keeper(problem).choose();
}

}  // namespace pagefall
