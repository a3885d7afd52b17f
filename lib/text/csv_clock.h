/* csv_clock.h - each record's time, from the cells that give it or else from its place. */
#ifndef SN_TEXT_CSV_CLOCK_H
#define SN_TEXT_CSV_CLOCK_H

#include "text/csv_labels.h"
#include "text/csv_spelling.h"

/* A time as the row gives it. */
typedef struct {
    sn_date_kind kind;
    int64_t time_us;
} sn_csv_stamp;

typedef struct {
    /* One cell, or a date and a time of day, or year, month, day and so on; or none. */
    uint32_t cells[SN_CSV_TIME_CELLS_MAX];
    uint32_t cell_count;
    sn_csv_count count;
    bool has_offset; /* the header names the zone */
    int64_t offset_us;
    bool wants_dates; /* its name or first value is a date's, so 20260131 is no count of seconds */

    char latest_text[SN_TIME_TEXT_MAX]; /* the latest cell, if it was ISO 8601 */
    size_t latest_size;
    int32_t latest_seconds;
    sn_csv_stamp latest;
    bool has_undated; /* a record has had no date */
    int64_t undated_us;
} sn_csv_clock;

/* Chooses the cells by the labels and by the first row of `sample`, if it has one. SN_EDATA if the
 * options name an absent column, or numbers there could be read in two ways. */
SN_MUST_USE sn_status sn_csv_clock_choose(sn_csv_clock *clock, sn_csv_spelling *spelling,
                                          const sn_csv_labels *labels, sn_csv_rows sample,
                                          sn_error *err);
bool sn_csv_clock_uses(const sn_csv_clock *clock, uint32_t cell);
/* The row's cells as one text, valid until `spelling` is next used. */
sn_bytes sn_csv_clock_text(const sn_csv_clock *clock, sn_csv_spelling *spelling, sn_csv_rows rows,
                           uint32_t row);
sn_csv_need sn_csv_clock_read(const sn_csv_clock *clock, sn_csv_spelling *spelling,
                              sn_csv_rows rows, uint32_t row, sn_csv_stamp *stamp);
/* Reads stamps up to the first row that does not fit, and returns how many did. */
uint32_t sn_csv_clock_fill(sn_csv_clock *clock, sn_csv_spelling *spelling, sn_csv_rows rows,
                           sn_csv_stamp *stamps);
/* The instant of a record that is now certain to be taken. Call it for each, in order. */
int64_t sn_csv_clock_settle(sn_csv_clock *clock, const sn_csv_setup *setup, sn_csv_stamp stamp,
                            sn_bytes device, int64_t arrival_us);

#endif
