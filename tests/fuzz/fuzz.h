/* fuzz.h - what the fuzz targets share. */
#ifndef SN_FUZZ_FUZZ_H
#define SN_FUZZ_FUZZ_H

#include "adapt/adapter.h"
#include "query/query.h"

/* Each file of targets/ defines this. A finding is a crash, a hang, a leak or a failed check. */
void fuzz_one(sn_bytes input);

#define FUZZ_CHECK(condition) ((condition) ? (void)0 : fuzz_fail(#condition, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *condition, const char *file, int line);

/* Takes from *input the bytes before the first `mark`, and the mark; all, if there is none. */
sn_bytes fuzz_take_until(sn_bytes *input, char mark);
bool fuzz_contains(sn_bytes bytes, const char *text);
void fuzz_write(const char *path, sn_bytes contents);

/* A sink that reads every value. Zero it to start. It fails after many cells, because some small
 * inputs rightly ask for huge output. */
typedef struct {
    uint64_t rows, cells;
    uint64_t identities; /* a digest of the times and devices, in any order */
} fuzz_drain;

sn_sink fuzz_drain_sink(fuzz_drain *drain);

/* Decodes `input` whole and in small reads, and checks that both give the same records. */
void fuzz_decode(const sn_adapter *adapter, sn_bytes input);

/* What a tool would lend, with `drain` as the output. */
sn_run fuzz_run_new(fuzz_drain *drain);
void fuzz_run_free(sn_run *run);

/* Sends a few fixed records of the streams box, limits and csv, whose columns are x, volts, leak,
 * note and at. */
SN_MUST_USE sn_status fuzz_feed(sn_sink sink, sn_error *err);
/* Runs the statements, if they are sound, over those records. */
void fuzz_query(sn_query_settings settings);

#endif
