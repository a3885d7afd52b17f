/* csv_body.h - turn the rows below one header into batches, a column at a time. */
#ifndef SN_TEXT_CSV_BODY_H
#define SN_TEXT_CSV_BODY_H

#include "text/csv_clock.h"
#include "text/csv_column.h"

/* Zero it to start. */
typedef struct {
    sn_csv_spelling *spelling;
    uint32_t cells; /* that a row has */
    sn_csv_clock clock;
    sn_csv_column *columns; /* the device's is the first, if there is one */
    uint32_t column_count;
    sn_schema *schema;
    bool schema_is_shared;

    uint32_t rows, capacity; /* of the open batch; the capacity is 0 if there is none */
    uint32_t usual_rows;     /* in the batch before */
    size_t bytes;            /* of input in the open batch */
    sn_vector *times;
    sn_batch *defaults; /* own columns that no cell gives, shared by batches of its size */
    sn_csv_stamp *stamps;
    uint32_t *misses;
} sn_csv_body;

/* Gives each label a column. `sample` holds the first row, if there is one. SN_EDATA if the
 * labels or the options will not do. `spelling` must outlive the body. */
SN_MUST_USE sn_status sn_csv_body_open(sn_csv_body *body, sn_csv_spelling *spelling,
                                       const sn_csv_labels *labels, sn_csv_rows sample,
                                       sn_error *err);
bool sn_csv_body_has_device(const sn_csv_body *body);
/* Takes rows up to the first that needs something or fills the batch, and counts them. */
SN_MUST_USE sn_status sn_csv_body_take(sn_csv_body *body, sn_csv_rows rows, int64_t arrival_us,
                                       uint32_t *taken, sn_error *err);
/* What the first of `rows` needs, apart from wider types. Unless it fits, `problem` says what is
 * bad, or quotes the text that is in doubt. */
sn_csv_need sn_csv_body_examine(sn_csv_body *body, sn_csv_rows rows, sn_error *problem);
/* Widens the columns until they hold the first of `rows`, which was examined and is at `line`. */
SN_MUST_USE sn_status sn_csv_body_widen(sn_csv_body *body, sn_csv_rows rows, uint64_t line,
                                        sn_error *err);
/* Settles what `need` asks for if the row shows the answer, and tells whether it did. */
bool sn_csv_body_learn(sn_csv_body *body, sn_csv_need need, sn_csv_rows rows, uint32_t row);
SN_MUST_USE sn_status sn_csv_body_flush(sn_csv_body *body, sn_error *err);
/* Leaves it zeroed. */
void sn_csv_body_free(sn_csv_body *body);

#endif
