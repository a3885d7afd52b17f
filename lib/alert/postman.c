#include "alert/postman.h"

#include "base/map.h"
#include "base/memory.h"

enum { DOUBLINGS_MAX = 6 }; /* of a second: the longest wait between attempts */

static const sn_route_channel *channel_of(const sn_routes *routes, const sn_letter *letter)
{
    const sn_alert_route *route = sn_routes_find(routes, letter->route);
    return route != NULL && letter->channel < route->channel_count
               ? &route->channels[letter->channel]
               : NULL;
}

static void conclude(const sn_postman *postman, sn_letter *letter, const char *error, bool is_last)
{
    const sn_route_channel *channel = channel_of(postman->routes, letter);
    const int64_t wait_us = SN_SECOND_US << sn_earlier(letter->attempts++, DOUBLINGS_MAX);
    free(letter->error);
    letter->error = error != NULL ? sn_strdup(error) : NULL;
    letter->ended_us = is_last ? sn_loop_wall_us(postman->loop) : 0;
    letter->retry_us = postman->retries ? sn_loop_steady_us(postman->loop) + wait_us : INT64_MAX;
    letter->changed = true;
    if (error != NULL)
        sn_warn(postman->log, "route '%s': %s of %s not sent: %s", letter->route,
                channel != NULL ? channel->label : "notice", letter->fault, error);
}

static void see_to(const sn_postman *postman, sn_letter *letter)
{
    sn_error err;
    const sn_status status =
        letter->delivery->poll(letter->delivery, sn_loop_steady_us(postman->loop), &err);
    if (status == SN_AGAIN)
        return;
    if (status == SN_OK && letter->delivery->refusal != NULL)
        sn_warn(postman->log, "route '%s': mail of %s did not reach every recipient: %s",
                letter->route, letter->fault, letter->delivery->refusal);
    letter->delivery->free(letter->delivery);
    letter->delivery = NULL;
    conclude(postman, letter, status != SN_OK ? err.text : NULL, status == SN_OK);
}

/* What each channel is to do next. */
typedef struct {
    bool is_busy;
    sn_letter *next;
} turn;

/* Urgent letters go first, and among equals the one that has been due for longest, so a letter that
 * a server always refuses holds up no other fault. */
static bool goes_before(const sn_letter *a, const sn_letter *b)
{
    const bool a_jumps = a->is_urgent && a->retry_us == 0,
               b_jumps = b->is_urgent && b->retry_us == 0;
    return a_jumps != b_jumps ? a_jumps : a->retry_us < b->retry_us;
}

/* The letters of one fault keep their order on a channel. */
static void choose(const sn_postman *postman, sn_book *book, sn_map *turns)
{
    sn_dict *begun = sn_dict_new();
    sn_buffer key = {0};
    for (size_t i = 0; i < book->letter_count; i++) {
        sn_letter *letter = &book->letters[i];
        if (letter->ended_us != 0)
            continue;
        key.size = 0;
        sn_buffer_put_sized(&key, sn_bytes_of(letter->route));
        sn_buffer_put_u64(&key, letter->channel);
        turn *own = sn_map_get(turns, sn_buffer_bytes(&key));
        sn_buffer_put_string(&key, letter->fault);
        const uint32_t before = sn_dict_count(begun);
        own->is_busy |= letter->delivery != NULL;
        if (sn_dict_add(begun, sn_buffer_bytes(&key)) == before &&
            letter->retry_us <= sn_loop_steady_us(postman->loop) &&
            (own->next == NULL || goes_before(letter, own->next)))
            own->next = letter;
    }
    sn_buffer_free(&key);
    sn_dict_release(begun);
}

static void start(const sn_postman *postman, sn_letter *letter)
{
    const sn_route_channel *channel = channel_of(postman->routes, letter);
    if (channel == NULL)
        conclude(postman, letter, "its channel is no longer among the routes", true);
    else if (channel->kind == SN_CHANNEL_COMMAND)
        letter->delivery =
            sn_delivery_by_command(channel, letter->notice, sn_loop_steady_us(postman->loop));
    else
        letter->delivery = sn_delivery_by_curl(channel, letter->notice);
}

bool sn_postman_step(const sn_postman *postman, sn_book *book)
{
    bool is_busy = false;
    for (size_t i = 0; i < book->letter_count; i++)
        if (book->letters[i].delivery != NULL)
            see_to(postman, &book->letters[i]);
    sn_map *turns = sn_map_new(sizeof(turn));
    choose(postman, book, turns);
    for (uint32_t i = 0; i < sn_map_count(turns); i++) {
        const turn *own = sn_map_item(turns, i);
        const bool starts = postman->starts && !own->is_busy && own->next != NULL;
        if (starts)
            start(postman, own->next);
        is_busy |= own->is_busy || starts;
    }
    sn_map_free(turns, NULL);
    return is_busy;
}
