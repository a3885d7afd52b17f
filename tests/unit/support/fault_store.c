#include "fault_store.h"

#include "base/memory.h"
#include "store/journal.h"
#include "test.h"

int test_fault_store_setup(void **state)
{
    test_fault_store *store = *state = sn_alloc(1, sizeof *store);
    sn_error err;
    store->files = test_store_new();
    ASSERT_OK(sn_db_open(&store->db, store->files.path, SN_ACCESS_CREATE, &store->log, &err), err);
    sn_db_script(store->db, "PRAGMA synchronous = OFF");
    sn_load_beat(store->db, sn_load_start(store->db, "test"), true);
    store->site = sn_site_new(store->files.path, &store->log);
    return 0;
}

int test_fault_store_teardown(void **state)
{
    test_fault_store *store = *state;
    sn_site_free(store->site);
    sn_db_close(store->db);
    test_store_free(&store->files);
    free(store);
    return 0;
}

void test_register(test_fault_store *store, const char *device, const char *parent)
{
    sn_device added = sn_device_named(device);
    sn_error err;
    added.parent = parent;
    ASSERT_OK(sn_devices_add(store->db, &added, &err), err);
}

/* Begins a transaction that writes one record of the schema, which it releases. */
static void begin_record(sn_db *db, sn_schema *schema, int64_t time_s, const char *device)
{
    sn_stream stream = {0};
    sn_cohort cohort = {0};
    sn_db_begin(db);
    assert_true(sn_stream_admit(&stream, db, schema));
    sn_cohort_load(&cohort, &stream, NULL);
    const uint32_t member = sn_cohort_admit(&cohort, &stream, sn_bytes_of(device));
    sn_journal_change(&stream, &cohort.series[member],
                      (sn_change){.span = sn_span_at(time_s * SN_SECOND_US)}, true);
    sn_series_save(db, &cohort.series[member]);
    sn_cohort_free(&cohort);
    sn_stream_free(&stream);
    sn_schema_release(schema);
}

void test_fault(test_fault_store *store, int64_t time_s, const char *device, const char *kind,
                const char *state)
{
    static const sn_column columns[] = {{"rule", SN_TYPE_TEXT, "", SN_MARK_KEY},
                                        {"state", SN_TYPE_TEXT, "", SN_MARK_KEY},
                                        {"severity", SN_TYPE_TEXT, "", 0},
                                        {"since", SN_TYPE_TIME, "", 0}};
    const int64_t since_s = time_s - (strcmp(kind, "offline") == 0 ? 30 : 0);
    sn_error err;
    begin_record(store->db, sn_schema_of("faults", SN_STREAM_KEYED, columns, SN_COUNT(columns)),
                 time_s, device);
    sn_db_run(store->db,
              SN_SQL_VALUES(store->db, "INSERT INTO faults VALUES (?, ?, ?, NULL, 1, ?, ?, ?, ?)",
                            sn_int(time_s * SN_SECOND_US), sn_sql_string(device),
                            sn_int(store->seq++), sn_sql_string(kind), sn_sql_string(state),
                            sn_sql_string(strcmp(kind, "leak") == 0 ? "system" : "general"),
                            sn_int(since_s * SN_SECOND_US)));
    ASSERT_OK(sn_db_commit(store->db, &err), err);
}

void test_hear(test_fault_store *store, int64_t time_s, const char *device)
{
    sn_error err;
    begin_record(store->db, sn_schema_new("box", 0), time_s, device);
    ASSERT_OK(sn_db_commit(store->db, &err), err);
}

void test_refresh(test_fault_store *store, int64_t wall_s)
{
    sn_error err;
    ASSERT_OK(sn_site_refresh(store->site, wall_s * SN_SECOND_US, &err), err);
}

const sn_episode *test_episode(test_fault_store *store, const char *device, const char *kind)
{
    const sn_episode_filter filter = {.span = SN_ALL_TIME, .device = device, .kind = kind};
    size_t cursor = 0;
    const sn_episode *episode = sn_site_search(store->site, &filter, &cursor);
    if (episode == NULL)
        FAIL("%s has no %s", device, kind);
    return episode;
}
