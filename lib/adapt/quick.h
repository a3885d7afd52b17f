/* quick.h - read an ordinary number without the general steps of convert.h.
 *
 * Most fields are a number with at most a scale and missing codes, and most of their values are
 * ordinary. For anything else this declines, and convert.h has the last word. */
#ifndef SN_ADAPT_QUICK_H
#define SN_ADAPT_QUICK_H

#include "adapt/convert.h"
#include "base/number.h"

/* Whether sn_quick_read may be tried on the field, which is otherwise compiled. */
static inline bool sn_quick_suits(const sn_field *field)
{
    const sn_coding coding = field->raw.coding;
    const sn_type natural = field->scaled ? SN_TYPE_FLOAT : sn_coding_type(coding);

    return field->formula == NULL && field->raw.place.pattern == NULL && field->equals == NULL &&
           field->missing_variable == SN_NO_VARIABLE && field->kept == SN_NO_VARIABLE &&
           !field->enumerated && field->type == natural && coding != SN_CODING_IEEE &&
           (natural == SN_TYPE_INT || natural == SN_TYPE_FLOAT);
}

/* The members are set one by one: building a whole value and copying it stalls the processor. */
static inline bool sn_quick_read(const sn_field *field, sn_bytes bytes, sn_value *value)
{
    const sn_raw *raw = &field->raw;
    int64_t integer = 0;
    double number;

    if (raw->coding == SN_CODING_FLOAT) {
        if (!sn_parse_float(bytes, &number))
            return false;
    } else {
        if (raw->coding <= SN_CODING_SIGNED && raw->bit_count == 0 && bytes.size < 8) {
            const uint64_t word = sn_read_word(raw, bytes);
            integer = raw->coding == SN_CODING_SIGNED ? sn_sign_extend(word, 8 * raw->place.size)
                                                      : (int64_t)word;
        } else if (!sn_read_integer(raw, bytes, &integer)) {
            return false;
        }
        number = (double)integer;
    }
    for (uint32_t i = 0; i < field->code_count; i++)
        if (field->codes[i].number == number)
            return false;
    number = sn_apply_scale(field, number);
    if (!sn_is_in_range(field, number))
        return false;
    value->type = field->type;
    value->is_null = false;
    if (field->type == SN_TYPE_FLOAT)
        value->real = number;
    else
        value->integer = integer;
    return true;
}

#endif
