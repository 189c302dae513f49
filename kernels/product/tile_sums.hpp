// One tile of a product. Each thread keeps `rows` by `cols` sums in registers, so that a value read
// from shared memory feeds 8 or 16 multiplications. Both operands lie in shared memory with k as
// the slow index, in two slots: one is filled while the other is used.
#pragma once

#include "pagefall/block.hpp"

namespace pagefall::product {

/// Warps lie `warps_down` by `warps_across` in a tile; in a warp, threads lie 4 by 8.
template <int thread_rows, int thread_cols, int warps_down, int warps_across, int tile_depth,
          int blocks>
struct Tiling {
  static constexpr int rows = thread_rows, cols = thread_cols, across = warps_across;
  static constexpr int height = 4 * rows * warps_down, width = 8 * cols * warps_across;
  static constexpr int depth = tile_depth, threads = 32 * warps_down * warps_across;
  static constexpr int min_blocks = blocks;
};

/// 128 threads with 16 x 8 sums each. On Hopper, 8 x 8 sums read shared memory too often, and tiles
/// of 128 x 256 leave one block per SM, with nothing to run during its barriers.
using Fastest = Tiling<16, 8, 2, 2, 8, 2>;

/// Moves one operand's tile of `side` by `depth` cells to shared memory, four cells at a time.
/// Where k runs `along_rows` of the operand, the tile is transposed on the way.
template <class T, int side, bool along_rows>
struct TileLoader {
  static constexpr int packs = side * T::depth / 4 / T::threads;
  /// The padding keeps transposed stores in different banks.
  using Tile = Pack<float, 4>[T::depth][side / 4 + (along_rows ? 1 : 0)];
  Pack<float, 4> held[packs];

  /// Of a thread's i-th pack: its first cell in the tile, along the side and along k.
  PAGEFALL_KERNEL static int at_side(int id, int i) {
    return along_rows ? id / 2 + i / (T::depth / 8) * (T::threads / 2) : id % (side / 4) * 4;
  }
  PAGEFALL_KERNEL static int at_k(int id, int i) {
    return along_rows ? id % 2 * 4 + i % (T::depth / 8) * 8
                      : id / (side / 4) + i * (T::threads * 4 / side);
  }
  PAGEFALL_KERNEL static Point cell(Index along_side, Index k) {
    return along_rows ? Point{along_side, k} : Point{k, along_side};
  }

  /// Whether `start` can load the operand.
  PAGEFALL_KERNEL static bool is_packed(const View<const float>& from) {
    return from.packs<4>() && (along_rows || from.cols() % 4 == 0);
  }
  /// Starts to load a tile whose terms all lie in the operand. Beyond the operand's edge it repeats
  /// the last cells, which reach only sums that are never stored.
  PAGEFALL_KERNEL void start(Block block, int id, const View<const float>& from, Index first,
                             Index k, Tile& tile) {
    const Index last = along_rows ? from.rows() - 1 : from.cols() - 4;
    PAGEFALL_UNROLL
    for (int i = 0; i < packs; ++i) {
      const int s = at_side(id, i), d = at_k(id, i);
      const Index line = std::min(first + s, last);
      if (!block.async()) {
        held[i] = from.load<4>(cell(line, k + d));
      } else if (along_rows) {
        PAGEFALL_UNROLL
        for (int j = 0; j < 4; ++j)
          block.stage(&tile[d + j][s / 4][s % 4], from, cell(line, k + d + j));
      } else {
        block.stage<4>(tile[d][s / 4].cells, from, cell(line, k + d));
      }
    }
  }
  /// Direct loads wait in registers until here, so that they too overlap the arithmetic.
  PAGEFALL_KERNEL void land(Block block, int id, Tile& tile) const {
    if (block.async()) return;
    PAGEFALL_UNROLL
    for (int i = 0; i < packs; ++i) {
      const int s = at_side(id, i), d = at_k(id, i);
      if (!along_rows) tile[d][s / 4] = held[i];
      PAGEFALL_UNROLL
      for (int j = 0; along_rows && j < 4; ++j) tile[d + j][s / 4][s % 4] = held[i][j];
    }
  }
  /// Loads any tile, with zeros beyond the operand.
  PAGEFALL_KERNEL static void load_ragged(Block block, int id, const View<const float>& from,
                                          Index first, Index k, Tile& tile) {
    for (int i = id; i < side * T::depth; i += T::threads) {
      const int s = along_rows ? i / T::depth : i % side, d = along_rows ? i % T::depth : i / side;
      const Point at = cell(first + s, k + d);
      if (at.row < from.rows() && at.col < from.cols()) {
        block.stage(&tile[d][s / 4][s % 4], from, at);
      } else {
        tile[d][s / 4][s % 4] = 0;
      }
    }
  }
};

/// A loader is a `TileLoader`, or any type with its `Tile` and `land`.
template <class T, class LoadA, class LoadB>
struct TileSums {
  struct Shared {
    typename LoadA::Tile a[2];
    typename LoadB::Tile b[2];
  };
  /// A thread's cells come in groups of 4 by 4, 16 rows and 32 columns apart, so that a warp reads
  /// neighbouring packs of shared memory.
  struct Registers {
    float sums[T::rows][T::cols];
    Pack<float, 4> a[2][T::rows / 4], b[2][T::cols / 4];
    LoadA next_a;
    LoadB next_b;

    PAGEFALL_KERNEL static int first_row(int id) {
      return id / 32 / T::across * 4 * T::rows + (id % 2 + id % 32 / 16 * 2) * 4;
    }
    PAGEFALL_KERNEL static int first_col(int id) {
      return id / 32 % T::across * 8 * T::cols + id % 16 / 2 * 4;
    }

    /// Calls `visit(row, col, sums)` for each run of four sums, with its place in the tile.
    /// It may change them.
    template <class Visit>
    PAGEFALL_KERNEL void each_four(int id, Visit visit) {
      PAGEFALL_UNROLL
      for (int i = 0; i < T::rows; ++i) {
        PAGEFALL_UNROLL
        for (int j = 0; j < T::cols; j += 4) {
          Pack<float, 4> four{sums[i][j], sums[i][j + 1], sums[i][j + 2], sums[i][j + 3]};
          visit(first_row(id) + i / 4 * 16 + i % 4, first_col(id) + j * 8, four);
          for (int n = 0; n < 4; ++n) sums[i][j + n] = four[n];
        }
      }
    }

    PAGEFALL_KERNEL void read(int id, const Shared& shared, int slot, int d, int turn) {
      PAGEFALL_UNROLL
      for (int i = 0; i < T::rows / 4; ++i)
        a[turn][i] = shared.a[slot][d][first_row(id) / 4 + 4 * i];
      PAGEFALL_UNROLL
      for (int j = 0; j < T::cols / 4; ++j)
        b[turn][j] = shared.b[slot][d][first_col(id) / 4 + 8 * j];
    }
    PAGEFALL_KERNEL void add(int turn) {
      PAGEFALL_UNROLL
      for (int i = 0; i < T::rows; ++i) {
        PAGEFALL_UNROLL
        for (int step = 0; step < T::cols; ++step) {
          const int j = i % 2 == 0 ? step : T::cols - 1 - step;  // Turning round reuses an operand.
          sums[i][j] += a[turn][i / 4][i % 4] * b[turn][j / 4][j % 4];
        }
      }
    }
  };

  /// Adds `tiles` turns of `T::depth` terms. `start(thread, turn, slot)` starts both loaders.
  /// Unless the block is asynchronous, it must leave shared memory to `land`.
  /// `Mine` is `Registers`, or derives from it.
  template <class Mine, class Start>
  PAGEFALL_KERNEL static void add_turns(Block block, Shared& shared, PerThread<Mine>& registers,
                                        int tiles, Start start) {
    const auto land = [&](Thread t, int slot) {
      registers[t].next_a.land(block, t.id, shared.a[slot]);
      registers[t].next_b.land(block, t.id, shared.b[slot]);
    };
    // The last turns load the last tile again, which costs less than a branch.
    const auto fetch = [&](Thread t, int tile, int slot) {
      start(t, std::min(tile, tiles - 1), slot);
    };
    block.threads([&](Thread t) {
      start(t, 0, 0);
      land(t, 0);
      if (!block.async()) fetch(t, 1, 1);
    });
    block.sync();
    block.threads([&](Thread t) { registers[t].read(t.id, shared, 0, 0, 0); });
    for (int tile = 0; tile < tiles; ++tile) {
      const int slot = tile % 2;
      block.threads([&](Thread t) {
        if (block.async()) fetch(t, tile + 1, 1 - slot);
        PAGEFALL_UNROLL
        for (int d = 0; d < T::depth - 1; ++d) {
          registers[t].read(t.id, shared, slot, d + 1, (d + 1) % 2);
          registers[t].add(d % 2);
        }
        land(t, 1 - slot);
        // The compiler moves loads towards their use, but not across the barrier.
        if (!block.async()) fetch(t, tile + 2, slot);
      });
      block.sync();
      // The last step is held back to hide the first reads of the next tile.
      block.threads([&](Thread t) {
        registers[t].read(t.id, shared, 1 - slot, 0, 0);
        registers[t].add(1);
      });
    }
  }

  /// Adds `terms` for the tile whose first cell is `origin`. The tile may cross the operands' far
  /// edges, and the terms must end at such an edge or on a multiple of `T::depth`.
  PAGEFALL_KERNEL static void add_terms(Block block, Shared& shared,
                                        PerThread<Registers>& registers, const View<const float>& a,
                                        const View<const float>& b, Point origin, Range terms) {
    const bool packed = LoadA::is_packed(a) && LoadB::is_packed(b);
    const int tiles = packed ? int(terms.size() / T::depth) : 0;
    if (tiles > 0)
      add_turns(block, shared, registers, tiles, [&](Thread t, int tile, int slot) {
        const Index k = terms.begin + Index{tile} * T::depth;
        registers[t].next_a.start(block, t.id, a, origin.row, k, shared.a[slot]);
        registers[t].next_b.start(block, t.id, b, origin.col, k, shared.b[slot]);
      });
    for (Index k = terms.begin + Index{tiles} * T::depth; k < terms.end; k += T::depth) {
      block.sync();
      block.threads([&](Thread t) {
        LoadA::load_ragged(block, t.id, a, origin.row, k, shared.a[0]);
        LoadB::load_ragged(block, t.id, b, origin.col, k, shared.b[0]);
      });
      block.sync();
      block.threads([&](Thread t) {
        for (int d = 0; d < T::depth && k + d < terms.end; ++d) {
          registers[t].read(t.id, shared, 0, d, 0);
          registers[t].add(0);
        }
      });
    }
  }
};

}  // namespace pagefall::product
