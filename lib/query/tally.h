/* tally.h - a window's aggregates, side by side in cells. */
#ifndef SN_QUERY_TALLY_H
#define SN_QUERY_TALLY_H

#include "query/operators.h"

/* The states of the aggregates follow it. All zero bytes is an empty cell, and it may be moved. */
typedef struct {
    int64_t start_us, end_us;
    uint64_t records;
    uint64_t previewed; /* how many records it had when its result was last shown */
} sn_cell;

typedef struct {
    sn_aggregate_call call;
    sn_aggregate *aggregate;
    size_t formula; /* that of its first input */
    size_t offset;  /* of its state in a cell */
    sn_column column;
} sn_tally_item;

typedef struct {
    sn_tally_item *items;
    size_t count;
    size_t cell_size; /* 0 until it is bound */
    bool allocates;
} sn_tally;

/* Adds the inputs of every aggregate to `formulas`, and checks the other arguments. */
SN_MUST_USE sn_status sn_tally_add_inputs(const sn_grouping *grouping, sn_formulas *formulas,
                                          sn_error *err);
/* Makes a tally for the bound formulas, which are the keys and then those inputs. The columns'
 * units last until the formulas are bound again. Free it even on failure. */
SN_MUST_USE sn_status sn_tally_bind(sn_tally *tally, const sn_grouping *grouping,
                                    const sn_formulas *formulas, const sn_schema *input,
                                    sn_error *err);
/* Whether the cells of one serve the other. */
bool sn_tally_same(const sn_tally *a, const sn_tally *b);
void sn_tally_free(sn_tally *tally);

/* Rows on their way into cells. */
typedef struct {
    const sn_batch *rows;
    const sn_vector **values; /* of the formulas */
    const double *weights;
    uint32_t first;             /* of the rows that have not been added */
    char *cells[SN_BATCH_ROWS]; /* the cell of each row */
} sn_intake;

/* Adds the rows before `end` to their cells. The caller counts `records`. */
void sn_tally_update(const sn_tally *tally, sn_intake *intake, uint32_t end);
void sn_tally_merge(const sn_tally *tally, sn_cell *cell, const sn_cell *later);
/* Text lasts until the cell or `scratch` changes. */
sn_value sn_tally_result(const sn_tally *tally, size_t item, const sn_cell *cell,
                         sn_buffer *scratch, const sn_log *log);
/* Bytes held outside the cell. */
size_t sn_tally_memory(const sn_tally *tally, const sn_cell *cell);
void sn_tally_clear(const sn_tally *tally, sn_cell *cell);
void sn_tally_save(const sn_tally *tally, const sn_cell *cell, sn_buffer *out);
/* Into an empty cell. */
void sn_tally_load(const sn_tally *tally, sn_cell *cell, sn_cursor *in);

#endif
