#include "summary/held.h"

#include "base/hash.h"
#include "base/memory.h"
#include "summary/pack.h"

static bool has_text(sn_value value)
{
    return value.type == SN_TYPE_TEXT && !value.is_null;
}

sn_value sn_held_copy(sn_value value)
{
    if (has_text(value))
        value.text.data = sn_bytes_dup(value.text);
    return value;
}

size_t sn_held_memory(sn_value held)
{
    return has_text(held) ? held.text.size + 1 : 0;
}

void sn_held_release(sn_value held)
{
    if (has_text(held))
        free(sn_unconst(held.text.data));
}

int sn_held_compare(sn_value a, sn_value b)
{
    if (a.type == SN_TYPE_TEXT)
        return sn_bytes_compare(a.text, b.text);
    if (a.type == SN_TYPE_FLOAT)
        return (a.real > b.real) - (a.real < b.real);
    return (a.integer > b.integer) - (a.integer < b.integer);
}

uint64_t sn_held_hash(sn_value value)
{
    if (value.type == SN_TYPE_TEXT)
        return sn_hash_bytes(0, value.text);
    if (value.type != SN_TYPE_FLOAT)
        return sn_hash_word(0, (uint64_t)value.integer);
    if (fabs(value.real) < 0x1p63 && value.real == trunc(value.real))
        return sn_hash_word(0, (uint64_t)(int64_t)value.real);
    return sn_hash_word(SN_TYPE_FLOAT, sn_hash_mix(sn_float_bits(value.real)));
}
