#include "store/deposit.h"

#include "base/memory.h"
#include "record/sampler.h"
#include "store/journal.h"
#include "store/pack.h"
#include "store/pages.h"
#include "store/periods.h"
#include "store/rows.h"

typedef struct {
    sn_span fed;
    int64_t free_from_us; /* no key from here on is taken, and no seal is there */
    sn_change appended;
} member_state;

typedef struct {
    sn_deposit_terms terms;
    sn_stream stream;
    sn_cohort cohort;
    member_state *members;
    size_t capacity;
    sn_pile appended; /* plain rows that cannot collide, in order of arrival */
    sn_pile others;   /* it keeps the batches of both */
    uint64_t *fates;
} deposit;

/* The time from which records can be inserted as rows without looking. */
static int64_t first_free_us(const deposit *d, const sn_series *series)
{
    if (d->terms.pack || d->terms.stage || sn_stream_is_keyed(&d->stream))
        return SN_NEVER_US;
    const sn_seal seal = sn_seal_at(d->stream.db, series->id, series->bounds.end_us);
    return seal.id != 0 ? seal.span.end_us : series->bounds.end_us;
}

static uint32_t admit_device(deposit *d, sn_bytes device)
{
    const uint32_t known = d->cohort.count;
    const uint32_t member = sn_cohort_admit(&d->cohort, &d->stream, device);
    if (member < known)
        return member;
    d->members = sn_grow(d->members, &d->capacity, d->cohort.count, sizeof(member_state));
    d->members[member] = (member_state){
        .fed = SN_EMPTY_SPAN,
        .free_from_us = first_free_us(d, &d->cohort.series[member]),
        .appended.span = SN_EMPTY_SPAN,
    };
    return member;
}

static void sort_out(deposit *d, const sn_batch *batch)
{
    const sn_vector *devices = batch->columns[SN_COLUMN_DEVICE];
    uint32_t *members_after = sn_alloc(sn_dict_count(devices->dict), sizeof(uint32_t));
    for (uint32_t row = 0; row < batch->rows; row++) {
        uint32_t *after = &members_after[devices->codes[row]];
        if (*after == 0)
            *after = admit_device(d, sn_batch_device(batch, row)) + 1;
        const sn_ref ref = sn_ref_of(batch, row, *after - 1);
        member_state *member = &d->members[ref.member];
        member->fed = sn_span_hull(member->fed, sn_span_at(ref.time_us));
        if (ref.time_us < member->free_from_us) {
            sn_pile_push(&d->others, ref);
            continue;
        }
        sn_pile_push(&d->appended, ref);
        member->free_from_us = ref.time_us + 1;
        if (sn_span_is_empty(member->appended.span))
            member->appended.first_seq = ref.seq;
        member->appended.last_seq = ref.seq;
        member->appended.span = sn_span_hull(member->appended.span, sn_span_at(ref.time_us));
    }
    free(members_after);
}

static void count_fates(deposit *d, sn_refs refs, sn_fate unless_duplicate)
{
    for (size_t i = 0; i < refs.count; i++)
        d->fates[refs.items[i].duplicate ? SN_DUPLICATE : unless_duplicate]++;
}

static void merge_rows(deposit *d, sn_series *series, sn_refs refs)
{
    if (refs.count == 0)
        return;
    sn_rows_merge(&d->stream, refs);
    series->rows_from_us = sn_earlier(series->rows_from_us, refs.items[0].time_us);
}

/* Evenly spaced samples agree only if they count from the same record. */
static void warn_of_two_samples(const deposit *d, const sn_series *series, sn_refs refs)
{
    for (const sn_ref *ref = refs.items; ref < refs.items + refs.count; ref++) {
        if (!ref->duplicate && ref->weight > 1 && sn_span_holds(series->bounds, ref->time_us)) {
            sn_warn(sn_db_log(d->stream.db),
                    "%s: %s: --sample has stored records among older ones; where two samples"
                    " overlap both count, until the span is loaded whole or with --replace",
                    sn_db_path(d->stream.db), sn_schema_stream(d->stream.schema));
            return;
        }
    }
}

static void store_unsealed(deposit *d, sn_series *series, sn_refs refs, sn_span paged)
{
    sn_refs rest = refs;
    merge_rows(d, series, sn_refs_take_before(&rest, paged.start_us));
    sn_pages_merge((sn_shelf){&d->stream, series->id, SN_SHELF_STORED},
                   sn_refs_take_before(&rest, paged.end_us));
    merge_rows(d, series, rest);
    count_fates(d, refs, SN_PASSED);
    if (d->terms.equidistant && d->terms.load != 0)
        warn_of_two_samples(d, series, refs);
    sn_journal_records(&d->stream, series, refs, d->terms.live);
}

static void store_series(deposit *d, sn_series *series, sn_refs rest, sn_span paged)
{
    while (rest.count > 0) {
        const sn_seal seal = sn_seal_at(d->stream.db, series->id, rest.items[0].time_us);
        store_unsealed(d, series, sn_refs_take_before(&rest, seal.span.start_us), paged);
        const sn_refs late = sn_refs_take_before(&rest, seal.span.end_us);
        sn_pages_merge((sn_shelf){&d->stream, series->id, SN_SHELF_INCOMING}, late);
        count_fates(d, late, SN_LATE);
        if (late.count > 0 && d->terms.late_devices != NULL)
            sn_dict_add(d->terms.late_devices,
                        sn_dict_text(d->cohort.devices, late.items[0].member));
    }
}

/* A device's records of one time are either all rows or all in pages, so that a duplicate is
 * always found. Those within the reach of its pages go to pages, and rows there go first. */
static void store_others(deposit *d)
{
    const size_t size = d->cohort.count * sizeof(sn_span);
    sn_span *paged = sn_alloc(1, size), *unpacked = sn_alloc(1, size);
    for (sn_refs rest = d->others.refs; rest.count > 0;) {
        const sn_refs own = sn_refs_take_member(&rest);
        const uint32_t member = own.items[0].member;
        const sn_shelf shelf = {&d->stream, d->cohort.series[member].id, SN_SHELF_STORED};
        paged[member] =
            d->terms.pack ? sn_refs_span(own) : sn_pages_extent(shelf, sn_refs_span(own));
    }
    memcpy(unpacked, paged, size);
    while (sn_pack_rows(&d->stream, &d->cohort, unpacked))
        continue;
    for (sn_refs rest = d->others.refs; rest.count > 0;) {
        const sn_refs own = sn_refs_take_member(&rest);
        const uint32_t member = own.items[0].member;
        store_series(d, &d->cohort.series[member], own, paged[member]);
    }
    free(paged);
    free(unpacked);
}

static void claim(const deposit *d)
{
    sn_db *db = d->stream.db;
    const bool rerun = sn_load_has_forerunner(db, d->terms.load);
    for (uint32_t i = 0; i < d->cohort.count; i++) {
        sn_load_claim(db, d->terms.load, d->cohort.series[i].id, d->members[i].fed);
        if (rerun)
            sn_load_take_over(db, d->terms.load, d->cohort.series[i].id);
    }
}

static void store(deposit *d)
{
    sn_rows_insert(&d->stream, d->appended.refs);
    d->fates[SN_PASSED] += d->appended.refs.count;
    for (uint32_t i = 0; i < d->cohort.count; i++) {
        sn_series *series = &d->cohort.series[i];
        const sn_change appended = d->members[i].appended;
        sn_journal_change(&d->stream, series, appended, d->terms.live);
        series->rows_from_us = sn_earlier(series->rows_from_us, appended.span.start_us);
    }
    store_others(d);
    for (uint32_t i = 0; i < d->cohort.count; i++)
        sn_series_save(d->stream.db, &d->cohort.series[i]);
    if (d->terms.load != 0 && !d->stream.plain)
        claim(d);
}

static void stage(deposit *d)
{
    for (sn_refs rest = d->others.refs; rest.count > 0;) {
        const sn_refs own = sn_refs_take_member(&rest);
        const int64_t series = d->cohort.series[own.items[0].member].id;
        sn_pages_merge((sn_shelf){&d->stream, series, d->terms.load}, own);
        count_fates(d, own, SN_PASSED);
    }
}

static void deposit_admitted(deposit *d, const sn_batch *const *batches, size_t count)
{
    sn_db *db = d->stream.db;
    d->terms.pack &= !d->stream.plain;
    if (d->terms.equidistant && !d->stream.equidistant && sn_sampler_applies(d->stream.schema))
        sn_db_run(db,
                  SN_SQL(db, "UPDATE sn_streams SET equidistant = 1 WHERE id = ?", d->stream.id));
    size_t rows = 0;
    for (size_t i = 0; i < count; i++)
        rows += batches[i]->rows;
    sn_pile_reserve(d->terms.pack || d->terms.stage ? &d->others : &d->appended, rows);
    for (size_t i = 0; i < count; i++) {
        sn_batch *batch = sn_batch_conform(batches[i], d->stream.schema);
        sn_pile_keep(&d->others, batch);
        sort_out(d, batch);
        sn_batch_release(batch);
    }
    sn_pile_sort(&d->others, d->cohort.count);
    (d->terms.stage ? stage : store)(d);
}

void sn_deposit(sn_db *db, const sn_batch *const *batches, size_t count,
                const sn_deposit_terms *terms, uint64_t fates[static SN_FATES])
{
    deposit d = {.terms = *terms, .fates = fates};
    for (size_t i = 0; i < count; i++)
        if (i == 0 || !sn_schema_equal(batches[i]->schema, batches[i - 1]->schema))
            sn_stream_admit(&d.stream, db, batches[i]->schema);
    if (count > 0 && sn_db_ok(db))
        deposit_admitted(&d, batches, count);
    sn_pile_free(&d.appended);
    sn_pile_free(&d.others);
    free(d.members);
    sn_cohort_free(&d.cohort);
    sn_stream_free(&d.stream);
}
