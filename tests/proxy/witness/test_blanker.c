#include "proxy/witness/blanker.h"
#include "tests/support/script.h"
#include "tests/support/suite.h"

/* In these bodies a dot is a zero byte. */
static const struct {
    enum side from;
    uint8_t type;
    const char *body;
    const char *blanked;
} cases[] = {
    { SIDE_CLIENT, 'p', "hunter2.", "........" },
    { SIDE_SERVER, 'R', "...\5salt", "...\5...." },
    { SIDE_SERVER, 'R', "...\13r=nonce,s=salt", "...\13.............." },
    { SIDE_SERVER, 'R', "...\12SCRAM-SHA-256..", NULL },
    { SIDE_SERVER, 'K', "pid!key!", "pid!...." },
    { SIDE_SERVER, 'd', "password 'a row'", NULL },
    { SIDE_CLIENT, 'Q', "alter role r PassWord\n'x'.", "alter role r PassWord\n***." },
    { SIDE_CLIENT, 'Q', "connection 'password=x'.", "connection 'password=**." },
    { SIDE_CLIENT, 'Q', "connection 'postgres://u:x@h'.", "connection 'postgres://******." },
    { SIDE_CLIENT, 'P', "n.password 'x'..\1text", "n.password ***..\1text" },
    { SIDE_CLIENT, 'Q', "COPY t (password, \"password\", my_password ) TO.", NULL },
    { SIDE_CLIENT, 'Q', "START_REPLICATION SLOT passwords LOGICAL.", NULL },
    { SIDE_CLIENT, 'Q', "program 'PGPASSWORD=x'.", "program 'PGPASSWORD=**." },
    { SIDE_CLIENT, 'Q', "START_REPLICATION (a 'password-x', password 'y''z', b 'c').",
      "START_REPLICATION (a 'password-*', password '*''*', b 'c')." },
    { SIDE_SERVER, 'E', "C28P01.Mpassword authentication failed..", NULL },
    { SIDE_CLIENT, 'X', "", NULL },
};

static GByteArray *twice(uint8_t type, const char *body)
{
    g_autofree char *bytes = g_strdelimit(g_strdup(body), ".", '\0');
    GByteArray *frames = g_byte_array_new();
    for (int i = 0; i < 2; i++)
        script_put_frame(frames, type, (struct span){ (const uint8_t *)bytes, strlen(body) });
    return frames;
}

static void blank(struct blanker *blanker, enum side from, GByteArray *bytes, size_t read_size)
{
    for (size_t done = 0; done < bytes->len; done += read_size)
        blanker_apply(blanker, from, bytes->data + done, MIN(read_size, bytes->len - done));
}

TEST_EACH(secrets_go_and_the_rest_stays_however_it_is_split, cases)
{
    for (size_t read_size = 1; read_size < 200; read_size++) {
        struct blanker blanker = { 0 };
        g_autoptr(GByteArray) opening = g_byte_array_new();
        script_put_frame(opening, 0, span_of_text("\x04\xD2\x16\x2F"));
        script_put_startup(opening, NULL);
        blank(&blanker, SIDE_CLIENT, opening, read_size);
        blanker_apply(&blanker, SIDE_SERVER, (uint8_t[]){ 'N' }, 1);

        g_autoptr(GByteArray) bytes = twice(cases[_i].type, cases[_i].body);
        g_autoptr(GByteArray) expected =
            twice(cases[_i].type, cases[_i].blanked ? cases[_i].blanked : cases[_i].body);
        blank(&blanker, cases[_i].from, bytes, read_size);
        require(span_equal(span_of_array(bytes), span_of_array(expected)), "in reads of %zu",
                read_size);
    }
}

TEST(a_cancel_request_loses_its_key)
{
    uint8_t request[] = "\0\0\0\x10\x04\xD2\x16\x2Epid!key!";
    blanker_apply(&(struct blanker){ 0 }, SIDE_CLIENT, request, 16);
    ck_assert_mem_eq(request + 8, "pid!\0\0\0\0", 8);
}
