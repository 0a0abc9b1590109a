/* What Surefoot can do on a JDK beyond a bare walk. Elsewhere it does without a missing entry, and
 * says nothing. Here that is a finding. */
#ifndef SF_REPLAY_VALIDATE_ABILITIES_H
#define SF_REPLAY_VALIDATE_ABILITIES_H

#include "replay/validate/validation.h"

struct sf_vm;

/* Holds the JVM's tables to needs.def, and looks for its list of stubs. */
void sf_check_needs(struct sf_validation *validation, const struct sf_vm *vm);

/* Adds to the report. `failure` says why it is lost, and `skipped` why it could not be checked; or
 * they are NULL. */
void sf_note_ability(struct sf_validation *validation, const char *name, const char *checked_in,
                     const char *failure, const char *skipped);

#endif
