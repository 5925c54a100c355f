/* The report's two kinds of page. */
#ifndef TUNER_REPORT_PAGES_H
#define TUNER_REPORT_PAGES_H

#include "tuner/report/page.h"

void write_front_page(Site *site, const Survey *survey);

/* `groups` are the op's, on every GPU. */
bool write_op_page(Site *site, const Survey *survey, const Group *const *groups, guint count, GError **error);

#endif
