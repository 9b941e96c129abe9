/* POSTs each change: exactly once, if the receiver honours Idempotency-Key. */
#include "json.h"
#include "pgoutput.h"

#include <curl/curl.h>
#include <err.h>
#include <inttypes.h>

static void post(CURL *receiver, const struct event *change)
{
    g_autofree char *body = change_to_json(change);
    g_autofree char *key =
        g_strdup_printf("Idempotency-Key: %" PRIu64 "-%" PRIu64, change->commit_lsn, change->count);
    struct curl_slist *headers = curl_slist_append(NULL, "Content-Type: application/json");
    headers = curl_slist_append(headers, key);
    curl_easy_setopt(receiver, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(receiver, CURLOPT_POSTFIELDS, body);
    CURLcode result = curl_easy_perform(receiver);
    curl_slist_free_all(headers);
    if (result != CURLE_OK)
        errx(1, "%s", curl_easy_strerror(result));

    long status = 0;
    curl_easy_getinfo(receiver, CURLINFO_RESPONSE_CODE, &status);
    if (status / 100 != 2)
        errx(1, "the receiver answered %ld", status);
}

int main(void)
{
    CURL *receiver = curl_easy_init();
    curl_easy_setopt(receiver, CURLOPT_URL, setting("WALFAULT_SINK"));
    curl_easy_setopt(receiver, CURLOPT_TIMEOUT, 10L);

    struct stream *stream = stream_open();
    for (;;) {
        const struct event *event = stream_next(stream);
        if (is_change(event))
            post(receiver, event);
        else if (event->kind == COMMIT)
            stream_acknowledge(stream, event);
    }
}
