#include "schedule/scheduler.hpp"

#include "schedule/block_uses.hpp"
#include "schedule/discards.hpp"

#include "case/sizing.hpp"

namespace pagefall {
namespace {

/// `--check full` keeps the record in any case, which proves that parts write different cells.
bool needs_planner(const Case& request, const Team& team, const Layout& layout) {
  const bool one_holder = team.gpus() == 1 || (team.rank_of.back() == 0 &&
                                               std::ranges::all_of(layout, &BufferLayout::shared));
  return !one_holder || request.method.check == CheckLevel::full;
}

/// A fault record must belong to one phase, and slices use the lanes that exchanges do.
bool may_overlap(const Case& request, const Layout& layout) {
  return !(pages(layout) && request.method.counters) && !has_slices(layout);
}

/// A short copy between peers takes less time than the launches that would hide it.
bool is_worth_hiding(const Exchange& exchange) {
  Index bytes = 0;
  for (const Move& move : exchange.moves) {
    if (!move.between_peers) return true;
    bytes += move.bytes;
  }
  return bytes > std::ssize(exchange.gpus) * (Index{1} << 20);
}

/// The exchange that a read starts is in no graph, and the host takes two calls for each link. For
/// an all-gather that is longer than the wait which it would fill.
bool is_worth_starting_early(const Exchange& exchange) {
  return !exchange.empty() && !is_worth_hiding(exchange) &&
         exchange.links.size() <= 4 * exchange.gpus.size();
}

bool repeats(const Step& step, const LaunchCall& call) {
  const auto* rehearsed = std::get_if<LaunchStep>(&step);
  return rehearsed && rehearsed->on_host == call.on_host && rehearsed->launch.equals(call.launch);
}

bool repeats(const Step& step, const ClearCall& call) {
  return std::holds_alternative<ClearCall>(step) && std::get<ClearCall>(step) == call;
}

bool repeats(const Step& step, const ReadCall& call) {
  return std::holds_alternative<ReadStep>(step) && std::get<ReadStep>(step) == call;
}

}  // namespace

Scheduler::Scheduler(const Case& request, const Instance& instance, const Policy& policy, Team team,
                     Links links, Rehearsal rehearsal)
    : request_(request), schedule_{std::move(team), links} {
  const Team& all = schedule_.team;
  const int gpus = schedule_.gpus();
  const Layout& layout = schedule_.layout = lay_out(instance, policy, rehearsal, all);
  schedule_.hints = plan_hints(layout, gpus);
  schedule_.steered = rehearsal.steered;
  schedule_.buffer_needs = needs_of(layout, request, gpus);
  schedule_.step_needs.exchanges.staging_bytes.resize(gpus);
  schedule_.step_needs.slot_bytes.resize(gpus);
  schedule_.kept.resize(gpus);

  if (needs_planner(request, all, layout)) {
    Holdings holdings;
    for (int i = 0; i < int(layout.size()); ++i)
      holdings.emplace_back(all, i, layout[i].shared(), layout[i].touched.bounds());
    planner_.emplace(all, std::move(holdings));
  }
  schedule_.steps.reserve(rehearsal.calls.size());
  for (Call& call : rehearsal.calls) {
    states_.push_back(state());
    schedule_.steps.push_back(
        std::visit([&](auto& each) { return step_for(std::move(each)); }, call));
  }
  states_.push_back(state());
  schedule_.results = results();
  plan_discards(schedule_);

  for (std::size_t i = 0; i + 1 < schedule_.steps.size(); ++i) {
    auto* read = std::get_if<ReadStep>(&schedule_.steps[i]);
    auto* next = std::get_if<LaunchStep>(&schedule_.steps[i + 1]);
    if (read && next && is_worth_starting_early(next->transfers->before)) {
      read->next = next->transfers;
      next->supplied = true;
    }
  }
}

Step Scheduler::step_for(LaunchCall call) {
  static const TransferPlan nothing;
  const TransferPlan& plan = planner_ ? planner_->plan(call.launch, call.footprints) : nothing;
  LaunchStep step{std::move(call), transfers_for(plan)};
  const bool overlaps = !step.on_host && is_worth_hiding(step.transfers->before) &&
                        plan.after.empty() && may_overlap(request_, schedule_.layout);
  const Team& team = schedule_.team;
  const Range local = team.local();
  for (int gpu = 0; gpu < local.size(); ++gpu) {
    const int job_gpu = int(local.begin) + gpu;
    const Readiness split =
        overlaps
            ? split_by_readiness(step.launch, team, job_gpu, plan.before)
            : Readiness{.waiting = part_of(step.launch.grid(), job_gpu, team.gpus(), team.split)};
    for (const Box& blocks : split.ready) step.early.push_back({gpu, blocks});
    for (const Box& blocks : split.waiting) step.parts.push_back({gpu, blocks});
  }
  if (!streamers_.empty() && !step.on_host)
    for (Part& part : step.parts) streamers_[part.gpu].slice(step.launch, part);
  return step;
}

Step Scheduler::step_for(ClearCall call) {
  if (planner_) planner_->replicate(call.buffer, schedule_.layout.at(call.buffer).info.shape);
  return call;
}

Step Scheduler::step_for(ReadCall call) {
  ReadStep step{call, held(call.buffer, call.box)};
  Index cells = 0;
  for (const Holding& holding : step.holdings) cells += holding.cells.count();
  Index& bytes = schedule_.step_needs.exchanges.read_bytes;
  bytes = std::max(bytes, cells * schedule_.layout.at(call.buffer).info.cell_bytes);
  return step;
}

std::shared_ptr<const Transfers> Scheduler::transfers_for(const TransferPlan& plan) {
  std::shared_ptr<const Transfers>& known = transfers_[&plan];
  if (known) return known;
  const ExchangePlanning planning{schedule_.team, schedule_.layout, schedule_.links,
                                  schedule_.step_needs.exchanges};
  Transfers transfers{plan_exchange(plan.before, planning), plan.zeroed,
                      plan_reductions(plan, planning)};
  return known = std::make_shared<const Transfers>(std::move(transfers));
}

std::vector<Holding> Scheduler::held(int buffer, const Box& box) {
  if (planner_) return planner_->written(buffer, box);
  std::vector<Holding> holdings;
  Region rest = box;
  for (int gpu = 0; const Region& touched : schedule_.layout.at(buffer).use.touched) {
    Region cells = touched & rest;
    rest -= cells;
    if (!cells.empty()) holdings.push_back({buffer, gpu, std::move(cells)});
    ++gpu;
  }
  return holdings;
}

std::vector<std::vector<Holding>> Scheduler::results() {
  std::vector<std::vector<Holding>> holdings(schedule_.layout.size());
  for (int buffer = 0; buffer < int(holdings.size()); ++buffer) {
    const BufferInfo& info = schedule_.layout[buffer].info;
    if (info.is_result) holdings[buffer] = held(buffer, info.shape);
  }
  return holdings;
}

void Scheduler::fit_into(std::span<const Index> room_bytes) {
  std::vector<SlicingLimits> limits(room_bytes.size());
  for (int gpu = 0; gpu < int(limits.size()); ++gpu) {
    const Index windows = schedule_.buffer_needs.device_bytes[gpu];
    require_fit(gpu, windows, room_bytes[gpu]);
    Index left = room_bytes[gpu] - windows;
    // Without ballast, page tables and graphs have yet to take their memory.
    if (!request_.memory.ratio) left -= left / 64;
    limits[gpu].budget_bytes = (left - place_blocks(gpu, left)) / slicing_divisor(schedule_.layout);
    if (request_.memory.streams > 0)
      limits[gpu].depth = limits[gpu].band_depth = request_.memory.streams;
    // Many slices test more.
    if (request_.method.check == CheckLevel::full) limits[gpu].slice_cost_bytes = 0;
  }
  if (!has_slices(schedule_.layout)) return;
  streamers_.clear();
  for (int gpu = 0; gpu < int(limits.size()); ++gpu)
    streamers_.emplace_back(schedule_, gpu, limits[gpu]);
}

/// Gives the bytes that they take.
Index Scheduler::place_blocks(int gpu, Index free_bytes) {
  Layout& layout = schedule_.layout;
  const auto is_fitted = [](const BufferLayout& each) {
    return each.policy.storage == Storage::fit;
  };
  if (std::ranges::none_of(layout, is_fitted)) return 0;
  Index wanted_bytes = has_slices(layout) ? free_bytes : 0;
  for (const BufferLayout& buffer : layout)
    if (buffer.policy.paged()) wanted_bytes += round_up(buffer.host.bytes(), block_bytes);
  free_bytes = share_of_fit(free_bytes, wanted_bytes);
  const Index copies = request_.method.pipeline ? 2 : 1;
  std::vector<BlockPlaces> places =
      fit_blocks(block_uses(schedule_, gpu), free_bytes / copies / block_bytes);
  Index taken_bytes = 0;
  for (std::size_t i = 0; i < layout.size(); ++i) {
    if (!is_fitted(layout[i])) continue;
    taken_bytes += bytes_on_gpu(places[i]);
    layout[i].places.resize(schedule_.gpus());
    layout[i].places[gpu] = std::move(places[i]);
  }
  return copies * taken_bytes;
}

void Scheduler::restart() {
  followed_ = 0;
  supplied_ = nullptr;
  if (planner_) planner_->resume(states_.front());
}

std::pair<const Step&, bool> Scheduler::follow(Call call) {
  const std::size_t i = followed_++;
  const Transfers* supplied = std::exchange(supplied_, nullptr);
  const auto is_rehearsed = [&](const auto& each) { return repeats(schedule_.steps[i], each); };
  if (i < schedule_.steps.size() && state() == states_[i] && std::visit(is_rehearsed, call)) {
    const Step& step = schedule_.steps[i];
    const auto* launch = std::get_if<LaunchStep>(&step);
    if (launch == nullptr || launch->supplied == (launch->transfers.get() == supplied)) {
      if (const auto* read = std::get_if<ReadStep>(&step)) supplied_ = read->next.get();
      if (planner_) planner_->resume(states_[i + 1]);
      return {step, true};
    }
  }
  unrehearsed_ = std::visit([&](auto& each) { return step_for(std::move(each)); }, call);
  if (auto* launch = std::get_if<LaunchStep>(&*unrehearsed_))
    launch->supplied = launch->transfers.get() == supplied;
  return {*unrehearsed_, false};
}

}  // namespace pagefall
