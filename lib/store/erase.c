#include "store/erase.h"

#include "base/memory.h"
#include "store/journal.h"
#include "store/pages.h"
#include "store/rows.h"

/* Moves the end of `span` that lies within a seal to one of the seal's own. Sets *divided to the
 * seal if records on both sides would be affected. */
static sn_span clear_of_seal(sn_db *db, int64_t series, sn_span span, int64_t end_us,
                             sn_seal *divided)
{
    const sn_seal seal = sn_seal_at(db, series, end_us);
    if (!sn_span_overlaps(span, seal.span) || sn_span_covers(span, seal.span))
        return span;
    if (sn_span_covers(span, seal.extent))
        return sn_span_hull(span, seal.span);
    if (seal.gone.count == 0 && seal.level == SN_HOUR_LEVEL) { /* its records are all there */
        sn_seals_delete(db, series, seal.span);
        return span;
    }
    if (sn_span_overlaps(span, seal.extent))
        *divided = seal;
    if (seal.span.start_us <= span.start_us)
        span.start_us = seal.span.end_us;
    else
        span.end_us = seal.span.start_us;
    return span;
}

static sn_span clear_of_seals(sn_db *db, int64_t series, sn_span span, sn_seal *divided)
{
    span = clear_of_seal(db, series, span, span.start_us, divided);
    return clear_of_seal(db, series, span, span.end_us - 1, divided);
}

/* `span` divides no seal. `filled` is where records are about to be put. */
static int64_t erase_all_but_rows(const sn_stream *stream, sn_series *series, sn_span span,
                                  sn_span filled)
{
    if (sn_span_is_empty(span))
        return 0;
    int64_t erased = sn_seals_delete(stream->db, series->id, span).count;
    erased += sn_pages_erase((sn_shelf){stream, series->id, SN_SHELF_STORED}, span);
    sn_pages_erase((sn_shelf){stream, series->id, SN_SHELF_SAMPLE}, span);
    const sn_span changed = sn_span_common(span, sn_span_hull(series->bounds, filled));
    if (erased > 0 && changed.start_us < series->archived_us)
        sn_warn(sn_db_log(stream->db),
                "%s: %s: the old records from %s may be in an archive, which keeps them unless they"
                " are replaced or deleted there too",
                sn_db_path(stream->db), sn_schema_stream(stream->schema),
                sn_time_text(changed.start_us).text);
    sn_journal_change(stream, series, (sn_change){changed, 0, INT64_MAX}, false);
    sn_series_save(stream->db, series);
    return erased;
}

static int64_t erase_late(const sn_stream *stream, int64_t series, sn_span span)
{
    return sn_pages_erase((sn_shelf){stream, series, SN_SHELF_INCOMING}, span) +
           sn_pages_erase((sn_shelf){stream, series, SN_SHELF_HELD}, span);
}

int64_t sn_erase(const sn_stream *stream, sn_cohort *cohort, sn_span span)
{
    sn_span *spans = sn_alloc(cohort->count, sizeof *spans);
    int64_t erased = 0;
    for (uint32_t member = 0; member < cohort->count; member++) {
        const int64_t series = cohort->series[member].id;
        sn_seal divided = {0};
        spans[member] = clear_of_seals(stream->db, series, span, &divided);
        if (divided.id != 0)
            sn_db_fail(stream->db, SN_EDATA,
                       "%s, %s: the detail from %s to %s has expired, so delete all of it or none",
                       sn_schema_stream(stream->schema), sn_dict_text(cohort->devices, member).data,
                       sn_time_text(divided.span.start_us).text,
                       sn_time_text(divided.span.end_us).text);
        erased += erase_late(stream, series, span);
        erased += erase_all_but_rows(stream, &cohort->series[member], spans[member], SN_EMPTY_SPAN);
    }
    erased += sn_rows_erase(stream, cohort, spans);
    free(spans);
    return erased;
}

void sn_replace_seal(const sn_stream *stream, sn_series *series, const sn_seal *seal, int64_t shelf)
{
    const sn_shelf source = {stream, series->id, shelf};
    erase_all_but_rows(stream, series, seal->span, sn_pages_extent(source, seal->span));
    sn_pages_move(source, SN_SHELF_STORED, seal->span);
}

static void unpack(sn_shelf staged, sn_series *series, sn_span span)
{
    series->rows_from_us = sn_earlier(series->rows_from_us, span.start_us);
    sn_series_save(staged.stream->db, series);
    sn_pile pile = {0};
    while (sn_pages_read(staged, &span, &pile))
        sn_rows_insert(staged.stream, pile.refs);
    sn_pile_free(&pile);
}

static int64_t swap_in_member(const sn_stream *stream, sn_cohort *cohort, uint32_t member,
                              const sn_deposit_terms *terms)
{
    sn_series *series = &cohort->series[member];
    const sn_shelf staged = {stream, series->id, terms->load};
    const sn_span fed = sn_pages_extent(staged, SN_ALL_TIME);
    if (sn_span_is_empty(fed))
        return 0;
    sn_seal divided;
    const sn_span whole = clear_of_seals(stream->db, series->id, fed, &divided);
    erase_late(stream, series->id, sn_span_common(whole, fed));
    erase_all_but_rows(stream, series, whole, fed);

    int64_t late = 0;
    const sn_span ends[] = {{fed.start_us, whole.start_us}, {whole.end_us, fed.end_us}};
    for (size_t i = 0; i < SN_COUNT(ends); i++) {
        late += sn_span_is_empty(ends[i]) ? 0 : sn_pages_count(staged, ends[i]);
        sn_pages_move(staged, SN_SHELF_INCOMING, ends[i]);
    }
    if (late > 0 && terms->late_devices != NULL)
        sn_dict_add(terms->late_devices, sn_dict_text(cohort->devices, member));
    if (terms->pack && !stream->plain)
        sn_db_run(stream->db,
                  SN_SQL(stream->db, "UPDATE sn_pages SET shelf = ? WHERE shelf = ? AND series = ?",
                         SN_SHELF_STORED, terms->load, series->id));
    else
        unpack(staged, series, fed);
    return late;
}

int64_t sn_swap_in(sn_db *db, const char *name, const sn_deposit_terms *terms)
{
    sn_stream stream = {0};
    sn_cohort cohort = {0};
    int64_t late = 0;
    if (!sn_stream_load(&stream, db, name)) {
        sn_stream_free(&stream);
        return 0;
    }
    sn_cohort_load(&cohort, &stream, NULL);
    sn_span *spans = sn_alloc(cohort.count, sizeof *spans);
    for (uint32_t member = 0; member < cohort.count; member++)
        spans[member] = sn_pages_extent((sn_shelf){&stream, cohort.series[member].id, terms->load},
                                        SN_ALL_TIME);
    sn_rows_erase(&stream, &cohort, spans);
    free(spans);
    for (uint32_t member = 0; member < cohort.count; member++)
        late += swap_in_member(&stream, &cohort, member, terms);
    sn_cohort_free(&cohort);
    sn_stream_free(&stream);
    return late;
}
