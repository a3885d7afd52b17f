/* vector.h - one column of a batch. Reference-counted, and immutable once shared.
 *
 * The fields are open so that kernels can loop over plain arrays. */
#ifndef SN_RECORD_VECTOR_H
#define SN_RECORD_VECTOR_H

#include "base/dict.h"
#include "record/value.h"

#include <stdatomic.h>

typedef struct {
    atomic_uint references;
    sn_type type;
    uint32_t capacity; /* rows allocated; the batch says how many are in use */
    uint8_t *nulls;    /* 1 for a null row, whose value is then 0; NULL if no row is null */
    union {
        int64_t *ints; /* int, bool and time */
        double *floats;
        uint32_t *codes; /* text; equal codes mean equal text within this vector only */
    };
    sn_dict *dict; /* text: may hold entries that no row uses, or none if every row is null */
} sn_vector;

/* The values are not initialised. A text vector gets an empty dictionary of its own. */
sn_vector *sn_vector_new(sn_type type, uint32_t capacity);
/* Enlarges a vector that is not shared, and returns where it now is. */
SN_MUST_USE sn_vector *sn_vector_grow(sn_vector *vector, uint32_t capacity);
/* `rows` copies of `value`. */
sn_vector *sn_vector_constant(sn_value value, uint32_t rows);
/* The null flags, created clear if there were none. */
uint8_t *sn_vector_make_nulls(sn_vector *vector);
/* The given rows, in the given order. Text shares the dictionary. */
sn_vector *sn_vector_take(const sn_vector *vector, const uint32_t *rows, uint32_t count);
/* The first `rows` as `type`, which is the same or wider (sn_type_widest). */
const sn_vector *sn_vector_widen(const sn_vector *vector, uint32_t rows, sn_type type);
size_t sn_vector_memory(const sn_vector *vector);
const sn_vector *sn_vector_retain(const sn_vector *vector);
void sn_vector_release(const sn_vector *vector); /* accepts NULL */

static inline bool sn_vector_is_null(const sn_vector *vector, uint32_t row)
{
    return vector->nulls != NULL && vector->nulls[row] != 0;
}

/* `value` is null or has the vector's type. Text is copied. */
static inline void sn_vector_set(sn_vector *vector, uint32_t row, sn_value value)
{
    if (vector->nulls != NULL)
        vector->nulls[row] = value.is_null;
    else if (value.is_null)
        sn_vector_make_nulls(vector)[row] = 1;
    if (vector->type == SN_TYPE_TEXT)
        vector->codes[row] = value.is_null ? 0 : sn_dict_add(vector->dict, value.text);
    else if (vector->type == SN_TYPE_FLOAT)
        vector->floats[row] = value.is_null ? 0 : value.real;
    else
        vector->ints[row] = value.is_null ? 0 : value.integer;
}

/* Text is borrowed from the vector. */
static inline sn_value sn_vector_get(const sn_vector *vector, uint32_t row)
{
    if (sn_vector_is_null(vector, row))
        return sn_null(vector->type);
    if (vector->type == SN_TYPE_TEXT)
        return sn_text(sn_dict_text(vector->dict, vector->codes[row]));
    if (vector->type == SN_TYPE_FLOAT)
        return sn_float(vector->floats[row]);
    return (sn_value){.type = vector->type, .integer = vector->ints[row]};
}

#endif
