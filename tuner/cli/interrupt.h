/* Ctrl-C, SIGTERM and SIGHUP end the program at once, by that same signal, along with every process that it started. */
#ifndef TUNER_CLI_INTERRUPT_H
#define TUNER_CLI_INTERRUPT_H

/* main calls this. A signal that was ignored when the program started, as under nohup, stays ignored. */
void interrupt_watch(void);

/* What to say on stderr as the program ends. The text must outlive it. */
void interrupt_set_farewell(const char *text);

/* Between these two, on one thread, the end waits, though for a second at most: for a write that is better finished
 * than rolled back. */
void interrupt_hold(void);
void interrupt_release(void);

#endif
