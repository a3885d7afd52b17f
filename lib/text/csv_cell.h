/* csv_cell.h - what one cell says, in the spellings that people and spreadsheets use. */
#ifndef SN_TEXT_CSV_CELL_H
#define SN_TEXT_CSV_CELL_H

#include "record/value.h"
#include "text/csv_split.h"

typedef struct {
    sn_bytes text;
    bool is_quoted;
} sn_csv_cell;

/* Without blanks at either end, no-break ones included, and without the byte order mark that
 * files joined by cat have within them. */
sn_bytes sn_csv_trim(sn_bytes text);
/* A raw cell without its quotes and the blanks outside them. The text may be in `scratch`. */
sn_csv_cell sn_csv_unquote(sn_bytes raw, sn_buffer *scratch);
/* The same, also without the blanks inside the quotes. */
sn_bytes sn_csv_word(sn_csv_rows rows, uint32_t row, uint32_t cell, sn_buffer *scratch);
/* Whether every cell of the row from `cell` on is blank. */
bool sn_csv_is_blank_from(sn_csv_rows rows, uint32_t row, uint32_t cell, sn_buffer *scratch);

/* Whether, past any apostrophes, it starts as what a spreadsheet would run. */
bool sn_csv_starts_formula(sn_bytes text);
/* Without the apostrophe that CSV output puts before such text. */
sn_bytes sn_csv_unguard(sn_bytes text);
/* Whether it is empty, or a word such as NaN or N/A. */
bool sn_csv_is_missing(sn_bytes word);
/* Whether `word` is among the comma-separated `list`, ignoring letter case. */
bool sn_csv_is_listed(sn_bytes word, const char *list);

/* Reads a number whose decimal mark is `mark`; the other of point and comma may group thousands.
 * A whole number is an int if it fits. Its plain spelling is left in `plain`. */
bool sn_csv_number(sn_bytes word, char mark, sn_value *value, sn_buffer *plain);
/* Whether it is a number with either mark. */
bool sn_csv_is_number(sn_bytes word);
/* The decimal mark that a number shows its file to use, or 0 if it could be either. */
char sn_csv_mark_shown(sn_bytes word);

/* A quick unquoting, for a cell that will be taken only if it proves to hold no other quote. */
static inline sn_bytes sn_csv_inside_quotes(sn_bytes raw)
{
    if (raw.size >= 2 && raw.data[0] == '"' && raw.data[raw.size - 1] == '"')
        return (sn_bytes){raw.data + 1, raw.size - 2};
    return raw;
}

#endif
