#include "proxy/control/api.h"
#include "tests/support/suite.h"

/* JSON is written with single quotes here. */
#define DB "{'name':'db','listen':'127.0.0.1:7','upstream':'h:1'"
#define DB_SHOWN DB ",'enabled':true,'toxics':[]}"
#define LAG_SHOWN(attributes, toxicity)                                                            \
    "{'attributes':{" attributes "},'name':'lag','type':'latency','stream':'downstream',"          \
    "'toxicity':" toxicity "}"

static struct fleet *fleet;
static unsigned listens;

static void ignore_note(void *context G_GNUC_UNUSED, const char *line G_GNUC_UNUSED)
{
}

/* Port 13 is taken, and port 0 becomes 99. */
static bool pretend_to_listen(struct proxy *proxy G_GNUC_UNUSED, struct address *address,
                              GError **error)
{
    listens++;
    address->port = address->port ? address->port : 99;
    return address->port != 13 || no_verdict(error, "taken");
}

/* Takes "METHOD PATH BODY", and gives "STATUS BODY". */
static const char *ask(const char *request)
{
    static char *answer;
    if (!fleet)
        fleet = fleet_new(&(struct fleet_setup){
            .base = event_base_new(), .sink.note = ignore_note, .listen = pretend_to_listen });
    g_auto(GStrv) parts = g_strsplit(request, " ", 3);
    struct span body = span_of_text(parts[2] ? g_strdelimit(parts[2], "'", '"') : NULL);
    g_auto(GStrv) uri = g_strsplit(parts[1], "?", 2);
    g_auto(ApiReply) reply =
        api_handle(fleet, &(struct api_request){ parts[0], uri[0], body, .query = uri[1] });
    g_free(answer);
    answer = g_strdup_printf("%d %s", reply.status, reply.body->str);
    return g_strchomp(g_strdelimit(answer, "\"", '\''));
}

static void set_up(void)
{
    ck_assert_str_eq(ask("POST /proxies " DB "}"), "201 " DB_SHOWN);
    ck_assert_str_eq(
        ask("POST /proxies/db/toxics {'name':'lag','type':'latency','attributes':{'jitter':5}}"),
        "200 " LAG_SHOWN("'latency':0,'jitter':5", "1"));
}

static const struct {
    const char *request;
    const char *answer; /* its start */
} refusals[] = {
    { "GET /", "404" },
    { "GET /proxies/", "404 {'error':'page not found','status':404}" },
    { "GET /proxies/db/toxics/lag/more", "404 {'error':'page not found'" },
    { "GET /proxies/db/rules/1/wait", "404 {'error':'rule not found'" },
    { "GET /proxies/db/findings", "409 {'error':'there are no findings without --audit'" },
    { "GET /proxies/db/diagnoses", "409 {'error':'there are no diagnoses without --diagnose'" },
    { "PUT /proxies", "405" },
    { "GET /reset", "405" },
    { "GET /proxies/other", "404 {'error':'proxy not found','status':404}" },
    { "GET /proxies/db%00", "404 {'error':'proxy not found'" },
    { "POST /proxies/other/toxics {", "404 {'error':'proxy not found'" },
    { "PATCH /proxies/db/toxics/other {", "404 {'error':'toxic not found'" },
    { "DELETE /proxies/db/rules/1", "404 {'error':'rule not found'" },
    { "DELETE /proxies/db/rules/0", "404 {'error':'rule not found'" },
    { "POST /proxies", "400 {'error':'bad request body: it is empty'" },
    { "POST /proxies {\n\n'name' 1}", "400 {'error':'bad request body: line 3: " },
    { "POST /proxies []",
      "400 {'error':'bad request body: a proxy must be an object, not an array" },
    { "POST /proxies {'name':1}", "400 {'error':'bad request body: name must be a string" },
    { "POST /proxies {'name':'a\\u0000'}",
      "400 {'error':'bad request body: line 1: a string holds" },
    { "POST /proxies [[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[",
      "400 {'error':'bad request body: line 1: it is nested" },
    { "POST /proxies {}", "400 {'error':'missing required field: name'" },
    { "POST /proxies {'name':'a'}", "400 {'error':'missing required field: upstream'" },
    { "POST /proxies {'name':'a','upstream':'h'}", "400 {'error':'upstream: " },
    { "POST /proxies {'name':'a','upstream':'localhost:5','listen':':5'}",
      "400 {'error':'listen and upstream" },
    { "POST /proxies {'name':'a','upstream':'h:1','protocol':'udp'}",
      "400 {'error':'protocol was" },
    { "POST /proxies {'name':'a','upstream':'h:1','rules':['drop']}", "400 {'error':'rule 1: " },
    { "POST /proxies {'name':'a','upstream':'h:1','listen':':13'}", "500 {'error':'taken'" },
    { "POST /proxies " DB "}", "409 {'error':'proxy already exists','status':409}" },
    { "POST /proxies/db {'enabled':'no'}", "400 {'error':'bad request body: enabled must be" },
    { "POST /proxies/db {'enabled':false,'listen':'x:y'}", "400 {'error':'listen: " },
    { "POST /populate {}", "400 {'error':'bad request body: a list of proxies must be an array" },
    { "POST /populate [{'name':'a','upstream':'h:1'},{'name':'b'}]",
      "400 {'error':'missing required field: upstream at proxy 2','status':400,'proxies':[]}" },
    { "POST /proxies/db/toxics {'type':'x','stream':'x'}",
      "400 {'error':'stream was invalid, can be either upstream or downstream'" },
    { "POST /proxies/db/toxics {'type':'x','name':'lag'}", "400 {'error':'invalid toxic type'" },
    { "POST /proxies/db/toxics {'type':'noop','name':'lag','attributes':1}",
      "409 {'error':'toxic already exists'" },
    { "POST /proxies/db/toxics {'type':'timeout','attributes':{'timeout':100.0}}", "400" },
    { "POST /proxies/db/toxics {'type':'timeout','attributes':{'timeout':'100'}}", "400" },
    { "POST /proxies/db/toxics {'type':'noop','toxicity':1e999}", "400" },
    { "PATCH /proxies/db/toxics/lag {'toxicity':0,'attributes':{'latency':1,'jitter':1.5}}",
      "400" },
    { "POST /proxies/db/rules {}", "400 {'error':'missing required field: rule'" },
    { "POST /proxies/db/rules {'rule':'drop akc'}", "400 {'error':'unknown target" },
};

TEST_EACH(a_refused_request_says_why_and_changes_nothing, refusals)
{
    set_up();
    g_autofree char *before = g_strdup(ask("GET /proxies"));
    const char *answer = ask(refusals[_i].request);
    ck_assert_msg(g_str_has_prefix(answer, refusals[_i].answer), "%s", answer);
    ck_assert_str_eq(ask("GET /proxies"), before);
}

static const struct {
    const char *request;
    const char *answer; /* a part of it */
} successes[] = {
    { "GET /version", "200 {'version': '2.12.0'" },
    { "POST /metrics", "200 # HELP" },
    { "GET /proxies", "200 {'db':" DB },
    { "GET /proxies/%64b/toxics", "200 [" LAG_SHOWN("'latency':0,'jitter':5", "1") "]" },
    { "GET /proxies/db/connections", "200 []" },
    { "POST /proxies {'NAME':'a','Upstream':':1','enabled':null,'other':1}",
      "201 {'name':'a','listen':'127.0.0.1:99','upstream':'127.0.0.1:1','enabled':true," },
    { "POST /proxies {'name':'a','upstream':'h:1','listen':'localhost:0'}", "'127.0.0.1:99'" },
    { "POST /proxies {'name':'a','upstream':'h:1','listen':':5'}", "'0.0.0.0:5'" },
    { "POST /proxies {'name':'a','upstream':'h:1','toxics':[{'type':'noop'}]}", "'toxics':[]" },
    { "POST /proxies {'name':'a','upstream':'h:1','rules':['drop ack']}", "'protocol':'postgres'" },
    { "PATCH /proxies/db {'name':'x','upstream':'i:2'}",
      "200 {'name':'db','listen':'127.0.0.1:7','upstream':'i:2','enabled':true,'toxics':[{" },
    { "POST /proxies/db/toxics {'name':'','type':'slicer','stream':'UpStream','attributes':null}",
      "200 {'attributes':{'average_size':0,'size_variation':0,'delay':0},"
      "'name':'slicer_UpStream','type':'slicer','stream':'UpStream','toxicity':1}" },
    { "POST /proxies/db/toxics {'type':'limit_data','attributes':{'bytes':9223372036854775807}}",
      "'bytes':9223372036854775807}" },
    { "POST /proxies/db/toxics/lag {'type':'noop','toxicity':0.3,'attributes':{'Latency':9}}",
      "200 " LAG_SHOWN("'latency':9,'jitter':5", "0.3") },
    { "POST /proxies/db/rules {'rule':'drop ack'}",
      "201 {'id':1,'rule':'drop ack','matched':0,'fired':0}" },
    { "POST /populate []", "201 {'proxies':[]}" },
    { "POST /populate [" DB ",'enabled':false}]", "'enabled':true,'toxics':[{" },
    { "POST /populate [{'name':'db','listen':'127.0.0.1:8','upstream':'h:1'}]", "'toxics':[]" },
    { "POST /populate [{'name':'a','upstream':'h:1'},{'name':'a','upstream':'h:2'}]",
      "{'proxies':[{'name':'a','listen':'127.0.0.1:99','upstream':'h:2','enabled':true,'toxics':[]}"
      "]}" },
};

TEST_EACH(a_request_is_answered_as_toxiproxy_would, successes)
{
    set_up();
    assert_contains(ask(successes[_i].request), successes[_i].answer);
}

TEST(upstream_toxics_are_listed_first)
{
    set_up();
    ask("POST /proxies/db/toxics {'type':'noop','stream':'upstream'}");
    assert_contains(ask("GET /proxies/db/toxics"), "200 [{'attributes':{},'name':'noop_upstream'");
}

TEST(an_update_that_moves_nothing_does_not_restart)
{
    set_up();
    ask("POST /proxies/db {'listen':'localhost:7','upstream':'h:1','enabled':true}");
    ck_assert_uint_eq(listens, 1);
}

TEST(populate_keeps_and_reports_what_came_before_a_failure)
{
    ck_assert_str_eq(ask("POST /populate [" DB "},{'name':'a','upstream':'h:1','listen':':13'}]"),
                     "500 {'error':'taken','status':500,'proxies':[" DB_SHOWN "]}");
}

TEST(reset_enables_and_takes_every_fault_away)
{
    set_up();
    ask("POST /proxies/db/rules {'rule':'drop ack'}");
    assert_contains(ask("POST /proxies/db {'enabled':false}"), "'enabled':false");
    ck_assert_str_eq(ask("POST /reset"), "204");
    assert_contains(ask("GET /proxies/db"), "'enabled':true,'protocol':'postgres','toxics':[]}");
    ck_assert_str_eq(ask("GET /proxies/db/rules"), "200 []");
}

TEST(any_name_can_be_reached_and_stays_text)
{
    ask("POST /proxies {'name':'a/b+ \\'\\n\\\\','upstream':'h:1'}");
    assert_contains(ask("GET /metrics"), "walfault_connections{proxy='a/b+ \\'\\n\\\\'} 0\n");
    ck_assert_str_eq(ask("DELETE /proxies/a%2Fb+%20%22%0A%5C"), "204");
    ck_assert_str_eq(ask("GET /proxies"), "200 {}");
}

TEST(proxies_and_toxics_have_limits)
{
    set_up();
    for (int i = 1; i <= MEMBERS_MAX; i++) {
        g_autofree char *proxy = g_strdup_printf("POST /proxies {'name':'%d','upstream':':1'}", i);
        g_autofree char *toxic =
            g_strdup_printf("POST /proxies/db/toxics {'name':'%d','type':'noop'}", i);
        require(!strstr(ask(proxy), "limit of 1000") == (i < MEMBERS_MAX), "proxy %d", i);
        require(!strstr(ask(toxic), "limit of 100") == (i < TOXICS_MAX), "toxic %d", i);
    }
}
