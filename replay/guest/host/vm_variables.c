#include "replay/guest/host/host.h"

#define DEFINE(name) uint64_t gHotSpotVM##name;
SF_VM_VARIABLES(DEFINE)

void sf_export_vm_variables(const struct sf_vm_variables *values)
{
#define COPY(name) gHotSpotVM##name = values->name;
    SF_VM_VARIABLES(COPY)
}
