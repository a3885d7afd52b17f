/* Limits that arrive after the records that they apply to, in an overload on a simulated clock. */
#include "record/builder.h"
#include "support/shed_rig.h"
#include "support/test.h"

#include <unistd.h>

#define TARGET_US (500 * SN_MILLISECOND_US)
#define STEP_US (10 * SN_MILLISECOND_US)
#define CHANGE_US (8 * SN_SECOND_US)
#define END_US (12 * SN_SECOND_US)

enum { CAPACITY = 1000, READING = 50, CALM = 2, FLOOD = 40 }; /* the last two: records a step */

/* A steady reading floods in from 3 s to END_US. At CHANGE_US its limit falls below it. */
typedef struct {
    int64_t delay_us; /* of all limits */
    bool repeated;    /* every two seconds; otherwise they are sent only when they change */
    bool kept;        /* the limit does not fall, and is only sent again at CHANGE_US */
    bool resent;      /* the first are sent again at 2 s, with their own time */
} scene;

static sn_builder *open_stream(shed_rig *rig, const char *name)
{
    const sn_column column = {"v", SN_TYPE_INT, "", 0};
    const sn_schema *schema = sn_schema_of(name, SN_STREAM_CLOCKED | SN_STREAM_LIVE, &column, 1);
    sn_builder *builder = sn_builder_new(schema, rig_sink(rig));

    sn_schema_release(schema);
    return builder;
}

static void send(const shed_rig *rig, sn_builder *builder, int64_t time_us, int64_t count,
                 int64_t v)
{
    const sn_value value = sn_int(v);
    sn_error err;

    for (int64_t n = 0; n < count; n++) {
        sn_builder_set(builder, SN_COLUMN_ARRIVAL, sn_time(rig->now_us));
        ASSERT_OK(sn_builder_add(builder, time_us + n, sn_bytes_of("SJ1"), &value, 1, &err), err);
    }
    ASSERT_OK(sn_builder_flush(builder, &err), err);
}

static void play(shed_rig *rig, scene s)
{
    char *path = rig_file("CREATE RULE over ON box ASOF JOIN limits l WHEN v > l.v;");
    const char *const paths[] = {path};

    rig_start(
        rig, (sn_shed_settings){.keep = 1, .target_us = TARGET_US, .rules = paths, .rule_count = 1},
        CAPACITY);

    sn_builder *box = open_stream(rig, "box"), *limits = open_stream(rig, "limits");
    send(rig, limits, -SN_SECOND_US, 1, READING + 1);
    for (int64_t now_us = 0; now_us < END_US + 6 * SN_SECOND_US; now_us += STEP_US) {
        const int64_t set_us = now_us - s.delay_us;

        send(rig, box, now_us, now_us >= 3 * SN_SECOND_US && now_us < END_US ? FLOOD : CALM,
             READING);
        if (set_us == CHANGE_US || (s.repeated && set_us % (2 * SN_SECOND_US) == 0))
            send(rig, limits, set_us, 1, set_us < CHANGE_US || s.kept ? READING + 1 : READING - 1);
        if (s.resent && now_us == 2 * SN_SECOND_US)
            send(rig, limits, -SN_SECOND_US, 1, READING + 1);
        rig_wait(rig, STEP_US);
    }
    sn_builder_free(box);
    sn_builder_free(limits);
    rig_finish(rig);
    unlink(path);
    free(path);
}

typedef struct {
    int64_t kept, weighted; /* readings; and those of them that stand for dropped ones too */
    int64_t worst_lag_us;
} figures;

static figures measure(const shed_rig *rig, int64_t from_us, int64_t to_us)
{
    figures f = {0};

    for (const rig_record *r = rig->records; r < rig->records + rig->count; r++) {
        if (r->first_value != READING || r->time_us < from_us || r->time_us >= to_us)
            continue;
        f.kept++;
        f.weighted += r->weight > 1;
        f.worst_lag_us = sn_later(f.worst_lag_us, r->done_us - r->arrival_us);
    }
    return f;
}

static bool has_said(shed_rig *rig, const char *text)
{
    return strstr(sn_buffer_string(&rig->said), text) != NULL;
}

static void check_waits(int64_t delay_us, int64_t lag_us, const char *announced)
{
    shed_rig rig;

    play(&rig, (scene){delay_us, .repeated = true});

    const figures first = measure(&rig, CHANGE_US, CHANGE_US + 1);
    assert_int_equal(first.kept, 1);
    assert_int_equal(first.weighted, 0);
    assert_false(has_said(&rig, "new limits"));
    assert_true(has_said(&rig, announced));
    for (int64_t from_us = 5 * SN_SECOND_US; from_us < 10 * SN_SECOND_US; from_us += SN_SECOND_US) {
        const figures f = measure(&rig, from_us, from_us + SN_SECOND_US);
        assert_in_range(f.kept, CAPACITY * 85 / 100, CAPACITY * 115 / 100);
        assert_in_range(f.worst_lag_us, 0, lag_us);
    }
    assert_in_range(measure(&rig, 10 * SN_SECOND_US, 2 * END_US).worst_lag_us, 1, lag_us);

    const figures after = measure(&rig, END_US + 4 * SN_SECOND_US, END_US + 5 * SN_SECOND_US);
    assert_int_equal(after.kept, CALM * SN_SECOND_US / STEP_US);
    assert_in_range(after.worst_lag_us, 0, TARGET_US / 8);
    rig_free(&rig);
}

TEST(prompt_limits_leave_the_target_as_it_is)
{
    check_waits(0, TARGET_US, "within 0.5 s");
    check_waits(90 * SN_MILLISECOND_US, TARGET_US, "within 0.5 s");
}

TEST(repeated_limits_show_how_long_to_wait_for_a_change)
{
    check_waits(300 * SN_MILLISECOND_US, 912500, "within 0.9125 s");
    check_waits(950 * SN_MILLISECOND_US, 1562500, "within 1.5625 s");
}

TEST(a_change_that_is_later_than_any_before_is_reported)
{
    shed_rig rig;

    play(&rig, (scene){.delay_us = 300 * SN_MILLISECOND_US});
    assert_true(has_said(&rig, "new limits of device 'SJ1' at 1970-01-01T00:00:08Z came after"));
    rig_free(&rig);
}

TEST(a_wait_that_grows_in_an_overload_is_announced_and_its_lag_is_held)
{
    shed_rig rig;

    play(&rig, (scene){.delay_us = 950 * SN_MILLISECOND_US, .kept = true});
    assert_true(has_said(&rig, "within 0.5 s"));
    assert_in_range(measure(&rig, CHANGE_US, END_US).worst_lag_us, 2 * TARGET_US, 1562500);
    assert_true(has_said(&rig, "within 1.5625 s"));
    rig_free(&rig);
}

TEST(a_copy_of_earlier_limits_is_not_late)
{
    shed_rig rig;

    play(&rig, (scene){.resent = true});
    assert_in_range(measure(&rig, 5 * SN_SECOND_US, CHANGE_US).worst_lag_us, 1, TARGET_US);
    rig_free(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(prompt_limits_leave_the_target_as_it_is),
        cmocka_unit_test(repeated_limits_show_how_long_to_wait_for_a_change),
        cmocka_unit_test(a_change_that_is_later_than_any_before_is_reported),
        cmocka_unit_test(a_wait_that_grows_in_an_overload_is_announced_and_its_lag_is_held),
        cmocka_unit_test(a_copy_of_earlier_limits_is_not_late),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
