// nw: Needleman-Wunsch alignment of two sequences of n letters,
//   table(r, c) = max(table(r-1, c-1) + score(r, c), table(r-1, c) - gap, table(r, c-1) - gap),
// in tiles of 16 x 16 cells, with a launch for each anti-diagonal of tiles.
#include <array>

#include "grid/nw_tuned.hpp"
#include "pagefall/kept_memory.hpp"
#include "pagefall/workload.hpp"

namespace pagefall::nw {

constexpr int side = 16;
constexpr int letters = 20, best_score = 11;

PAGEFALL_KERNEL int best_of(int diagonal, int above, int left, int score) {
  return std::max(diagonal + score, std::max(above, left) - gap);
}

/// Block b has the b-th row of tiles from the bottom, so that blocks climb their diagonal as in the
/// published kernel. Which pages are oldest, and so where the cliff lies, depends on that order.
struct Diagonal {
  View<const int> score;
  View<int> table;
  Index tiles;     ///< Along each side.
  Index diagonal;  ///< Tile row plus tile column.

  struct Shared {
    int score[side][side];
    int table[side + 1][side + 2];  ///< An odd step along anti-diagonals avoids bank conflicts.
  };
  static constexpr bool stages = true;
  static constexpr int max_threads = side;

  Grid grid() const {
    const Range blocks = Range{0, tiles} & Range{0, tiles}.shifted(tiles - 1 - diagonal);
    return cover(blocks, 1).with_threads(side).at({.axis = Axis::cols, .extent = tiles});
  }
  /// The cell above and left of a block's tile.
  PAGEFALL_KERNEL Point corner(Index block) const {
    const Index tile_row = tiles - 1 - block;
    return {tile_row * side, (diagonal - tile_row) * side};
  }
  void footprint(Touches& touch, Box blocks) const {
    const Point top = corner(blocks.cols.end - 1);
    const Repeat each{blocks.cols.size(), {side, -side}};
    const Range inside{1, side + 1};
    touch.reads(score, Box(inside, inside).shifted(top), each);
    touch.reads(table, Box(only(0), {0, side + 1}).shifted(top), each);
    touch.reads(table, Box(inside, only(0)).shifted(top), each);
    touch.writes(table, Box(inside, inside).shifted(top), each);
  }
  PAGEFALL_KERNEL void operator()(Block block, Shared& tile) const {
    const Point top = corner(block.index().col);
    const int rows = int(std::min<Index>(+side, table.rows() - 1 - top.row));
    const int cols = int(std::min<Index>(+side, table.cols() - 1 - top.col));
    block.threads([&](Thread t) {
      if (t.x == 0) block.stage(&tile.table[0][0], table, top);
      if (t.x < rows) block.stage(&tile.table[t.x + 1][0], table, {top.row + 1 + t.x, top.col});
      if (t.x >= cols) return;
      const Index col = top.col + 1 + t.x;
      block.stage(&tile.table[0][t.x + 1], table, {top.row, col});
      for (int y = 0; y < rows; ++y)
        block.stage(&tile.score[y][t.x], score, {top.row + 1 + y, col});
    });
    for (int wave = 0; wave < rows + cols - 1; ++wave) {
      block.sync();
      block.threads([&](Thread t) {
        const int x = t.x, y = wave - x;
        if (x >= cols || y < 0 || y >= rows) return;
        tile.table[y + 1][x + 1] =
            best_of(tile.table[y][x], tile.table[y][x + 1], tile.table[y + 1][x], tile.score[y][x]);
      });
    }
    // No barrier: each thread stores the column that it computed.
    block.threads([&](Thread t) {
      if (t.x >= cols) return;
      for (int y = 1; y <= rows; ++y)
        table(top.row + y, top.col + 1 + t.x) = tile.table[y][t.x + 1];
    });
  }
};

class Nw : public Workload, public KeepsMemory {
 public:
  explicit Nw(Setup& setup)
      : tuned_(setup.tuned()),
        n_(setup.dimension("n", "letters in each sequence",
                           [](double n) { return 8 * (n + 1) * (n + 1); },
                           {.most = 1 << 24, .multiple = side})),
        sequences_(setup.noise()),
        substitutions_(setup.noise()),
        score_(setup.input<int>("score", {n_ + 1, n_ + 1},
                                [this](Index row, Index col) { return score(row, col); })),
        table_(setup.input<int>("table", {n_ + 1, n_ + 1}, first_value)) {
    setup.result(table_);
    setup.work({.flops = 4.0 * n_ * n_, .bytes = 8.0 * n_ * n_});
  }

  void prepare() override {
    down_.resize(n_ + 1);
    across_.resize(n_ + 1);
    for (Index i = 0; i <= n_; ++i) {
      down_[i] = std::uint8_t(sequences_.below(letters, {0, i}));
      across_[i] = std::uint8_t(sequences_.below(letters, {1, i}));
    }
    // Symmetric, and in the range of BLOSUM62: 4 to 11 for a match, -4 to 3 otherwise.
    for (int a = 0; a < letters; ++a)
      for (int b = 0; b <= a; ++b)
        pairs_[a][b] = pairs_[b][a] = int(substitutions_.below(8, {a, b})) + (a == b ? 4 : -4);
  }

  void run(Steps& steps) const override {
    if (tuned_) {
      WideDiagonal kernel{score_, table_, WideDiagonal::height_for(n_)};
      for (; kernel.diagonal < kernel.diagonals(); ++kernel.diagonal) steps.launch(kernel);
      return;
    }
    const Index tiles = ceil_div(n_, side);
    for (Index diagonal = 0; diagonal < 2 * tiles - 1; ++diagonal)
      steps.launch(Diagonal{score_, table_, tiles, diagonal});
  }

  void check(Check& check) const override {
    // Every cell was computed, and differs from the next as the recurrence allows.
    check.rows(table_, [&](Point first, const int* cells, Index count) {
      bool sound = cells[0] != unset;
      for (Index i = 1; i < count; ++i) {
        const Index rise = Index{cells[i]} - cells[i - 1];
        sound &= (rise >= -gap) & (rise <= best_score + gap);
      }
      if (!sound) check.fail("row " + std::to_string(first.row) + " of table is no alignment");
    });
    // The recurrence itself needs whole rows on every rank, so above 256 MiB it skips bands.
    const Index band = std::max<Index>(2 * side, (Index{1} << 20) / n_);
    const Index stride = band * ceil_div(n_ * n_, Index{1} << 26);
    for (Index end = n_ + 1; end > 1; end -= stride)
      check_recurrence(check, {std::max<Index>(1, end - band), end});
  }

  /// One band of the check.
  double kept_bytes(int) const override {
    return bytes_to_read(sizeof(int) * std::max<Index>((2 * side + 1) * n_, Index{1} << 20), 1);
  }

  void plain(Arrays& arrays) const override {
    const auto score = arrays[score_], table = arrays[table_];
    for (Index r = 1; r <= n_; ++r)
      for (Index c = 1; c <= n_; ++c)
        table(r, c) = std::max(
            {table(r - 1, c - 1) + score(r, c), table(r - 1, c) - gap, table(r, c - 1) - gap});
  }

 private:
  static constexpr int unset = -(1 << 30);

  static int first_value(Index row, Index col) {
    return row == 0 || col == 0 ? int(-gap * (row + col)) : unset;
  }
  int score(Index row, Index col) const { return pairs_[down_[row]][across_[col]]; }

  void check_recurrence(Check& check, Range rows) const {
    const auto cells = check.read(table_, {{rows.begin - 1, rows.end}, {0, n_ + 1}});
    const auto wrong = check.tabulate(rows.size(), [&](Index i) {
      const int *above = &cells[i * (n_ + 1)], *here = above + n_ + 1;
      Index count = here[0] != first_value(rows.begin + i, 0);
      for (Index c = 1; c <= n_; ++c)
        count += here[c] != best_of(above[c - 1], above[c], here[c - 1], score(rows.begin + i, c));
      return double(count);
    });
    for (Index i = 0; i < rows.size(); ++i)
      check.expect(wrong[i], {0, 0}, "count of wrong cells in row", rows.begin + i);
  }

  bool tuned_;
  Index n_;
  Noise sequences_, substitutions_;
  std::vector<std::uint8_t> down_, across_;
  std::array<std::array<int, letters>, letters> pairs_{};
  View<int> score_, table_;
};

const Registration<Nw> registration({.name = "nw",
                                     .summary = "Needleman-Wunsch alignment, by anti-diagonals",
                                     .has_tuned = true,
                                     .host_bytes = Index{48} << 20});

}  // namespace pagefall::nw
