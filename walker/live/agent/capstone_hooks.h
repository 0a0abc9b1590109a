/* Keeps Capstone from calling malloc or vsnprintf, which a signal handler may not. */
#ifndef SF_AGENT_CAPSTONE_HOOKS_H
#define SF_AGENT_CAPSTONE_HOOKS_H

/* Holds for the whole copy of Capstone, so the agent links one of its own. Disassembled text keeps
 * its words and punctuation, on which decoding depends, and loses its numbers. */
void sf_capstone_hooks_install(void);

#endif
