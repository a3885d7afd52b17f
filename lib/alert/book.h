/* book.h - what the alerter knows: the alarms that it follows, who has been told, and the outbox.
 *
 * It lives in memory and is saved to the store whenever that can be done, so a store that cannot
 * be written stops no message. Its times are the wall clock's. */
#ifndef SN_ALERT_BOOK_H
#define SN_ALERT_BOOK_H

#include "alert/delivery.h"
#include "base/dict.h"
#include "site/site.h"

typedef struct {
    char *route;
    int64_t time_us; /* of its latest message */
} sn_telling;

/* An episode of the site or, if `message` is not NULL, an alarm of the alerter's own. */
typedef struct {
    char id[SN_EPISODE_ID_SIZE];
    char *device, *rule, *message;
    int64_t raised_us;  /* with the device and rule, finds the episode */
    int64_t seen_us;    /* when the alerter first knew of it */
    int64_t cleared_us; /* of an own alarm; else SN_NEVER_US */
    char *place;        /* that its latest message named, or "" */
    uint32_t dependants;
    struct {
        uint32_t extent;  /* the devices that it stands for; 0 while something else explains it */
        int64_t since_us; /* when that was first found */
    } finding;            /* of a silence; not saved */
    sn_telling *told;
    size_t told_count;
    bool done, changed;
} sn_followed;

/* A notice on its way down one channel. */
typedef struct {
    int64_t id; /* in sn_outbox; 0 until it has been saved */
    char fault[SN_EPISODE_ID_SIZE];
    char *route, *notice, *error;
    size_t channel;
    bool is_urgent;
    int64_t queued_us, attempts;
    int64_t ended_us;      /* 0 while it waits */
    int64_t retry_us;      /* on the steady clock; not saved */
    sn_delivery *delivery; /* while an attempt is under way */
    bool changed;
} sn_letter;

/* Zero it to start. */
typedef struct {
    bool is_loaded, is_new; /* new: no alerter has saved anything in this store */
    bool looks_again;       /* soon, as a service does, so a decision can be put off */
    int64_t cursor;         /* in sn_changes */
    sn_followed **alarms;
    size_t alarm_count, alarm_capacity;
    sn_dict *ids;       /* an id's code is the index of its alarm */
    sn_letter *letters; /* in the order in which they were posted */
    size_t letter_count, letter_capacity;
} sn_book;

/* These three read within the caller's transaction. Loading adds to what the book holds. */
void sn_book_load(sn_book *book, sn_db *db);
bool sn_book_has_handled(sn_db *db, const char *id);
/* The same under any id, as when a recovery has moved the raise. It reads every past alarm. */
bool sn_book_has_handled_within(sn_db *db, const sn_episode *episode);
/* Whether anything but the cursor has changed since it was saved. */
bool sn_book_has_changed(const sn_book *book);
/* Writes what has changed in one transaction, and then forgets what is over. */
SN_MUST_USE sn_status sn_book_save(sn_book *book, sn_db *db, sn_error *err);
void sn_book_free(sn_book *book);

sn_followed *sn_book_find(const sn_book *book, const char *id); /* or NULL */
/* The alarm of this episode, which is added if it is new. Alarms never move. */
sn_followed *sn_book_follow(sn_book *book, const sn_episode *episode, int64_t now_us);
sn_telling *sn_followed_telling(const sn_followed *alarm, const char *route); /* or NULL */
void sn_followed_tell(sn_followed *alarm, const char *route, int64_t time_us);
void sn_followed_forget_tellings(sn_followed *alarm);
/* The letter, valid until the next is posted, for the caller to fill in further. */
sn_letter *sn_book_post(sn_book *book, const char *fault, const char *route, const char *notice);

#endif
