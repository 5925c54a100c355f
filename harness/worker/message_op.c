#include "harness/op/plan.h"
#include "harness/worker/message.h"

void message_put_op(Message *message, const Op *op) {
    message_put_text(message, op->id.hex);
    message_put_text(message, op->text);
    message_put_text(message, op->path);
}

const Op *message_take_op(Message *message, GError **error) {
    static GData *known;
    const char *id = message_take_text(message);
    const char *text = message_take_text(message);
    const char *path = message_take_text(message);

    Op *op = g_datalist_get_data(&known, id);
    if (!op) op = op_parse(text, path, error);
    if (!op) return NULL;
    g_datalist_set_data(&known, id, op);
    return plan_load(op, error) ? op : NULL;
}
