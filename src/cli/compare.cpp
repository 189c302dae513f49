#include "cli/job_command.hpp"
#include "cli/python.hpp"

namespace pagefall::cli {
namespace {

int compare_results(const Arguments& arguments) {
  tell_of_changed_inputs(arguments.words);
  hand_over_to_python("compare", arguments);
}

const Register compare_command({
    .name = "compare",
    .summary = "Compare two files or settings; exit with 1 if a case got slower or broke",
    .examples = {"pagefall compare old-driver.h5 new-driver.h5",
                 "pagefall compare predicted.h5 measured.h5 --threshold 20%",
                 "pagefall compare gemm.h5 --a policy=um --b policy=B=ab+pf"},
    .positionals = {{.name = "A", .help = "The results to compare against"},
                    {.name = "B", .help = "The results to judge (A)", .required = false}},
    .flags = {{.name = "threshold",
               .value_name = "SHARE",
               .help = "The least change in time that counts (5%)"},
              {.name = "a",
               .value_name = "SETTINGS",
               .help = "Only these cases of A, such as policy=um or 'variant=tuned gpus=2'"},
              {.name = "b",
               .value_name = "SETTINGS",
               .help = "The cases of B to set against them, such as policy=pf"}},
    .format = true,
    .run = compare_results,
});

}  // namespace
}  // namespace pagefall::cli
