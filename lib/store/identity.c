#include "store/identity.h"

#include "base/hash.h"
#include "base/memory.h"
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

static bool has_marks(const sn_schema *schema, uint32_t column, uint32_t marks)
{
    return (sn_schema_column(schema, column)->marks & marks) == marks;
}

/* Of the time, and the columns that have all of `marks`. */
static uint64_t hash_of(const sn_ref *ref, uint32_t marks)
{
    uint64_t hash = sn_hash_word(0, (uint64_t)ref->time_us);
    const uint32_t columns = sn_schema_count(ref->batch->schema);
    for (uint32_t column = SN_OWN_COLUMNS; column < columns; column++) {
        sn_value value = value_of(ref, column);
        if (value.is_null || (marks != 0 && !has_marks(ref->batch->schema, column, marks)))
            continue;
        value = narrowest(value);
        hash = sn_hash_word(hash, column);
        /* For a float, `integer` is its bits. */
        hash = value.type == SN_TYPE_TEXT ? sn_hash_bytes(hash, value.text)
                                          : sn_hash_word(hash, (uint64_t)value.integer);
    }
    return hash;
}

void sn_digest_add(sn_digest *digest, const sn_ref *ref)
{
    digest->count++;
    digest->sum += hash_of(ref, 0);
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
        if (has_marks(stream->schema, column, marks) && !same_value(stream, a, b, column))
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

typedef struct {
    int64_t seq;
    size_t earlier; /* 1 + the place of the previous entry with its hash, or 0 */
} entry;

/* The merged records of one time. A stuck clock or a window with many groups makes thousands, so
 * they are indexed by hash once a record is not found in its own place. */
typedef struct {
    const sn_stream *stream;
    uint32_t marks; /* of the columns that make two records twins */
    sn_pile *merged;
    size_t first;
    sn_dict *hashes; /* NULL until the index is needed */
    size_t *latest;  /* by the code of a hash, in the form of `earlier` */
    entry *entries;
    size_t latest_capacity, entry_count, entry_capacity;
} crowd;

static size_t *latest_like(crowd *c, const sn_ref *ref)
{
    const uint64_t hash = hash_of(ref, c->marks);
    const uint32_t known = sn_dict_count(c->hashes);
    const uint32_t code = sn_dict_add(c->hashes, (sn_bytes){(const char *)&hash, sizeof hash});
    c->latest = sn_grow(c->latest, &c->latest_capacity, code + 1, sizeof *c->latest);
    if (code == known)
        c->latest[code] = 0;
    return &c->latest[code];
}

static void index_record(crowd *c, const sn_ref *ref)
{
    size_t *latest = latest_like(c, ref);
    c->entries = sn_grow(c->entries, &c->entry_capacity, c->entry_count + 1, sizeof(entry));
    c->entries[c->entry_count++] = (entry){ref->seq, *latest};
    *latest = c->entry_count;
}

static void drop_index(crowd *c)
{
    sn_dict_release(c->hashes);
    c->hashes = NULL;
    c->entry_count = 0;
}

/* The place of the first record whose _seq is not below `seq`. */
static size_t find_seq(const crowd *c, int64_t seq)
{
    size_t first = c->first, end = c->merged->refs.count;
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        if (c->merged->refs.items[middle].seq < seq)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

/* The first number from `seq` on that no record has. */
static int64_t free_seq(const crowd *c, int64_t seq)
{
    size_t first = find_seq(c, seq), end = c->merged->refs.count;
    while (first < end) {
        const size_t middle = first + (end - first) / 2;
        const int64_t if_unbroken = seq + (int64_t)(middle - first);
        if (c->merged->refs.items[middle].seq == if_unbroken) {
            seq = if_unbroken + 1;
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return seq;
}

/* The first twin of `fed` with a _seq from `from` up to `end`, or NULL. */
static sn_ref *find_twin(crowd *c, const sn_ref *fed, int64_t from, int64_t end)
{
    const sn_refs refs = c->merged->refs;
    for (size_t at; (at = find_seq(c, from)) < refs.count && refs.items[at].seq < end;) {
        if (same_values(c->stream, &refs.items[at], fed, c->marks))
            return &refs.items[at];
        if (c->hashes == NULL) {
            c->hashes = sn_dict_new();
            for (size_t i = c->first; i < refs.count; i++)
                index_record(c, &refs.items[i]);
        }
        from = end;
        for (size_t i = *latest_like(c, fed); i != 0; i = c->entries[i - 1].earlier)
            if (c->entries[i - 1].seq > refs.items[at].seq && c->entries[i - 1].seq < from)
                from = c->entries[i - 1].seq;
    }
    return NULL;
}

static void insert(crowd *c, sn_ref *fed)
{
    fed->seq = free_seq(c, fed->seq);
    fed->fresh = true;
    const size_t at = find_seq(c, fed->seq);
    sn_pile_push(c->merged, *fed);
    sn_ref *place = &c->merged->refs.items[at];
    memmove(place + 1, place, (c->merged->refs.count - 1 - at) * sizeof *place);
    *place = *fed;
    if (c->hashes != NULL)
        index_record(c, fed);
}

/* Each of these returns whether `fed` had a twin. */
static bool merge_record(crowd *c, sn_ref *fed)
{
    sn_ref *stored = find_twin(c, fed, fed->seq, free_seq(c, fed->seq));
    if (stored == NULL)
        return false;
    fed->seq = stored->seq;
    fed->duplicate = true;
    if (fed->weight > 0 && (fed->weight < stored->weight || stored->weight == 0)) {
        stored->weight = fed->weight;
        stored->fresh = fed->fresh = true;
    }
    return true;
}

static bool arrived_earlier(const sn_ref *fed, const sn_ref *stored)
{
    const sn_value a = value_of(fed, SN_COLUMN_ARRIVAL), b = value_of(stored, SN_COLUMN_ARRIVAL);
    return !a.is_null && !b.is_null && a.integer < b.integer;
}

/* A disturbed run may make a result later than its replay does. Under that arrival it would be
 * superseded along with a span whose replay does not make it again. */
static bool merge_result(crowd *c, sn_ref *fed)
{
    sn_ref *stored = has_marks(c->stream->schema, SN_COLUMN_SEQ, SN_MARK_KEY)
                         ? find_twin(c, fed, fed->seq, fed->seq + 1)
                         : find_twin(c, fed, 0, INT64_MAX);
    if (stored == NULL)
        return false;
    const bool equal = same_values(c->stream, stored, fed, 0);
    fed->seq = stored->seq;
    fed->duplicate = equal || is_weaker(c->stream, fed, stored);
    fed->fresh = equal ? arrived_earlier(fed, stored) : !fed->duplicate;
    if (fed->fresh)
        *stored = *fed;
    return true;
}

bool sn_identity_merge(const sn_stream *stream, sn_refs stored, sn_refs fed, sn_pile *merged)
{
    const bool keyed = sn_stream_is_keyed(stream);
    crowd c = {.stream = stream,
               .marks = keyed ? SN_MARK_KEY : 0,
               .merged = merged,
               .first = merged->refs.count};
    bool changed = false;
    size_t next = 0;
    sn_pile_reserve(merged, stored.count + fed.count);
    for (sn_ref *ref = fed.items; ref < fed.items + fed.count; ref++) {
        while (next < stored.count && stored.items[next].time_us <= ref->time_us)
            sn_pile_push(merged, stored.items[next++]);
        for (; c.first < merged->refs.count && merged->refs.items[c.first].time_us < ref->time_us;
             c.first++)
            if (c.hashes != NULL)
                drop_index(&c);
        ref->duplicate = false;
        ref->fresh = c.first == merged->refs.count;
        if (ref->fresh)
            sn_pile_push(merged, *ref);
        else if (!(keyed ? merge_result : merge_record)(&c, ref))
            insert(&c, ref);
        changed |= ref->fresh;
    }
    while (next < stored.count)
        sn_pile_push(merged, stored.items[next++]);
    drop_index(&c);
    free(c.latest);
    free(c.entries);
    return changed;
}
