/* envelope.h - a notice as each kind of channel carries it. It does no I/O. */
#ifndef SN_ALERT_ENVELOPE_H
#define SN_ALERT_ENVELOPE_H

#include "alert/routes.h"
#include "base/buffer.h"

/* Appends a mail message, all in ASCII. The same notice always gets the same Message-ID. */
void sn_envelope_mail(sn_buffer *out, const sn_route_channel *channel, const char *notice);
/* Appends the body or query of an HTTP request. */
void sn_envelope_http(sn_buffer *out, const sn_route_channel *channel, const char *notice);
/* An item's value for this notice, which the caller frees. */
char *sn_envelope_value(const sn_channel_item *item, const char *notice);

#endif
