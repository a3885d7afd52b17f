/* buffer.h - a growing run of bytes. Zero it to start. Numbers are put little-endian. */
#ifndef SN_BASE_BUFFER_H
#define SN_BASE_BUFFER_H

#include "base/bytes.h"
#include "base/error.h"

typedef struct {
    char *data;
    size_t size;
    size_t capacity;
} sn_buffer;

void sn_buffer_grow(sn_buffer *buffer, size_t extra);

/* Room for `extra` bytes at the end. The caller adds what it used to `size`. */
static inline char *sn_buffer_reserve(sn_buffer *buffer, size_t extra)
{
    if (buffer->capacity - buffer->size <= extra)
        sn_buffer_grow(buffer, extra);
    return buffer->data + buffer->size;
}

static inline void sn_buffer_put_char(sn_buffer *buffer, char c)
{
    *sn_buffer_reserve(buffer, 1) = c;
    buffer->size++;
}

static inline sn_bytes sn_buffer_bytes(const sn_buffer *buffer)
{
    return (sn_bytes){buffer->data != NULL ? buffer->data : "", buffer->size};
}

void sn_buffer_put(sn_buffer *buffer, sn_bytes bytes);
void sn_buffer_put_string(sn_buffer *buffer, const char *text);
void sn_buffer_fill(sn_buffer *buffer, char c, size_t count);
void sn_buffer_printf(sn_buffer *buffer, const char *format, ...) SN_PRINTF(2, 3);
void sn_buffer_put_u8(sn_buffer *buffer, uint8_t value);
void sn_buffer_put_u16(sn_buffer *buffer, uint16_t value);
void sn_buffer_put_u32(sn_buffer *buffer, uint32_t value);
void sn_buffer_put_u64(sn_buffer *buffer, uint64_t value);
void sn_buffer_put_i64(sn_buffer *buffer, int64_t value);
void sn_buffer_put_f64(sn_buffer *buffer, double value);
/* A u32 size, then the bytes. */
void sn_buffer_put_sized(sn_buffer *buffer, sn_bytes bytes);

/* The contents with a NUL after them, valid until the buffer changes. */
const char *sn_buffer_string(sn_buffer *buffer);
/* Removes the first `count` bytes. */
void sn_buffer_consume(sn_buffer *buffer, size_t count);
/* Leaves the buffer empty and usable. */
void sn_buffer_free(sn_buffer *buffer);

#endif
