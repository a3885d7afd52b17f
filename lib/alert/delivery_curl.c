/* Delivers a message by mail or HTTP, through libcurl. */
#include "alert/delivery.h"

#include "alert/envelope.h"
#include "base/memory.h"

#include <curl/curl.h>

typedef struct {
    sn_delivery delivery;
    CURLM *multi;
    CURL *easy;
    struct curl_slist *lines; /* recipients, or headers */
    sn_buffer content, refusal;
    char cause[CURL_ERROR_SIZE];
} transfer;

static size_t give(char *to, size_t size, size_t count, void *context)
{
    sn_buffer *content = context;
    const size_t taken = size * count < content->size ? size * count : content->size;
    memcpy(to, content->data, taken);
    sn_buffer_consume(content, taken);
    return taken;
}

static size_t discard(const char *reply, size_t size, size_t count, void *context)
{
    (void)reply, (void)context;
    return size * count;
}

/* In SMTP, 45x and 55x are about a mailbox. */
static size_t note_refusal(const char *reply, size_t size, size_t count, void *context)
{
    transfer *t = context;
    const sn_bytes line = sn_bytes_trim((sn_bytes){reply, size * count});
    if (t->refusal.size == 0 && (sn_bytes_starts_with(line, sn_bytes_of("45")) ||
                                 sn_bytes_starts_with(line, sn_bytes_of("55")))) {
        sn_buffer_put(&t->refusal, line);
        t->delivery.refusal = sn_buffer_string(&t->refusal);
    }
    return size * count;
}

static void set_up_mail(transfer *t, const sn_route_channel *channel, const char *notice)
{
    sn_envelope_mail(&t->content, channel, notice);
    for (size_t i = 0; i < channel->items.count; i++)
        t->lines = curl_slist_append(t->lines, channel->items.items[i].value);
    curl_easy_setopt(t->easy, CURLOPT_MAIL_FROM, channel->server.from);
    curl_easy_setopt(t->easy, CURLOPT_MAIL_RCPT, t->lines);
    /* One address that has lapsed must not keep the alarm from the others. */
    curl_easy_setopt(t->easy, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    curl_easy_setopt(t->easy, CURLOPT_HEADERFUNCTION, note_refusal);
    curl_easy_setopt(t->easy, CURLOPT_HEADERDATA, t);
    curl_easy_setopt(t->easy, CURLOPT_USE_SSL,
                     (long)(channel->server.needs_tls ? CURLUSESSL_ALL : CURLUSESSL_NONE));
    curl_easy_setopt(t->easy, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(t->easy, CURLOPT_READFUNCTION, give);
    curl_easy_setopt(t->easy, CURLOPT_READDATA, &t->content);
}

static void set_up_http(transfer *t, const sn_route_channel *channel, const char *notice)
{
    const char *url = channel->server.url;
    if (channel->format == SN_HTTP_QUERY)
        sn_buffer_printf(&t->content, "%s%c", url, strchr(url, '?') != NULL ? '&' : '?');
    sn_envelope_http(&t->content, channel, notice);
    if (channel->format == SN_HTTP_QUERY)
        curl_easy_setopt(t->easy, CURLOPT_URL, sn_buffer_string(&t->content));
    else
        curl_easy_setopt(t->easy, CURLOPT_POSTFIELDS, sn_buffer_string(&t->content));
    for (size_t i = 0; i < channel->headers.count; i++) {
        const sn_channel_item *header = &channel->headers.items[i];
        char *line = sn_format("%s: %s", header->name, header->value);
        t->lines = curl_slist_append(t->lines, line);
        free(line);
    }
    if (channel->format == SN_HTTP_JSON)
        t->lines = curl_slist_append(t->lines, "Content-Type: application/json");
    curl_easy_setopt(t->easy, CURLOPT_HTTPHEADER, t->lines);
    curl_easy_setopt(t->easy, CURLOPT_USERAGENT, "snalert/" SN_VERSION);
}

static sn_status poll_transfer(sn_delivery *delivery, int64_t steady_us, sn_error *err)
{
    transfer *t = (transfer *)delivery;
    int count;
    (void)steady_us;
    const CURLMcode code = curl_multi_perform(t->multi, &count);
    if (code != CURLM_OK || t->easy == NULL)
        return SN_FAIL(err, SN_EIO, "libcurl failed: %s", curl_multi_strerror(code));
    const CURLMsg *end = curl_multi_info_read(t->multi, &count);
    if (end == NULL)
        return SN_AGAIN;
    if (end->data.result != CURLE_OK)
        return SN_FAIL(err, SN_EIO, "%s",
                       t->cause[0] != '\0' ? t->cause : curl_easy_strerror(end->data.result));
    long reply = 0;
    curl_easy_getinfo(t->easy, CURLINFO_RESPONSE_CODE, &reply);
    return reply / 100 == 2 ? SN_OK : SN_FAIL(err, SN_EIO, "the server answered %ld", reply);
}

static void free_transfer(sn_delivery *delivery)
{
    transfer *t = (transfer *)delivery;
    curl_multi_remove_handle(t->multi, t->easy);
    curl_easy_cleanup(t->easy);
    curl_multi_cleanup(t->multi);
    curl_slist_free_all(t->lines);
    sn_buffer_free(&t->content);
    sn_buffer_free(&t->refusal);
    free(t);
}

sn_delivery *sn_delivery_by_curl(const sn_route_channel *channel, const char *notice)
{
    transfer *t = sn_alloc(1, sizeof *t);
    t->delivery = (sn_delivery){.poll = poll_transfer, .free = free_transfer};
    t->easy = curl_easy_init();
    t->multi = curl_multi_init();
    curl_easy_setopt(t->easy, CURLOPT_URL, channel->server.url);
    curl_easy_setopt(t->easy, CURLOPT_USERNAME, channel->server.user);
    curl_easy_setopt(t->easy, CURLOPT_PASSWORD, channel->server.password);
    if (channel->server.ca_file != NULL)
        curl_easy_setopt(t->easy, CURLOPT_CAINFO, channel->server.ca_file);
    curl_easy_setopt(t->easy, CURLOPT_TIMEOUT_MS,
                     (long)(channel->timeout_us / SN_MILLISECOND_US + 1));
    curl_easy_setopt(t->easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(t->easy, CURLOPT_ERRORBUFFER, t->cause);
    curl_easy_setopt(t->easy, CURLOPT_WRITEFUNCTION, discard);
    (channel->kind == SN_CHANNEL_MAIL ? set_up_mail : set_up_http)(t, channel, notice);
    curl_multi_add_handle(t->multi, t->easy);
    return &t->delivery;
}
