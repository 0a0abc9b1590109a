/* For the other parts: the libraries of a process, from their files or from memory. */
#ifndef SF_API_IMAGE_H
#define SF_API_IMAGE_H

#include "walker/api/base.h"
#include "walker/image/demangle.h"
#include "walker/image/library.h"
#include "walker/image/macho_format.h"
#include "walker/image/process.h"
#include "walker/image/sort.h"

#endif
