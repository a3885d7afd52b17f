#include "store/identity.h"

#include "base/hash.h"
#include "base/number.h"

static sn_value value_of(const sn_ref *ref, uint32_t column)
{
    return sn_vector_get(ref->batch->columns[column], ref->row);
}

/* What a value that is not null was, or would be, before any widening: the same record may come
 * once as a number and once as its text. */
static sn_value narrowest(sn_value value)
{
    if (value.type == SN_TYPE_TEXT) {
        const sn_bytes text = value.text;
        int64_t integer;
        double real;
        if (sn_parse_int(text, &integer) || sn_parse_time(text, &integer, NULL))
            return sn_int(integer);
        if (sn_bytes_is_word(text, "true") || sn_bytes_is_word(text, "false"))
            return sn_int(sn_bytes_is_word(text, "true"));
        if (!sn_parse_float(text, &real))
            return value;
        value = sn_float(real);
    }
    if (value.type != SN_TYPE_FLOAT)
        return sn_int(value.integer);
    const bool whole =
        value.real > -0x1p63 && value.real < 0x1p63 && value.real == (double)(int64_t)value.real;
    return whole ? sn_int((int64_t)value.real) : value;
}

void sn_digest_add(sn_digest *digest, const sn_ref *ref)
{
    uint64_t hash = sn_hash_word(0, (uint64_t)ref->time_us);
    const uint32_t columns = sn_schema_count(ref->batch->schema);
    for (uint32_t column = SN_OWN_COLUMNS; column < columns; column++) {
        sn_value value = value_of(ref, column);
        if (value.is_null)
            continue;
        value = narrowest(value);
        hash = sn_hash_word(hash, column);
        /* For a float, `integer` is its bits. */
        hash = value.type == SN_TYPE_TEXT ? sn_hash_bytes(hash, value.text)
                                          : sn_hash_word(hash, (uint64_t)value.integer);
    }
    digest->count++;
    digest->sum += hash;
}

static bool same_value(const sn_stream *stream, const sn_ref *left, const sn_ref *right,
                       uint32_t column)
{
    sn_value a = value_of(left, column), b = value_of(right, column);
    if (a.is_null || b.is_null)
        return a.is_null == b.is_null;
    if (a.type == SN_TYPE_TEXT && stream->columns[column].first_type != SN_TYPE_TEXT) {
        a = narrowest(a);
        b = narrowest(b);
    }
    if (a.type != b.type)
        return false;
    if (a.type == SN_TYPE_TEXT)
        return sn_bytes_equal(a.text, b.text);
    return a.type == SN_TYPE_FLOAT ? a.real == b.real : a.integer == b.integer;
}

/* Compares the columns that have all of `marks`. */
static bool same_values(const sn_stream *stream, const sn_ref *a, const sn_ref *b, uint32_t marks)
{
    for (uint32_t column = SN_OWN_COLUMNS; column < sn_schema_count(stream->schema); column++)
        if ((sn_schema_column(stream->schema, column)->marks & marks) == marks &&
            !same_value(stream, a, b, column))
            return false;
    return true;
}

/* Whether `fed` is a result that was made from fewer records than `stored`. */
static bool is_weaker(const sn_stream *stream, const sn_ref *fed, const sn_ref *stored)
{
    for (uint32_t column = SN_OWN_COLUMNS; column < sn_schema_count(stream->schema); column++) {
        const sn_column *described = sn_schema_column(stream->schema, column);
        if ((described->marks & SN_MARK_SUPPORT) != 0 && described->type == SN_TYPE_INT)
            return !value_of(fed, column).is_null &&
                   value_of(fed, column).integer < value_of(stored, column).integer;
    }
    return false;
}

/* The place of the first reference from `first` on whose _seq is not below `seq`. */
static size_t find_seq(sn_refs refs, size_t first, int64_t seq)
{
    size_t end = refs.count;
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (refs.items[middle].seq < seq)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* Whether the place `at` holds the number that `fed` wants. If so, `fed` moves on to the next. */
static bool moves_on(sn_refs refs, size_t at, sn_ref *fed)
{
    if (at == refs.count || refs.items[at].seq != fed->seq || fed->seq == INT64_MAX)
        return false;
    fed->seq++;
    return true;
}

static void insert(sn_pile *merged, size_t at, sn_ref *fed)
{
    fed->fresh = true;
    sn_pile_push(merged, *fed);
    sn_ref *place = &merged->refs.items[at];
    memmove(place + 1, place, (merged->refs.count - 1 - at) * sizeof *place);
    *place = *fed;
}

/* In both of these, the references of `merged` from `first` on are those of the same time. */
static void place_record(const sn_stream *stream, sn_pile *merged, size_t first, sn_ref *fed)
{
    size_t at = find_seq(merged->refs, first, fed->seq);
    for (; moves_on(merged->refs, at, fed); at++) {
        sn_ref *stored = &merged->refs.items[at];
        if (!same_values(stream, stored, fed, 0))
            continue;
        fed->seq = stored->seq;
        fed->duplicate = true;
        if (fed->weight > 0 && (fed->weight < stored->weight || stored->weight == 0)) {
            stored->weight = fed->weight;
            stored->fresh = fed->fresh = true;
        }
        return;
    }
    insert(merged, at, fed);
}

static void place_result(const sn_stream *stream, sn_pile *merged, size_t first, sn_ref *fed)
{
    const bool seq_is_key =
        (sn_schema_column(stream->schema, SN_COLUMN_SEQ)->marks & SN_MARK_KEY) != 0;
    for (size_t at = first; at < merged->refs.count; at++) {
        sn_ref *stored = &merged->refs.items[at];
        if ((seq_is_key && stored->seq != fed->seq) ||
            !same_values(stream, stored, fed, SN_MARK_KEY))
            continue;
        fed->seq = stored->seq;
        fed->duplicate = is_weaker(stream, fed, stored) || same_values(stream, stored, fed, 0);
        fed->fresh = !fed->duplicate;
        if (fed->fresh)
            *stored = *fed;
        return;
    }
    size_t at = find_seq(merged->refs, first, fed->seq);
    while (moves_on(merged->refs, at, fed))
        at++;
    insert(merged, at, fed);
}

bool sn_identity_merge(const sn_stream *stream, sn_refs stored, sn_refs fed, sn_pile *merged)
{
    const bool keyed = sn_stream_is_keyed(stream);
    bool changed = false;
    size_t next = 0;
    size_t first = merged->refs.count;
    sn_pile_reserve(merged, stored.count + fed.count);
    for (sn_ref *ref = fed.items; ref < fed.items + fed.count; ref++) {
        while (next < stored.count && stored.items[next].time_us <= ref->time_us)
            sn_pile_push(merged, stored.items[next++]);
        while (first < merged->refs.count && merged->refs.items[first].time_us < ref->time_us)
            first++;
        ref->duplicate = false;
        ref->fresh = first == merged->refs.count;
        if (ref->fresh)
            sn_pile_push(merged, *ref);
        else
            (keyed ? place_result : place_record)(stream, merged, first, ref);
        changed |= ref->fresh;
    }
    while (next < stored.count)
        sn_pile_push(merged, stored.items[next++]);
    return changed;
}
