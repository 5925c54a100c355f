/* The folder that a report is written into. The first failure is kept, and site_finish reports it. */
#ifndef TUNER_REPORT_SITE_H
#define TUNER_REPORT_SITE_H

#include "harness/base/error.h"

#define FIGURES_FOLDER "figures"

typedef struct Site Site;

/* Fails if there is no gnuplot, before it makes anything. */
Site *site_new(const char *folder, GError **error);
void site_free(Site *site);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Site, site_free)

/* A name for a file, made from any text, that no other text has. The caller frees it. */
char *site_name(const char *text);

void site_add_page(Site *site, const char *name, const GString *html);

/* Adds FIGURES_FOLDER/NAME.gp. */
void site_add_script(Site *site, const char *name, const GString *script);

/* Runs the scripts. */
bool site_finish(Site *site, GError **error);

#endif
