/* csv_column.h - fill the vector of one column from its cells. */
#ifndef SN_TEXT_CSV_COLUMN_H
#define SN_TEXT_CSV_COLUMN_H

#include "text/csv_spelling.h"
#include "text/csv_text_cache.h"

typedef struct {
    uint32_t cell;   /* in the row */
    uint32_t column; /* in the schema */
    sn_type type;
    bool is_known; /* it has had a value, or its type was given */
    bool is_fixed; /* its type was given: what does not fit is bad */
    bool has_long; /* it has had an int that no float holds */
    sn_vector *vector;
    sn_csv_text_cache *cache;
} sn_csv_column;

/* Reads one raw cell. With SN_CELL_NEEDS_TYPE, *value has the type that is needed. */
sn_csv_need sn_csv_column_read(const sn_csv_column *column, sn_csv_spelling *spelling, sn_bytes raw,
                               sn_value *value);
/* Replaces the vector by a new one of the column's type, in which the first `rows` are null. */
void sn_csv_column_start(sn_csv_column *column, uint32_t capacity, uint32_t rows);
/* Sets the vector from row `at` on, up to the first cell that does not fit, and returns how many
 * did. `misses` is scratch, with room for an entry a row. */
uint32_t sn_csv_column_fill(sn_csv_column *column, sn_csv_spelling *spelling, sn_csv_rows rows,
                            uint32_t at, uint32_t *misses);
void sn_csv_column_free(sn_csv_column *column);

#endif
