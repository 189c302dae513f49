// The product in tiles, for the tuned variants.
#include "product/product.hpp"
#include "product/tile_sums.hpp"

namespace pagefall::product {

template <class T, bool transposed>
struct ByTiles : Operands {
  Portion portion;

  static constexpr bool stages = true;
  static constexpr int max_threads = T::threads, min_blocks = T::min_blocks;
  using Sums = TileSums<T, TileLoader<T, T::height, true>, TileLoader<T, T::width, transposed>>;
  using Shared = typename Sums::Shared;
  static_assert(T::height == tile_side && T::width == tile_side);

  Grid grid() const {
    return cover(portion.cells, {T::height, T::width}).with_threads(T::threads).at(portion.home);
  }
  Index steps() const { return portion.terms.size(); }
  void footprint(Touches& touch, Box cells, Range k) const {
    declare(touch, cells, k.shifted(portion.terms.begin), k.end >= steps());
  }

  PAGEFALL_KERNEL void operator()(Block block, Shared& shared) const {
    PerThread<typename Sums::Registers> registers(block);
    const Point origin = block.origin();
    Sums::add_terms(block, shared, registers, a, b, origin, portion.terms);
    const bool packed = c.cols() % 4 == 0 && c.packs<4>();
    block.threads([&](Thread t) {
      packed ? store_packs(origin, t.id, registers[t]) : store_cells(origin, t.id, registers[t]);
    });
  }

  /// All loads come before the first store, which any later load would have to wait for.
  PAGEFALL_KERNEL void store_packs(Point origin, int id, typename Sums::Registers& mine) const {
    const int rows = int(std::min<Index>(c.rows() - origin.row, T::height));
    const int cols = int(std::min<Index>(c.cols() - origin.col, T::width));
    mine.each_four(id, [&](int row, int col, Pack<float, 4>& sums) {
      Pack<float, 4> old{};
      if (beta != 0 && row < rows && col < cols)
        old = c.load<4>({origin.row + row, origin.col + col});
      for (int n = 0; n < 4; ++n) sums[n] = blend(sums[n], old[n]);
    });
    mine.each_four(id, [&](int row, int col, const Pack<float, 4>& sums) {
      if (row < rows && col < cols) c.store({origin.row + row, origin.col + col}, sums);
    });
  }
  PAGEFALL_KERNEL void store_cells(Point origin, int id, typename Sums::Registers& mine) const {
    mine.each_four(id, [&](int row, int col, const Pack<float, 4>& sums) {
      PAGEFALL_UNROLL
      for (int n = 0; n < 4; ++n) {
        const Point at(origin.row + row, origin.col + col + n);
        if (at.row < c.rows() && at.col < c.cols()) finish(at, sums[n]);
      }
    });
  }
};

void multiply_by_tiles(Steps& steps, const Operands& operands, const Portion& portion) {
  if (portion.cells.empty()) return;
  if (operands.b_transposed) return steps.launch(ByTiles<Fastest, true>{operands, portion});
  steps.launch(ByTiles<Fastest, false>{operands, portion});
}

}  // namespace pagefall::product
