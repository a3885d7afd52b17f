/* number.h - exact conversion between numbers and decimal text, whatever the locale. */
#ifndef SN_BASE_NUMBER_H
#define SN_BASE_NUMBER_H

#include "base/bytes.h"

enum {
    SN_NUMBER_TEXT_MAX = 32, /* room that the printers need */
    SN_EXACT_POWERS = 23,
};

/* 10^0 to 10^22: those that a double holds exactly. */
extern const double sn_powers_of_ten[SN_EXACT_POWERS];

/* The whole of `text` as [+-]digits. False if it is anything else, or does not fit. */
bool sn_parse_int(sn_bytes text, int64_t *out);
/* The whole of `text` as a decimal with optional point and exponent, correctly rounded. False
 * for anything else: blanks, hex, "nan", "inf", overflow, or more than 400 characters. */
bool sn_parse_float(sn_bytes text, double *out);

/* The printers return the size of the text, and put no NUL after it. */
size_t sn_print_int(char out[static SN_NUMBER_TEXT_MAX], int64_t value);
/* The fewest digits that read back the same: "10", "0.1", "1e+21", "1e-07". Infinity is "1e999",
 * which reads back in SQLite and JSON. */
size_t sn_print_float(char out[static SN_NUMBER_TEXT_MAX], double value);

#endif
