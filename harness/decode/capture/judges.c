#include "harness/decode/capture/judges.h"

static void on_packet(void *context, const struct conversation *conversation)
{
    struct judges *judges = context;
    if (judges->audit.audit)
        capture_audit_packet(&judges->audit, conversation);
    if (judges->diagnosis.diagnoser)
        capture_diagnosis_packet(&judges->diagnosis, conversation);
}

static void on_event(void *context, const struct conversation *conversation,
                     const struct frame *frame, const struct wal_event *event)
{
    struct judges *judges = context;
    if (judges->audit.audit)
        capture_audit_event(&judges->audit, conversation, frame, event);
    if (judges->diagnosis.diagnoser)
        capture_diagnosis_event(&judges->diagnosis, conversation, frame, event);
}

static void on_record(void *context, const struct conversation *conversation, enum side from,
                      enum record_kind kind)
{
    capture_diagnosis_record(&((struct judges *)context)->diagnosis, conversation, from, kind);
}

static void on_close(void *context, const struct conversation *conversation)
{
    struct judges *judges = context;
    if (judges->audit.audit)
        capture_audit_close(&judges->audit, conversation);
    if (judges->diagnosis.diagnoser)
        capture_diagnosis_close(&judges->diagnosis, conversation);
}

struct capture_sink judges_init(struct judges *judges, struct audit *audit,
                                struct diagnoser *diagnoser,
                                void (*remark)(void *judges, const char *text, bool is_flaw))
{
    *judges = (struct judges){ .audit.audit = audit };
    capture_diagnosis_init(&judges->diagnosis, diagnoser);
    return (struct capture_sink){ .event = on_event,
                                  .remark = remark,
                                  .packet = on_packet,
                                  .record = diagnoser ? on_record : NULL,
                                  .close = on_close,
                                  .context = judges,
                                  .takes_heads = !audit };
}

void judges_clear(struct judges *judges)
{
    capture_diagnosis_clear(&judges->diagnosis);
}
