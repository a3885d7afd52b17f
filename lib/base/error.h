/* error.h - how the library reports failure: a status, and a sentence for the user. */
#ifndef SN_BASE_ERROR_H
#define SN_BASE_ERROR_H

#define SN_MUST_USE __attribute__((warn_unused_result))
#define SN_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SN_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    SN_OK,
    SN_AGAIN,   /* not a failure: more input is needed first */
    SN_END,     /* not a failure: there is no more */
    SN_EDATA,   /* damaged or unacceptable input; exit status 1 */
    SN_EIO,     /* the system refused; exit status 1 */
    SN_ECONFIG, /* misuse, or a bad adapter, query or other setting; exit status 2 */
    SN_ECLOSED, /* the reader of our output went away; the tool ends quietly */
} sn_status;

/* Reads "file: position: problem". Filled in only when a call fails. */
typedef struct {
    char text[1024];
} sn_error;

/* Sets the text, cutting it to fit. */
void sn_error_set(sn_error *err, const char *format, ...) SN_PRINTF(2, 3);
/* Sets the text to "WHAT: " and the description of errno. */
void sn_error_set_errno(sn_error *err, const char *format, ...) SN_PRINTF(2, 3);
/* Puts "PLACE: " before the text. */
void sn_error_prefix(sn_error *err, const char *format, ...) SN_PRINTF(2, 3);

/* For `return SN_FAIL(...)`. Macros, so that static analysis sees which status results. */
#define SN_FAIL(err, status, ...) (sn_error_set((err), __VA_ARGS__), (sn_status)(status))
#define SN_FAIL_ERRNO(err, ...) (sn_error_set_errno((err), __VA_ARGS__), (sn_status)SN_EIO)

/* Returns from the calling function unless `call` gives SN_OK. Only where nothing is owned. */
#define SN_TRY(call) \
    do { \
        const sn_status sn_tried = (call); \
        if (sn_tried != SN_OK) \
            return sn_tried; \
    } while (0)

#endif
