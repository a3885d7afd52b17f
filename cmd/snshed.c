/* snshed - keep a weighted sample of a record stream. */
#include "record/sampler.h"
#include "shed/shedder.h"
#include "tool/tool.h"

int main(int argc, char **argv)
{
    sn_shed_settings settings = {.keep = 1, .seed = SN_DEFAULT_SEED};
    const sn_option options[] = {
        {"keep", 0, "F", "keep this fraction of the records (1)", sn_set_fraction, &settings.keep},
        {"seed", 0, "N", "choose another sample (0)", sn_set_unsigned, &settings.seed},
    };
    const sn_usage usage = {
        .name = "snshed",
        .synopsis = "[--keep F] [--seed N] [INPUT...]",
        .summary = "Drop records at random, and weight the rest so that results stay unbiased.",
        .example =
            "snshed --keep 0.1 day.sn | snquery -e 'SELECT avg(input_v) FROM secondary_jbox'",
        .options = options,
        .option_count = SN_COUNT(options),
        .writes_records = true,
    };
    sn_tool *tool = sn_tool_start(&usage, argc, argv);
    sn_shedder *shedder = sn_shedder_new(&settings, sn_tool_run(tool));
    sn_error err;
    const sn_status st =
        sn_tool_filter(tool, sn_tool_operands(tool), sn_shedder_job(shedder), &err);

    sn_shedder_free(shedder);
    return sn_tool_finish(tool, st, &err);
}
