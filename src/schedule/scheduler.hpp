// Making a schedule, and finding in it the steps of a workload that steers itself.
#pragma once

#include "pagefall/planner.hpp"
#include "schedule/streaming.hpp"

namespace pagefall {

/// Owns one rank's schedule, and the record of who holds which cells that it was derived from.
/// Every rank derives its own side of each transfer from the same footprints, with no message.
class Scheduler {
 public:
  /// The request's device must be settled, and the rehearsal be of the team's own rank.
  /// Every part runs whole until `fit_into` is called.
  Scheduler(const Case& request, const Instance& instance, const Policy& policy, Team team,
            Links links, Rehearsal rehearsal);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  const Schedule& schedule() const { return schedule_; }

  /// Places the blocks of buffers under `fit`, and chooses the kept windows and the slices of
  /// `stream` and `ahead`, for each GPU's room. Throws OutOfMemory if the windows under `dev` do
  /// not fit it, or the smallest slice of a kernel.
  void fit_into(std::span<const Index> room_bytes);

  /// Goes back to before the first step.
  void restart();
  /// The step for the workload's next call, valid until the call after it, and whether that is
  /// the rehearsed call, which costs a comparison. Any other is matched by its footprints, and if
  /// those are new it is planned now, which can raise the schedule's `step_needs`.
  std::pair<const Step&, bool> follow(Call call);
  /// As the schedule's `results`, after the steps that have been followed.
  std::vector<std::vector<Holding>> results();
  /// How many steps the record of holders has planned afresh, in the rehearsal or since.
  std::size_t plans_made() const { return planner_ ? planner_->plans_made() : 0; }

 private:
  Step step_for(LaunchCall call);
  Step step_for(ClearCall call);
  Step step_for(ReadCall call);
  std::shared_ptr<const Transfers> transfers_for(const TransferPlan& plan);
  std::vector<Holding> held(int buffer, const Box& box);
  Index place_blocks(int gpu, Index free_bytes);
  std::size_t state() const { return planner_ ? planner_->state() : 0; }

  const Case request_;
  Schedule schedule_;
  /// None where every buffer has one holder, so that no cell ever travels.
  std::optional<Planner> planner_;
  std::map<const TransferPlan*, std::shared_ptr<const Transfers>> transfers_;
  std::vector<StreamPlanner> streamers_;  ///< By GPU, if there are slices and the room is known.
  std::vector<std::size_t> states_;       ///< The planner's, before each step and after the last.
  std::size_t followed_ = 0;
  const Transfers* supplied_ = nullptr;  ///< The `next` of the last step, if that was a read.
  std::optional<Step> unrehearsed_;
};

}  // namespace pagefall
