#include "tuner/exchange/peers.h"

#include <string.h>

#include "tuner/cli/options.h"

bool peers_recognize(const GString *text) {
    const char *start = strchrnul(text->str, '{');
    return g_strstr_len(start, strchrnul(start, '\n') - start, "\"peer\"") && !strstr(start, "\"tune_params_keys\"") &&
           !strstr(start, "\"invalidity\"");
}

static bool read_time(json_t *object, PeerTime *time, GError **error) {
    const char *dtype = NULL;
    json_error_t problem;
    if (json_unpack_ex(object, &problem, 0, "{ss ss ss s{} ss sF s?{} s?[]}", "peer", &time->peer, "op", &time->op,
                       "dtype", &dtype, "shape", "device", &time->device, "time_us", &time->time_us, "attrs",
                       "with") != 0)
        return fail_input(error, "a peer's time needs peer, op, dtype, shape, device and time_us: %s", problem.text);
    if (time->time_us <= 0) return fail_input(error, "'time_us' must be above 0");

    make_whole_numbers_integers(json_object_get(object, "shape"));
    time->shape = json_object_get(object, "shape");
    time->attrs = json_object_get(object, "attrs");
    time->with = json_object_get(object, "with");
    return options_parse_dtype(dtype, &time->dtype, error);
}

GArray *peers_read(const json_t *lines, const char *path, GError **error) {
    g_autoptr(GArray) times = g_array_new(FALSE, FALSE, sizeof(PeerTime));
    for (size_t i = 0; i < json_array_size(lines); i++) {
        if (json_is_null(json_array_get(lines, i))) continue;
        PeerTime time;
        if (!read_time(json_array_get(lines, i), &time, error)) {
            g_prefix_error(error, "%s:%zu: ", path, i + 1);
            return NULL;
        }
        g_array_append_val(times, time);
    }
    return g_steal_pointer(&times);
}
