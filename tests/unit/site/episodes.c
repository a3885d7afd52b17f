#include "../support/fault_store.h"
#include "../support/test.h"
#include "base/random.h"

/* SQLite's own pairing: a raise that follows no raise, up to the next clear. */
static const char oracle[] =
    "WITH f AS (SELECT *, lag(state) OVER (PARTITION BY device, rule ORDER BY time, _seq) AS before"
    " FROM faults) SELECT device, rule, time, (SELECT min(time) FROM faults c"
    " WHERE c.device = f.device AND c.rule = f.rule AND c.state = 'cleared'"
    " AND (c.time, c._seq) > (f.time, f._seq)) FROM f"
    " WHERE state = 'raised' AND before IS NOT 'raised' ORDER BY time DESC, device DESC, _seq DESC";

static void agree_with_sqlite(test_fault_store *store)
{
    size_t cursor = 0;
    for (sqlite3_stmt *row = sn_db_prepare(store->db, oracle); sn_db_next(store->db, row);) {
        const sn_episode *episode = sn_site_search(store->site, &SN_EVERY_EPISODE, &cursor);
        if (episode == NULL)
            FAIL("an episode is missing");
        assert_string_equal(episode->device, sn_sql_text(row, 0).data);
        assert_string_equal(episode->rule, sn_sql_text(row, 1).data);
        assert_int_equal(episode->raised_us, sqlite3_column_int64(row, 2));
        assert_int_equal(episode->cleared_us, sqlite3_column_type(row, 3) == SQLITE_NULL
                                                  ? SN_NEVER_US
                                                  : sqlite3_column_int64(row, 3));
    }
    assert_true(sn_db_ok(store->db));
    assert_null(sn_site_search(store->site, &SN_EVERY_EPISODE, &cursor));
}

static void faults_stored_in_any_order_pair_as_in_sqlite(void **state)
{
    sn_random random = {7};
    for (int64_t i = 0; i < 150; i++) {
        const uint64_t bits = sn_random_next(&random);
        test_fault(*state, i - (int64_t)sn_random_below(&random, 30), bits & 1U ? "a" : "b",
                   bits & 2U ? "leak" : "offline", bits & 4U ? "raised" : "cleared");
        if (bits & 8U) {
            test_refresh(*state, 1000);
            agree_with_sqlite(*state);
        }
    }
}

static void arrivals_pair_faults_across_a_clock_that_steps_back(void **state)
{
    test_fault_store *store = *state;
    test_fault(store, 9000, "a", "leak", "raised");
    test_fault(store, 9010, "a", "leak", "cleared");
    test_fault(store, 5, "a", "leak", "raised");
    test_fault(store, 100, "b", "offline", "raised");
    test_fault(store, 71, "b", "offline", "cleared");
    sn_db_script(store->db, "UPDATE faults SET _arrival = _seq");
    test_refresh(store, 1000);
    assert_true(sn_episode_is_open(test_episode(store, "a", "leak")));
    assert_false(sn_episode_is_open(test_episode(store, "b", "offline")));
}

static void a_raise_after_closing_by_hand_is_a_new_episode(void **state)
{
    test_fault_store *store = *state;
    sn_error err;
    test_fault(store, 10, "a", "leak", "raised");
    test_refresh(store, 20);
    ASSERT_OK(sn_duty_close(store->db, test_episode(store, "a", "leak"), "ann", "",
                            20 * SN_SECOND_US, &err),
              err);
    test_refresh(store, 20);
    assert_int_equal(test_episode(store, "a", "leak")->cleared_us, 20 * SN_SECOND_US);
    test_fault(store, 30, "a", "leak", "raised");
    test_refresh(store, 30);
    assert_int_equal(test_episode(store, "a", "leak")->raised_us, 30 * SN_SECOND_US);
    assert_int_equal(test_episode(store, "a", "leak")->acknowledged_us, SN_NEVER_US);
}

static void a_closed_fault_gives_way_though_the_device_clock_is_behind(void **state)
{
    test_fault_store *store = *state;
    sn_error err;
    test_fault(store, 10, "a", "leak", "raised");
    test_refresh(store, 1020);
    ASSERT_OK(sn_duty_close(store->db, test_episode(store, "a", "leak"), "ann", "",
                            1020 * SN_SECOND_US, &err),
              err);
    test_fault(store, 30, "a", "leak", "raised");
    sn_db_script(store->db, "UPDATE faults SET _arrival = time + 1000000000");
    test_refresh(store, 1030);
    assert_true(sn_episode_is_open(test_episode(store, "a", "leak")));
}

int main(void)
{
#define WITH_STORE(test) \
    cmocka_unit_test_setup_teardown(test, test_fault_store_setup, test_fault_store_teardown)
    const struct CMUnitTest tests[] = {
        WITH_STORE(faults_stored_in_any_order_pair_as_in_sqlite),
        WITH_STORE(arrivals_pair_faults_across_a_clock_that_steps_back),
        WITH_STORE(a_raise_after_closing_by_hand_is_a_new_episode),
        WITH_STORE(a_closed_fault_gives_way_though_the_device_clock_is_behind),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
