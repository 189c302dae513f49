#include "pagefall/audit.hpp"

#include <map>
#include <string>

#include "pagefall/region.hpp"

namespace pagefall {
namespace {

thread_local BlockAudit* running_audit = nullptr;

std::string point_text(Point p) {
  return "(" + std::to_string(p.plane) + ", " + std::to_string(p.row) + ", " +
         std::to_string(p.col) + ")";
}

Box single_block(Point p) { return {only(p.plane), only(p.row), only(p.col)}; }

/// By buffer.
using Cells = std::map<int, Region>;

template <class Select>
Cells cells_touched(const Touches& touches, Select select) {
  std::map<int, std::vector<Box>> boxes;
  for (const Touch& touch : touches.list) {
    if (!select(touch)) continue;
    for (Index i = 0; i < touch.repeat.count; ++i) boxes[touch.buffer].push_back(touch.at(i));
  }
  Cells cells;
  for (const auto& [buffer, list] : boxes) cells[buffer] = Region::of(list);
  return cells;
}

}  // namespace

void check_access(int buffer, Point first, int cells, Access access, bool aligned) {
  if (running_audit == nullptr) {
    throw FootprintError("a kernel uses buffer " + std::to_string(buffer) +
                         ", which it does not declare");
  }
  if (!aligned) running_audit->fail("makes a misaligned access to", buffer, first);
  running_audit->note(buffer, first, cells, access);
}

BlockAudit::BlockAudit(const Launch& launch, Point block) : launch_(launch), block_(block) {
  Touches touches;
  launch.footprint(touches, single_block(block));
  for (const Touch& touch : touches.list) {
    const Index to_write = touch.access == Access::write ? touch.box.count() : 0;
    for (Index i = 0; i < touch.repeat.count; ++i)
      claims_.push_back({touch.buffer, touch.access, touch.at(i), std::vector<bool>(to_write)});
  }
  running_audit = this;
}

BlockAudit::~BlockAudit() { running_audit = nullptr; }

bool BlockAudit::allows(int buffer, Point cell, Access access) {
  bool allowed = false;
  for (Claim& claim : claims_) {
    if (claim.buffer != buffer || !claim.box.contains(cell)) continue;
    if (claim.access == Access::write) {
      auto written = claim.written[Window::dense(nullptr, claim.box, 1).offset_bytes(cell)];
      if (access == Access::write) written = true;
      allowed = allowed || (written && access != Access::reduce);
    } else {
      allowed = allowed || claim.access == access || claim.access == Access::update;
    }
    if (allowed && access != Access::write) break;
  }
  return allowed;
}

void BlockAudit::note(int buffer, Point first, int cells, Access access) {
  for (Point cell = first; cell.col < first.col + cells; ++cell.col) {
    if (allows(buffer, cell, access)) continue;
    fail(access == Access::read ? "reads, outside its declared accesses,"
                                : "writes, outside its declared accesses,",
         buffer, cell);
  }
}

void BlockAudit::finish() const {
  for (const Claim& claim : claims_) {
    const auto skipped = std::find(claim.written.begin(), claim.written.end(), false);
    if (skipped == claim.written.end()) continue;
    const Index i = skipped - claim.written.begin();
    const Shape shape = claim.box.shape();
    const Point offset(i / shape.cols / shape.rows, i / shape.cols % shape.rows, i % shape.cols);
    fail("claims to write, and does not write,", claim.buffer, claim.box.shifted(offset).first());
  }
}

void BlockAudit::fail(const char* what, int buffer, Point cell) const {
  throw FootprintError("block " + point_text(block_) + " of kernel " + launch_.type().name() + " " +
                       what + " cell " + point_text(cell) + " of buffer " + std::to_string(buffer));
}

void audit_footprints(const Launch& launch, const Box& blocks) {
  Touches whole, by_block, by_step;
  launch.footprint(whole, blocks);
  for (Index plane = blocks.planes.begin; plane < blocks.planes.end; ++plane)
    for (Index row = blocks.rows.begin; row < blocks.rows.end; ++row)
      for (Index col = blocks.cols.begin; col < blocks.cols.end; ++col)
        launch.footprint(by_block, single_block({plane, row, col}));
  const Index pieces = std::clamp<Index>(launch.steps(), 1, 7);
  for (Index i = 0; i < pieces; ++i)
    launch.footprint(by_step, blocks, share({0, launch.steps()}, i, pieces));

  const auto require_within = [&](const Touches& inner, const Touches& outer, auto select,
                                  const char* what) {
    Cells allowed = cells_touched(outer, select);
    for (const auto& [buffer, cells] : cells_touched(inner, select)) {
      const Region stray = cells - allowed[buffer];
      if (stray.empty()) continue;
      throw FootprintError("the declaration for a part of kernel " + launch.type().name() + " " +
                           what + ": cell " + point_text(stray.boxes()[0].first()) + " of buffer " +
                           std::to_string(buffer));
    }
  };
  const auto any = [](const Touch&) { return true; };
  const auto changes = [](const Touch& touch) { return touch.changes(); };
  const auto writes = [](const Touch& touch) { return touch.access == Access::write; };
  require_within(by_block, whole, any, "lacks what one of its blocks touches");
  require_within(by_block, whole, changes, "lacks what one of its blocks changes");
  require_within(whole, by_block, writes, "claims a write that none of its blocks claims");
  require_within(by_step, whole, any, "lacks what one of its steps touches");
  require_within(whole, by_step, changes, "claims a change that none of its steps claims");
}

}  // namespace pagefall
