/* Faults of the publisher. The consumer's supervisor waits until it is back. */
#include "harness/verify/runner/inject.h"
#include "harness/verify/runner/sentinel.h"

/* A walsender that is shutting down answers each ACK at once with another request. */
enum { ACK_PAUSE_US = 20000 };

static bool has_stopped(struct runner *runner, void *data G_GNUC_UNUSED)
{
    return server_has_stopped(runner->servers->publisher);
}

/* If it has not stopped after `wait_us`, the connection that holds it up is ended. */
static void restart_publisher(struct runner *runner, enum shutdown_mode mode, int64_t wait_us)
{
    struct server *publisher = runner->servers->publisher;
    consumer_allow_start(runner->consumer, false);
    source_proxy_pace_acks(runner->source, ACK_PAUSE_US);
    if (mode == SHUTDOWN_FAST)
        source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    server_request_stop(publisher, mode, runner_error(runner));
    bool is_prompt = WAIT(runner, has_stopped, .for_us = wait_us);
    if (is_prompt)
        RECORD(runner->recorder, FACT_SHUT_DOWN);
    if (!is_prompt || mode == SHUTDOWN_IMMEDIATE)
        source_proxy_end(runner->source, CLOSURE_RESET, NULL, NULL);
    if (!WAIT(runner, has_stopped, .for_us = runner->settings->patience_us))
        server_request_stop(publisher, SHUTDOWN_IMMEDIATE, runner_error(runner));
    loop_wait(runner->context->loop, server_has_stopped, publisher, step_deadline());
    source_proxy_pace_acks(runner->source, 0);
    if (!runner_is_over(runner))
        server_start(publisher, step_deadline(), runner_error(runner));
}

static void inject_restart(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    restart_publisher(runner, SHUTDOWN_FAST, SHUTDOWN_US + runner_reaction_us(runner));
}

static void inject_crash(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    restart_publisher(runner, SHUTDOWN_IMMEDIATE, runner->settings->patience_us);
}

static void probe_shutdown(struct runner *runner, const struct fault *fault)
{
    int64_t wait_us =
        runner->settings->patience_us / SLOW_TIMER_DIVISOR + runner_reaction_us(runner);
    source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    if (!sentinel_send_through(runner, 0).sentinels ||
        !writer_pass_time(&runner->writer, &(uint64_t){ 0 }, runner_error(runner)))
        return;
    probe_begin(runner, fault, wait_us, 0);
    restart_publisher(runner, SHUTDOWN_FAST, wait_us);
    probe_end(runner);
}

static void write_into_gap(struct runner *runner)
{
    writer_repeat(&runner->writer, runner->context->workload->sentinel, HARNESS_WRITES, 1,
                  runner_error(runner));
    RECORD(runner->recorder, FACT_GAP);
}

static void inject_new_slot(struct runner *runner, const struct fault *fault)
{
    inject_kill(runner, fault);
    write_into_gap(runner);
    if (!runner_is_over(runner) &&
        server_drop_slots(runner->servers->publisher, runner_error(runner)))
        writer_create_slot(&runner->writer, runner->source->slot, runner->settings->plugin,
                           runner_error(runner));
}

static void inject_failover(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    consumer_allow_start(runner->consumer, false);
    if (!servers_fail_over(runner->servers, runner_error(runner)))
        return;
    write_into_gap(runner);
    source_proxy_listen(runner->source, runner->servers->publisher, runner_error(runner));
}

static bool set_standby_names(struct runner *runner, const char *statement)
{
    struct server *publisher = runner->servers->publisher;
    return server_execute(publisher, statement, NULL, runner_error(runner)) &&
           server_execute(publisher, "select pg_reload_conf()", NULL, runner_error(runner));
}

/* A commit waits once the server has read the setting, and until then it does not. */
static bool commit_waits(struct runner *runner, struct sql *session)
{
    g_autofree char *text = writer_fill(&runner->writer, runner->context->workload->sentinel);
    sql_send(session, text, NULL);
    g_autoptr(PGresult) result = sql_await(session, deadline_in(REACTION_US));
    if (result && sql_error_code(result))
        set_error(runner_error(runner), STATUS_NO_VERDICT, "%s", PQresultErrorMessage(result));
    return !result;
}

static void inject_read_back(struct runner *runner, const struct fault *fault G_GNUC_UNUSED)
{
    source_proxy_set_breakpoint(runner->source, LET_ALL_PASS);
    struct sql *session = servers_session(runner->servers, 0, runner_error(runner));
    if (!session ||
        !set_standby_names(runner, "alter system set synchronous_standby_names = 'wf_absent'"))
        return;
    int64_t deadline_us = deadline_in(SERVER_STEP_US);
    while (!runner_is_over(runner) && !commit_waits(runner, session) &&
           g_get_monotonic_time() < deadline_us)
        continue;
    RECORD(runner->recorder, FACT_AWAITING);
    WAIT(runner, .quiet_us = 2 * runner_reaction_us(runner));
    if (set_standby_names(runner, "alter system reset synchronous_standby_names") && session->busy)
        PQclear(sql_await(session, step_deadline()));
}

const struct injector publisher_faults[] = {
    { "read-back", inject_read_back },
    { "restart", inject_restart },
    { "crash", inject_crash },
    { "shutdown", probe_shutdown },
    { "new-slot", inject_new_slot },
    { "failover", inject_failover },
    { 0 },
};
