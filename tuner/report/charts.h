/* The report's figures. Each puts itself on the page if there is anything to draw. */
#ifndef TUNER_REPORT_CHARTS_H
#define TUNER_REPORT_CHARTS_H

#include "tuner/report/page.h"

/* For each precision: bandwidth or FLOP/s against size, whichever limits the op, beside the default, a copy and peers.
 */
void chart_throughput(Page *page, const Group *group);

/* `trials` is what store_fastest gives for the group's fullest case. */
void chart_heat(Page *page, const Group *group, const GArray *trials);

void chart_outcomes(Page *page, const Group *group);
void chart_errors(Page *page, const Group *group);
void chart_roofline(Page *page, const Gpu *gpu);

/* Over the cases that both have won. */
void chart_versus(Page *page, const Gpu *gpu, const Gpu *other);

/* Of one op, or of all if `op` is NULL. */
void chart_history(Page *page, const Gpu *gpu, const char *op);

#endif
