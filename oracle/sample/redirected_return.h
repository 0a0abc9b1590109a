/* To preempt a virtual thread, the VM points its own return address at the start of a stub. Its
 * caller is still where it called, which libunwind cannot know. */
#ifndef SF_ORACLE_SAMPLE_REDIRECTED_RETURN_H
#define SF_ORACLE_SAMPLE_REDIRECTED_RETURN_H

#include "oracle/jvm/native_truth.h"

/* Leaves such a frame with its sp alone. */
void sf_forget_redirected_return(struct sf_native_truth *native);

#endif
