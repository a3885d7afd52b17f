#include "store/archive.h"

#include "store/deposit.h"
#include "store/pages.h"

enum { COPY_BYTES = 8 << 20 };

/* Returns the time up to which the series is now in the archive's open transaction. */
static int64_t copy_some(sn_pass *pass, sn_db *archive, const sn_series *series, sn_span rest)
{
    const sn_shelf shelf = {&pass->stream, series->id, SN_SHELF_STORED};
    const int64_t end_us = rest.end_us;
    sn_pile page = {0}, copies = {0};
    size_t bytes = 0;
    while (bytes < COPY_BYTES && sn_pages_read(shelf, &rest, &page)) {
        for (sn_refs refs = page.refs; refs.count > 0;) {
            sn_batch *batch =
                sn_refs_gather(sn_refs_take(&refs, SN_BATCH_ROWS), pass->stream.schema);
            bytes += sn_batch_memory(batch);
            sn_pile_keep(&copies, batch);
            sn_batch_release(batch);
        }
    }
    const sn_deposit_terms terms = {.pack = true, .equidistant = pass->stream.equidistant};
    uint64_t fates[SN_FATES] = {0};
    sn_deposit(archive, copies.batches, copies.batch_count, &terms, fates);
    sn_pile_free(&page);
    sn_pile_free(&copies);
    return bytes < COPY_BYTES ? end_us : sn_earlier(rest.start_us, end_us);
}

void sn_archive_detail(sn_pass *pass, sn_db *archive, int64_t horizon_us)
{
    for (uint32_t member = 0; member < pass->cohort.count && sn_pass_breathe(pass);) {
        sn_series *series = &pass->cohort.series[member];
        /* Rows that came after the packing wait for the next run. */
        const sn_span rest = {series->archived_us, sn_earlier(horizon_us, series->rows_from_us)};
        if (sn_span_is_empty(rest)) {
            member++;
            continue;
        }
        sn_error err;
        sn_db_begin(archive);
        series->archived_us = copy_some(pass, archive, series, rest);
        sn_db_expect_in_place(archive);
        if (sn_db_commit(archive, &err) != SN_OK)
            sn_db_fail(pass->db, SN_EIO, "cannot archive: %s", err.text);
        sn_series_save(pass->db, series);
    }
}
