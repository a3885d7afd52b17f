/* csv_spelling.h - how one file writes its values, as far as is known yet. */
#ifndef SN_TEXT_CSV_SPELLING_H
#define SN_TEXT_CSV_SPELLING_H

#include "text/csv_cell.h"
#include "text/csv_reader.h"

typedef enum {
    SN_MARK_IS_UNKNOWN,
    SN_MARK_IS_POINT,
    SN_MARK_IS_COMMA,
    SN_MARK_IS_UNCLEAR, /* nothing settled it, so numbers with only a comma stay text */
} sn_csv_decimal;

/* What must happen before a cell can be taken. */
typedef enum {
    SN_CELL_FITS,
    SN_CELL_NEEDS_TYPE,  /* its column must take on another type */
    SN_CELL_NEEDS_MARK,  /* the decimal mark must be settled */
    SN_CELL_NEEDS_ORDER, /* the order of day and month must be settled */
    SN_CELL_IS_BAD,
} sn_csv_need;

typedef struct {
    const sn_csv_setup *setup;
    char separator;
    bool quotes_all; /* so "" is no more than an empty cell */
    sn_csv_decimal decimal;
    sn_date_order date_order;
    sn_buffer unquoted, plain, joined; /* scratch */
} sn_csv_spelling;

/* The mark of the short numbers that can be read without further thought. If there is none, it
 * is the separator, which no unquoted cell holds. */
char sn_csv_sure_mark(const sn_csv_spelling *spelling);
/* SN_CELL_FITS for a number, SN_CELL_NEEDS_MARK, or SN_CELL_IS_BAD. Sets `plain`. */
sn_csv_need sn_csv_spelling_number(sn_csv_spelling *spelling, sn_bytes word, sn_value *value);
/* Settles the mark, given the one that a number showed, or 0 if none did. */
void sn_csv_settle_mark(sn_csv_spelling *spelling, char shown);
/* Whether the options list it as a code for no value. */
bool sn_csv_is_missing_code(const sn_csv_spelling *spelling, sn_bytes word);
void sn_csv_spelling_free(sn_csv_spelling *spelling);

#endif
