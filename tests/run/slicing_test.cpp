// The windows and the order of slices, and kept cells under steps that the rehearsal lacked.
#include <gtest/gtest.h>

#include <set>

#include "case/sizing.hpp"
#include "run/session.hpp"
#include "schedule/scheduler.hpp"

namespace pagefall::sliced {

constexpr Index side = 1536;  // 9 MiB of cells.
constexpr Index far = side - 16;

/// Adds to each cell of some rows what lies `reach` rows from it in another buffer.
struct AddRow {
  View<int> to;
  View<const int> from;
  Range rows;
  Index reach;

  Grid grid() const { return cover({rows, {0, side}}, {8, side}).with_threads(1); }
  void footprint(Touches& touch, Box cells) const {
    touch.updates(to, cells);
    touch.reads(from, cells);
    touch.reads(from, {cells.rows.shifted(reach), cells.cols});
  }
  void operator()(Block block) const {
    const Range mine = block.box().rows;
    for (Index row = mine.begin; row < mine.end; ++row)
      for (Index col = 0; col < side; ++col) to(row, col) += from(row + reach, col);
  }
};

/// Reads two rows through two views of one buffer, and writes a third through another.
struct ThreeRows {
  static constexpr bool separate_views = true;
  View<const int> first, second;
  View<int> third;
  Index written;

  Grid grid() const { return cover(Shape(side), 32); }
  void footprint(Touches& touch, Box cells) const {
    touch.reads(first, {only(0), cells.cols});
    touch.reads(second, {only(side - 1), cells.cols});
    touch.writes(third, {only(written), cells.cols});
  }
  void operator()(Block) const {}
};

/// Declares through one view what it reaches through the other, as any kernel may by default.
struct MixedViews : ThreeRows {
  static constexpr bool separate_views = false;

  void operator()(Block block) const {
    block.cells(
        [&](Thread t) { third(written, t.col) = second(0, t.col) + first(side - 1, t.col); });
  }
};

class Mixing : public Workload {
 public:
  explicit Mixing(Setup& setup)
      : m_(setup.input<int>("m", {side, side}, [](Index row, Index col) { return row + col; })),
        others_(setup.input<int>("others", {2 * side, side}, [](Index) { return 0; })) {
    setup.result(m_);
  }
  void run(Steps& steps) const override {
    steps.launch(MixedViews{{m_, m_, m_, 7}});
    steps.launch(ThreeRows{others_, others_, others_, 2 * side - 1});
  }
  void check(Check& check) const override {
    check.all(m_, [](Index row, Index col) {
      return Near{double(row == 7 ? side - 1 + 2 * col : row + col)};
    });
  }

 private:
  View<int> m_, others_;
};

const Registration<Mixing> mixing({.name = "mixing", .summary = "for tests"});

/// Its rehearsal reads 0, and so lacks the launch that reaches from the first rows to the last.
class Reaching : public Workload {
 public:
  explicit Reaching(Setup& setup)
      : a_(setup.input<int>("a", {side, side}, [](Index row, Index) { return row % 5; })),
        b_(setup.input<int>("b", {side, side}, [](Index row, Index) { return row % 3; })) {
    setup.result(a_);
    setup.result(b_);
  }
  void run(Steps& steps) const override {
    const auto there_and_back = [&] {
      steps.launch(AddRow{a_, b_, {0, side}, 0});
      steps.launch(AddRow{b_, a_, {0, side}, 0});
    };
    there_and_back();
    const Index reach = steps.read(b_, Box(only(2), only(0)))[0] > 0 ? far : 0;
    steps.launch(AddRow{a_, b_, {0, side - far}, reach});
    there_and_back();
  }
  void check(Check& check) const override {
    const auto first_b = [](Index row) { return row % 5 + 2 * (row % 3); };
    check.all(a_, [&](Index row, Index) {
      const Index added = row + far < side ? first_b(row + far) : 0;
      return Near{double(row % 5 + row % 3 + added + first_b(row))};
    });
  }

 private:
  View<int> a_, b_;
};

const Registration<Reaching> reaching({.name = "reaching", .summary = "for tests"});

BufferInfo matrix() { return {.name = "m", .shape = {side, side}, .cell_bytes = sizeof(int)}; }

TEST(SliceWindows, ViewsLieApartUnlessOneChangesWhatAnotherTouches) {
  const View<int> view(0, {side, side});
  const auto windows_of = [&](Storage storage, Index written) {
    const Layout layout{{matrix(), {.storage = storage}}};
    const Launch launch(ThreeRows{view, view, view, written});
    Touches touches;
    separate_views(launch, launch.grid().blocks(), layout).launch.footprint(touches, Shape(1));
    std::vector<int> windows;
    windows.reserve(touches.list.size());
    for (const Touch& touch : touches.list) windows.push_back(touch.buffer);
    return windows;
  };
  EXPECT_EQ(windows_of(Storage::stream, 7), (std::vector{0, 1, 2}));
  EXPECT_EQ(windows_of(Storage::stream, 0), (std::vector{0, 1, 0}));
  EXPECT_EQ(windows_of(Storage::stream, side - 1), (std::vector{0, 1, 1}));
  EXPECT_EQ(windows_of(Storage::dev, 7), (std::vector{0, 0, 0}));
}

TEST(SliceWindows, ViewsShareOneWindowUnlessTheirKernelAllowsOtherwise) {
  const Record record =
      Session{Session::Alone{}}.run({.problem = {.workload = "mixing"},
                                     .memory = {"stream", 1},
                                     .hardware = {.device = DeviceKind::sim, .gpus = 1},
                                     .method = {.reps = 1}});
  EXPECT_EQ(record.status, Status::ok) << record.reason;
}

TEST(SliceWindows, ADiagonalGetsANarrowWindowInWhichNoCellsCollide) {
  const View<int> view(0, {side, side});
  for (const Point stride : {Point(16, -16), Point(-16, 16), Point(16, 16), Point(5, -23)}) {
    Touches touches;
    const Point corner(side / 2, side / 2 + 3);
    touches.reads(view, Box(Shape(1, 17)).shifted(corner), {60, stride});  // Some are clipped.
    touches.updates(view, Box({1, 17}, {0, 17}).shifted(corner), {60, stride});
    const Window window = slot_window(matrix(), touches, 0);
    std::set<std::pair<Index, Index>> cells;
    std::set<Index> offsets;
    for (const Touch& touch : touches.list) {
      for (Index i = 0; i < touch.repeat.count; ++i) {
        const Box box = touch.at(i);
        for (Index row = box.rows.begin; row < box.rows.end; ++row) {
          for (Index col = box.cols.begin; col < box.cols.end; ++col) {
            cells.emplace(row, col);
            offsets.insert(window.offset_bytes({row, col}));
          }
        }
      }
    }
    EXPECT_EQ(offsets.size(), cells.size());
    EXPECT_GE(*offsets.begin(), 0);
    EXPECT_LT(*offsets.rbegin(), window.bytes());
    EXPECT_LT(window.row_pitch, window.box.cols.size() / 5);
  }
}

TEST(Slicing, BandsTakeEachBlockOnceAndTurnRoundAtTheEdge) {
  const Slicing slicing{.blocks = {{0, 2}, {3, 16}, {1, 8}}, .slice = {1, 2, 3}, .band = 3};
  Region covered;
  Index blocks = 0;
  for (Index i = 0; i < slicing.count(); ++i) {
    covered |= slicing.at(i);
    blocks += slicing.at(i).count();
  }
  EXPECT_EQ(covered, Region(slicing.blocks));
  EXPECT_EQ(blocks, 2 * 13 * 7);
  EXPECT_EQ(slicing.at(1), Box({5, 7}, {1, 4}));
  EXPECT_EQ(slicing.at(8), Box({7, 9}, {7, 8}));
  EXPECT_EQ(slicing.at(9), Box({9, 11}, {7, 8}));
}

TEST(Steering, KeptCellsMakeWayForAStepThatNeedsTheirRoom) {
  const Case request{.problem = {.workload = "reaching"},
                     .memory = {"stream", 0.7},
                     .hardware = {.device = DeviceKind::sim, .gpus = 1},
                     .method = {.reps = 1}};
  const Instance instance = instance_of(request.problem, {DeviceKind::sim});
  Scheduler scheduler(request, instance, parse_policy("stream", instance.buffer_names()), {}, {},
                      rehearse(instance, {}, only(0)));
  scheduler.fit_into(std::vector<Index>{6 * block_bytes});
  const View<int> a(0, {side, side}), b(1, {side, side});
  const Step& step = scheduler.follow(LaunchCall{Launch(AddRow{a, b, {0, 16}, far})}).first;
  EXPECT_TRUE(std::get<LaunchStep>(step).parts.at(0).sliced->vacates);

  const Record record = Session{Session::Alone{}}.run(request);
  EXPECT_EQ(record.status, Status::ok) << record.reason;
  EXPECT_EQ(record.gpu_records.at(0).room_bytes, 6 * block_bytes);
}

}  // namespace pagefall::sliced
