#include "text/csv_spelling.h"

/* Only files with semicolons commonly write 1.234 for a whole number. */
static bool doubts_points(const sn_csv_spelling *spelling)
{
    return spelling->decimal == SN_MARK_IS_UNKNOWN && spelling->separator == ';';
}

char sn_csv_sure_mark(const sn_csv_spelling *spelling)
{
    if (doubts_points(spelling))
        return spelling->separator;
    return spelling->decimal == SN_MARK_IS_COMMA ? ',' : '.';
}

sn_csv_need sn_csv_spelling_number(sn_csv_spelling *spelling, sn_bytes word, sn_value *value)
{
    const bool has_comma = memchr(word.data, ',', word.size) != NULL;
    const bool has_point = memchr(word.data, '.', word.size) != NULL;
    const char mark = spelling->decimal == SN_MARK_IS_COMMA ? ',' : '.';

    if (((has_comma && spelling->decimal == SN_MARK_IS_UNKNOWN) ||
         (has_point && doubts_points(spelling))) &&
        sn_csv_is_number(word))
        return SN_CELL_NEEDS_MARK;
    if (has_comma && !has_point && spelling->decimal == SN_MARK_IS_UNCLEAR)
        return SN_CELL_IS_BAD;
    if (sn_csv_number(word, mark, value, &spelling->plain))
        return SN_CELL_FITS;
    /* Between commas, "1,5" is as likely a list; and 1.234.567 may be a version. */
    if (has_comma != has_point && (has_point ? mark == ',' : spelling->separator != ',') &&
        sn_csv_number(word, mark == '.' ? ',' : '.', value, &spelling->plain))
        return SN_CELL_FITS;
    return SN_CELL_IS_BAD;
}

void sn_csv_settle_mark(sn_csv_spelling *spelling, char shown)
{
    if (shown == '.')
        spelling->decimal = SN_MARK_IS_POINT;
    else if (shown == ',' && spelling->separator != ',')
        spelling->decimal = SN_MARK_IS_COMMA;
    else
        spelling->decimal = SN_MARK_IS_UNCLEAR;
}

bool sn_csv_is_missing_code(const sn_csv_spelling *spelling, sn_bytes word)
{
    const char *codes = spelling->setup->options->missing;
    return codes != NULL && sn_csv_is_listed(word, codes);
}

void sn_csv_spelling_free(sn_csv_spelling *spelling)
{
    sn_buffer_free(&spelling->unquoted);
    sn_buffer_free(&spelling->plain);
    sn_buffer_free(&spelling->joined);
}
