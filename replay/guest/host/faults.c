#include "replay/guest/host/host.h"

#include <signal.h>

static struct sf_failed_read *latest_fault;
static struct sigaction guest_action;

static void note(const siginfo_t *info)
{
    /* Other codes, as for a non-canonical pointer or kill(), come with no address. */
    bool has_address = info->si_code == SEGV_MAPERR || info->si_code == SEGV_ACCERR;
    *latest_fault = (struct sf_failed_read){(uint64_t)info->si_addr, has_address};
}

static void on_unhandled_fault(int number, siginfo_t *info, void *context)
{
    (void)context;
    note(info);
    signal(number, SIG_DFL);
    raise(number);
}

static void before_guest_handler(int number, siginfo_t *info, void *context)
{
    note(info);
    if (guest_action.sa_flags & SA_SIGINFO)
        guest_action.sa_sigaction(number, info, context);
    else
        guest_action.sa_handler(number);
}

void sf_faults_init(struct sf_failed_read *fault)
{
    latest_fault = fault;
    struct sigaction action = {.sa_sigaction = on_unhandled_fault, .sa_flags = SA_SIGINFO};
    /* Not SA_ONSTACK: a guest may keep these flags, and expect its handler on the walk's stack. */
    sigaction(SIGSEGV, &action, NULL);
}

void sf_faults_watch_guest(void)
{
    sigaction(SIGSEGV, NULL, &guest_action);
    if (guest_action.sa_handler == SIG_DFL || guest_action.sa_handler == SIG_IGN ||
        guest_action.sa_sigaction == on_unhandled_fault)
        return;
    struct sigaction action = guest_action;
    action.sa_sigaction = before_guest_handler;
    action.sa_flags |= SA_SIGINFO;
    sigaction(SIGSEGV, &action, NULL);
}
