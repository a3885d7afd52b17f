/* delivery.h - one attempt to send a notice down a channel, which never blocks. */
#ifndef SN_ALERT_DELIVERY_H
#define SN_ALERT_DELIVERY_H

#include "alert/routes.h"

/* Each kind of delivery starts with this. It keeps nothing of its channel or notice. */
typedef struct sn_delivery {
    /* Moves it on. SN_AGAIN until it has ended; a failure's text holds no secret. */
    sn_status (*poll)(struct sn_delivery *delivery, int64_t steady_us, sn_error *err);
    /* Abandons it, if it has not ended. */
    void (*free)(struct sn_delivery *delivery);
    const char *refusal; /* a server's words, if it turned down a recipient; else NULL */
} sn_delivery;

/* Mail and HTTP. The process must ignore SIGPIPE. */
sn_delivery *sn_delivery_by_curl(const sn_route_channel *channel, const char *notice);
sn_delivery *sn_delivery_by_command(const sn_route_channel *channel, const char *notice,
                                    int64_t steady_us);

#endif
