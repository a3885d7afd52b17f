#include "store/supersede.h"

#include "base/memory.h"
#include "store/journal.h"
#include "store/pages.h"
#include "store/periods.h"
#include "store/rows.h"

sn_supersession sn_supersession_new(void)
{
    const sn_supersession coverage = {sn_dict_new(), SN_EMPTY_SPAN, SN_NEVER_US};
    sn_dict_add(coverage.devices, sn_bytes_of("*"));
    return coverage;
}

/* Empty if the record was not clocked. */
static sn_span arrival_of(const sn_batch *batch, uint32_t row)
{
    const sn_value arrival = sn_vector_get(batch->columns[SN_COLUMN_ARRIVAL], row);
    return arrival.is_null ? SN_EMPTY_SPAN : sn_span_at(arrival.integer);
}

void sn_supersession_extend(sn_supersession *coverage, const sn_message *message)
{
    const sn_batch *batch = message->batch;
    if (batch == NULL || sn_schema_is_system(batch->schema))
        return;
    sn_span arrivals = SN_EMPTY_SPAN;
    for (uint32_t row = 0; row < batch->rows; row++) {
        sn_dict_add(coverage->devices, sn_batch_device(batch, row));
        arrivals = sn_span_hull(arrivals, arrival_of(batch, row));
    }
    coverage->arrivals = sn_span_hull(coverage->arrivals, arrivals);
    if (!sn_is_supersedable(batch->schema))
        coverage->opened_us = sn_earlier(coverage->opened_us, arrivals.start_us);
}

bool sn_is_supersedable(const sn_schema *schema)
{
    return (sn_schema_flags(schema) & (SN_STREAM_KEYED | SN_STREAM_RESULT)) != 0 &&
           !sn_schema_is_system(schema);
}

/* Widens each member's span in `erased` to the times of the rows that it loses. */
static void erase_rows(const sn_stream *stream, const sn_cohort *cohort, sn_span arrivals,
                       sn_span *erased)
{
    sqlite3_stmt *row = sn_rows_statement(stream, "SELECT time, device, _seq FROM",
                                          "WHERE _arrival >= ? AND _arrival < ?");
    sn_sql_bind(row, 1, sn_int(arrivals.start_us), false);
    sn_sql_bind(row, 2, sn_int(arrivals.end_us), false);
    while (sn_db_next(stream->db, row)) {
        const int64_t time_us = sqlite3_column_int64(row, 0);
        const uint32_t member = sn_dict_find(cohort->devices, sn_sql_text(row, 1));
        if (member == SN_DICT_ABSENT)
            continue;
        erased[member] = sn_span_hull(erased[member], sn_span_at(time_us));
        sqlite3_stmt *erase =
            sn_rows_statement(stream, "DELETE FROM", "WHERE time = ? AND device = ? AND _seq = ?");
        sn_sql_bind(erase, 1, sn_int(time_us), false);
        sn_sql_bind(erase, 2, sn_text(sn_sql_text(row, 1)), true);
        sn_sql_bind(erase, 3, sn_int(sqlite3_column_int64(row, 2)), false);
        sn_db_run(stream->db, erase);
    }
}

static bool is_sealed(sn_shelf shelf, int64_t time_us)
{
    return sn_span_holds(sn_seal_at(shelf.stream->db, shelf.series, time_us).span, time_us);
}

/* Looks only at the pages in `times`, and returns the times of the records that it erased. */
static sn_span erase_paged(sn_shelf stored, sn_span times, sn_span arrivals)
{
    sn_span erased = SN_EMPTY_SPAN;
    sn_pile pile = {0};
    while (sn_pages_read(stored, &times, &pile)) {
        const sn_span read = sn_refs_span(pile.refs);
        sn_refs kept = {pile.refs.items, 0};
        for (const sn_ref *ref = kept.items; ref < kept.items + pile.refs.count; ref++) {
            if (sn_span_overlaps(arrivals, arrival_of(ref->batch, ref->row)) &&
                !is_sealed(stored, ref->time_us))
                erased = sn_span_hull(erased, sn_span_at(ref->time_us));
            else
                kept.items[kept.count++] = *ref;
        }
        if (kept.count < pile.refs.count) {
            sn_pages_erase(stored, read);
            sn_pages_merge(stored, kept);
        }
    }
    sn_pile_free(&pile);
    return erased;
}

static void erase_covered(const sn_stream *stream, sn_cohort *cohort, sn_span arrivals,
                          int64_t load)
{
    sn_span *erased = sn_alloc(cohort->count, sizeof *erased);
    for (uint32_t member = 0; member < cohort->count; member++) {
        const int64_t series = cohort->series[member].id;
        const sn_span staged = sn_pages_extent((sn_shelf){stream, series, load}, SN_ALL_TIME);
        erased[member] = erase_paged((sn_shelf){stream, series, SN_SHELF_STORED},
                                     sn_span_hull(staged, arrivals), arrivals);
    }
    erase_rows(stream, cohort, arrivals, erased);
    for (uint32_t member = 0; member < cohort->count; member++) {
        sn_series *series = &cohort->series[member];
        sn_journal_change(stream, series, (sn_change){erased[member], 0, INT64_MAX}, false);
        sn_series_save(stream->db, series);
    }
    free(erased);
}

static void deposit_staged(sn_shelf staged, sn_deposit_terms terms, uint64_t fates[static SN_FATES])
{
    sn_pile pile = {0};
    terms.stage = false;
    for (sn_span times = SN_ALL_TIME; sn_pages_read(staged, &times, &pile);) {
        fates[SN_PASSED] -= pile.refs.count;
        for (sn_refs rest = pile.refs; rest.count > 0;) {
            const sn_batch *batch =
                sn_refs_gather(sn_refs_take(&rest, SN_BATCH_ROWS), staged.stream->schema);
            sn_deposit(staged.stream->db, &batch, 1, &terms, fates);
            sn_batch_release(batch);
        }
    }
    sn_pile_free(&pile);
}

void sn_supersede(sn_db *db, const char *name, const sn_supersession *coverage,
                  const sn_deposit_terms *terms, uint64_t fates[static SN_FATES])
{
    sn_stream stream = {0};
    sn_cohort cohort = {0};
    sn_span arrivals = coverage->arrivals;
    if (strcmp(name, SN_FAULTS_STREAM) == 0 && coverage->opened_us != SN_NEVER_US)
        arrivals.start_us = coverage->opened_us;
    if (sn_stream_load(&stream, db, name)) {
        sn_cohort_load(&cohort, &stream, coverage->devices);
        erase_covered(&stream, &cohort, arrivals, terms->load);
    }
    for (uint32_t member = 0; member < cohort.count; member++)
        deposit_staged((sn_shelf){&stream, cohort.series[member].id, terms->load}, *terms, fates);
    sn_cohort_free(&cohort);
    sn_stream_free(&stream);
}
