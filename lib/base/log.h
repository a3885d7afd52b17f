/* log.h - how the library tells the user of something that does not stop the work. */
#ifndef SN_BASE_LOG_H
#define SN_BASE_LOG_H

#include "base/error.h"

#include <stdint.h>

/* A zeroed log discards everything. */
typedef struct {
    void *context;
    /* Warnings with the same `topic` pointer are rate-limited together. */
    void (*warn)(void *context, const char *topic, const char *text);
    void (*progress)(void *context, const char *what, uint64_t done, uint64_t total);
} sn_log;

/* Says "file: position: problem". The format is the topic. Control characters are escaped by
 * the tool, so input may be quoted as it is. */
void sn_warn(const sn_log *log, const char *format, ...) SN_PRINTF(2, 3);
/* Cheap enough to call once a batch. A total of 0 is unknown. */
void sn_log_progress(const sn_log *log, const char *what, uint64_t done, uint64_t total);

#endif
