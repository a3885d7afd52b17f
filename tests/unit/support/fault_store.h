/* fault_store.h - a scratch store into which a test writes faults as a live pipeline would, and the
 * site that reads it. Times are in seconds. */
#ifndef SN_SUPPORT_FAULT_STORE_H
#define SN_SUPPORT_FAULT_STORE_H

#include "site/duty.h"
#include "stores.h"

typedef struct {
    test_store files;
    sn_log log;
    sn_db *db;
    sn_site *site;
    int64_t seq;
} test_fault_store;

/* For cmocka, whose state is the store. */
int test_fault_store_setup(void **state);
int test_fault_store_teardown(void **state);

void test_register(test_fault_store *store, const char *device, const char *parent);
/* The rule is named after the kind. A leak is a system fault, and a silence has lasted 30 s. */
void test_fault(test_fault_store *store, int64_t time_s, const char *device, const char *kind,
                const char *state);
/* Notes that the device has sent a reading. */
void test_hear(test_fault_store *store, int64_t time_s, const char *device);
/* Brings the site up to date. */
void test_refresh(test_fault_store *store, int64_t wall_s);
/* The latest episode of this device and kind, which must exist. */
const sn_episode *test_episode(test_fault_store *store, const char *device, const char *kind);

#endif
