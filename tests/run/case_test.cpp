#include <gtest/gtest.h>

#include "run/session.hpp"

namespace pagefall {
namespace {

Record run_alone(const Case& request) { return Session(Session::Alone{}).run(request); }

void expect_ending(const Record& record, Status status, const std::string& words) {
  EXPECT_EQ(record.status, status) << record.reason;
  EXPECT_NE(record.reason.find(words), std::string::npos) << record.reason;
}

Record run_faulty(const char* fault, const char* check, const char* own_check = "1") {
  return run_alone(
      {.problem = {.workload = "faulty", .set = {{"fault", fault}, {"checks", own_check}}},
       .hardware = {.device = DeviceKind::cpu, .gpus = 3},
       .method = {.check = value_named<CheckLevel>(check).value()}});
}

TEST(Checking, ARightWorkloadPasses) { expect_ending(run_faulty("none", "full"), Status::ok, ""); }

TEST(Checking, TheCheckingViewFindsAWrongFootprint) {
  expect_ending(run_faulty("footprint", "full"), Status::wrong,
                "reads, outside its declared accesses");
  expect_ending(run_faulty("unnamed", "quick"), Status::wrong, "it does not declare");
}

Record run_faulty_with(const std::map<std::string, std::string>& set) {
  Case request{.problem = {.workload = "faulty", .set = set},
               .hardware = {.device = DeviceKind::cpu, .gpus = 3},
               .method = {.check = CheckLevel::full}};
  return run_alone(request);
}

TEST(Checking, AnErrorNamesItsBuffer) {
  expect_ending(run_faulty("footprint", "full"), Status::wrong, ") of buffer y");
  expect_ending(run_faulty("unnamed", "quick"), Status::wrong, "uses buffer y,");
}

TEST(Checking, FootprintsAreProvedWithoutAPlainReference) {
  const Record right = run_faulty_with({{"plain", "0"}});
  expect_ending(right, Status::ok, "");
  EXPECT_NE(right.notes.at("plain").find("no plain reference"), std::string::npos);
  expect_ending(run_faulty_with({{"plain", "0"}, {"fault", "footprint"}}), Status::wrong,
                "outside");
  EXPECT_FALSE(run_faulty_with({}).notes.contains("plain"));
}

TEST(Reports, GiveTheMedianFigureAndReplaceTheNominalWork) {
  const Record record = run_faulty_with({{"figure", "turns"}});
  ASSERT_EQ(record.repetitions.size(), 3U);
  EXPECT_EQ(record.metrics, (std::map<std::string, double>{{"turns", 20}}));
  EXPECT_EQ(record.flops, 40);
  EXPECT_FALSE(record.moved_bytes);
  EXPECT_EQ(run_faulty_with({}).moved_bytes, 1);
}

TEST(Reports, NeedAPlainNameAndAFiniteValue) {
  expect_ending(run_faulty_with({{"figure", "My turns"}}), Status::failed,
                "'My turns' needs a name");
  expect_ending(run_faulty_with({{"figure", "turns"}, {"fault", "nan_figure"}}), Status::wrong,
                "turns is NaN");
}

TEST(Checking, ASkippedBlockIsFoundWithAndWithoutTheCheckingView) {
  expect_ending(run_faulty("skip", "full", "0"), Status::wrong, "claims to write");
  expect_ending(run_faulty("skip", "quick"), Status::wrong, "z(992) is 0");
}

TEST(Checking, NanFailsEvenWhereTheWorkloadDoesNotLook) {
  expect_ending(run_faulty("nan", "quick", "0"), Status::wrong, "z(700) is NaN");
}

TEST(Checking, AWrongValueFailsTheWorkloadsCheckAndThePlainReference) {
  expect_ending(run_faulty("value", "quick"), Status::wrong, "z(700) is 2809, not 2808");
  expect_ending(run_faulty("value", "full", "0"), Status::wrong, "plain reference");
}

TEST(Checking, TheChecksumSeesOneCell) {
  EXPECT_NE(run_faulty("value", "quick", "0").checksum, run_faulty("none", "quick").checksum);
}

constexpr std::int64_t mib = 1 << 20;

/// saxpy on two vectors of 20 MiB.
Case predicted(const std::string& policy, int gpus = 1, std::optional<double> ratio = {}) {
  return {.problem = {.workload = "saxpy", .size = {40 * mib}},
          .memory = {policy, ratio},
          .hardware = {.device = DeviceKind::predict, .gpus = gpus}};
}

/// Such as "pf x 1 10+10": word, buffer, GPU, and offset and length in MiB.
std::vector<std::string> hints_of(const Case& request) {
  const Record record = run_alone(request);
  std::vector<std::string> hints;
  hints.reserve(record.hints.size());
  for (const HintRecord& hint : record.hints) {
    hints.push_back(name_of(hint.word) + std::string(" ") + record.buffers[hint.buffer].name + " " +
                    std::to_string(hint.gpu) + " " + std::to_string(hint.offset_bytes / mib) + "+" +
                    std::to_string(hint.bytes / mib));
  }
  return hints;
}

TEST(Hints, OwnRangesAreBandsOfWholeBlocks) {
  // Thirds of 20 MiB end at 6.67 and 13.33 MiB.
  EXPECT_EQ(hints_of(predicted("y=pl", 3)),
            (std::vector<std::string>{"pl y 0 0+6", "pl y 1 6+8", "pl y 2 14+6"}));
  EXPECT_EQ(hints_of(predicted("x=pl@0+ab@1-2", 3)),
            (std::vector<std::string>{"ab x 1 0+20", "ab x 2 0+20", "pl x 0 0+20"}));
}

TEST(Hints, ABufferThatAllReadIsCopiedUnderRmAndElseDivided) {
  Case gemm = predicted("B=pf", 2);
  gemm.problem = {.workload = "gemm", .set = {{"n", "2048"}}};
  EXPECT_EQ(hints_of(gemm), (std::vector<std::string>{"pf B 0 0+8", "pf B 1 8+8"}));
  gemm.memory.policy = "B=rm+pf";
  EXPECT_EQ(hints_of(gemm),
            (std::vector<std::string>{"rm B -1 0+16", "pf B 0 0+16", "pf B 1 0+16"}));
}

TEST(Room, IsRoundedUpToWholeBlocksAndGivesTheAchievedRatio) {
  const Record record = run_alone(predicted("um", 1, 0.5));  // 20 blocks / 1.5 is 13.3.
  EXPECT_EQ(record.gpu_records.at(0).room_bytes, 14 * 2 * mib);
  EXPECT_DOUBLE_EQ(record.achieved_ratio.value(), 20.0 / 14 - 1);
  EXPECT_FALSE(run_alone(predicted("um")).achieved_ratio);
}

TEST(Room, DeviceMemoryThatDoesNotFitIsOutOfMemory) {
  expect_ending(run_alone(predicted("dev", 1, 0)), Status::ok, "");
  expect_ending(run_alone(predicted("dev", 1, 0.1)), Status::out_of_memory,
                "40 MiB of device memory");
  expect_ending(run_alone(predicted("dev", 2, 1)), Status::ok, "");
}

TEST(Room, AFootprintBeyondTheHostIsOutOfMemory) {
  expect_ending(run_alone({.problem = {.workload = "gaussian", .size = {mib << 30}},
                           .hardware = {DeviceKind::cpu}}),
                Status::out_of_memory, "of memory in all");
}

TEST(Streaming, ASliceThatCannotFitNamesItsBuffer) {
  Case mvt = predicted("stream", 0, 100);
  mvt.problem = {.workload = "mvt", .set = {{"n", "8192"}}};
  expect_ending(run_alone(mvt), Status::out_of_memory, "of buffer A");
}

TEST(Scaling, WeakScalingGrowsTheFootprintAndKeepsEachGpusRoom) {
  Case request = predicted("um", 4, 0);
  request.problem.scaling = Scaling::weak;
  const Record record = run_alone(request);
  EXPECT_EQ(record.footprint_bytes, 160 * mib);
  EXPECT_EQ(record.gpu_records.at(3).touched_bytes, 40 * mib);
  EXPECT_EQ(record.gpu_records.at(3).room_bytes, 40 * mib);
}

TEST(Transports, OneThatCannotWorkIsNotReplaced) {
  Case request = predicted("um");
  request.hardware.device = DeviceKind::cpu;
  request.hardware.transport = TransportKind::nccl;
  expect_ending(run_alone(request), Status::unsupported, "nccl cannot work");
}

}  // namespace
}  // namespace pagefall
