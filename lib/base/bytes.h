/* bytes.h - a borrowed run of bytes, which need not end in NUL. */
#ifndef SN_BASE_BYTES_H
#define SN_BASE_BYTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

typedef struct {
    const char *data;
    size_t size;
} sn_bytes;

#define SN_BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* The arguments for "%.*s". */
#define SN_BYTES_ARG(bytes) (int)(bytes).size, (bytes).data

static inline sn_bytes sn_bytes_of(const char *text)
{
    return (sn_bytes){text, strlen(text)};
}

/* What follows the first `count` bytes, which must exist. */
static inline sn_bytes sn_bytes_after(sn_bytes bytes, size_t count)
{
    return (sn_bytes){bytes.data + count, bytes.size - count};
}

static inline bool sn_bytes_equal(sn_bytes a, sn_bytes b)
{
    return a.size == b.size && (a.size == 0 || memcmp(a.data, b.data, a.size) == 0);
}

static inline bool sn_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

/* Orders as memcmp does, a prefix first. */
int sn_bytes_compare(sn_bytes a, sn_bytes b);
/* Whether `bytes` spells `word`, ignoring ASCII letter case. */
bool sn_bytes_is_word(sn_bytes bytes, const char *word);
bool sn_bytes_starts_with(sn_bytes bytes, sn_bytes prefix);
/* Without ASCII white space at either end. */
sn_bytes sn_bytes_trim(sn_bytes bytes);
/* Without the byte order mark of UTF-8, if it starts with one. */
sn_bytes sn_bytes_unmarked(sn_bytes text);
/* Takes from *rest the piece before `separator`, and the separator. False once none is left:
 * "a," gives "a" and "". */
bool sn_bytes_split(sn_bytes *rest, char separator, sn_bytes *piece);
/* A NUL-terminated copy, which the caller frees. */
char *sn_bytes_dup(sn_bytes bytes);
/* The size of the valid UTF-8 character that starts `bytes`, or 0. `code` may be NULL. */
size_t sn_utf8_next(sn_bytes bytes, uint32_t *code);

#endif
