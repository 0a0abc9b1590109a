/* What `surefoot check` and the child process that runs a guest walker say to each other.
 *
 * For each walk the parent fills in shared memory, and sends one byte over a socket. The child
 * replies with a string: empty after a walk, and otherwise why it cannot walk at all. */
#ifndef SF_REPLAY_GUEST_HOST_PROTOCOL_H
#define SF_REPLAY_GUEST_HOST_PROTOCOL_H

#include "surefoot_guest.h"

#define SF_GUEST_MAX_FRAMES 65536
#define SF_MAX_MAPPINGS 16384
#define SF_MAX_READABLE_RANGES (1U << 18)
#define SF_MAX_NEW_STUBS 16384
#define SF_MAX_LIBRARIES 16384
#define SF_GUEST_NAME_SIZE 256

// clang-format off
#define SF_VM_VARIABLES(X) \
    X(Structs) X(StructEntryArrayStride) X(StructEntryTypeNameOffset) \
    X(StructEntryFieldNameOffset) X(StructEntryTypeStringOffset) X(StructEntryIsStaticOffset) \
    X(StructEntryOffsetOffset) X(StructEntryAddressOffset) \
    X(Types) X(TypeEntryArrayStride) X(TypeEntryTypeNameOffset) X(TypeEntrySuperclassNameOffset) \
    X(TypeEntryIsOopTypeOffset) X(TypeEntryIsIntegerTypeOffset) X(TypeEntryIsUnsignedOffset) \
    X(TypeEntrySizeOffset) \
    X(IntConstants) X(IntConstantEntryArrayStride) X(IntConstantEntryNameOffset) \
    X(IntConstantEntryValueOffset) \
    X(LongConstants) X(LongConstantEntryArrayStride) X(LongConstantEntryNameOffset) \
    X(LongConstantEntryValueOffset)
// clang-format on

/* The gHotSpotVM* variables, by the rest of their names. */
struct sf_vm_variables {
#define SF_MEMBER(name) uint64_t name;
    SF_VM_VARIABLES(SF_MEMBER)
#undef SF_MEMBER
};

struct sf_failed_read {
    uint64_t address;
    uint8_t has_happened;
};

/* The guest can write anything here. */
struct sf_walk_report {
    uint64_t snapshot;
    uint64_t count;
    uint32_t end;                /* enum sf_end */
    uint8_t is_starting;         /* the guest's library is loading, or in its `start` */
    uint8_t has_declined;        /* its `start` returned false */
    struct sf_failed_read fault; /* the walk's latest */
    struct sf_frame frames[SF_GUEST_MAX_FRAMES];
};

struct sf_mapping {
    uint64_t address, size;
    uint64_t offset; /* in the memory file */
};

/* The start of the memory file. The host maps all of these, with no access but to the exchange. */
struct sf_layout_header {
    uint64_t exchange; /* the address of the struct sf_exchange */
    uint64_t mapping_count;
    struct sf_mapping mappings[SF_MAX_MAPPINGS]; /* by address */
};

struct sf_access_change {
    uint64_t address, size;
    bool opens;
};

struct sf_new_stub {
    uint64_t start;
    int size;
    char name[SF_GUEST_NAME_SIZE];
};

/* Its pointers are the host's. */
struct sf_exchange {
    /* For the host's first walk. */
    struct sf_vm_variables variables;
    struct sf_guest_jvm jvm;
    char release[SF_GUEST_NAME_SIZE];
    struct sf_guest_library libraries[SF_MAX_LIBRARIES];
    char library_names[SF_MAX_LIBRARIES][SF_GUEST_NAME_SIZE];

    /* For each walk. */
    size_t change_count;
    struct sf_access_change changes[2 * SF_MAX_READABLE_RANGES];
    size_t stub_count;
    struct sf_new_stub stubs[SF_MAX_NEW_STUBS];
    struct sf_guest_sample sample;
    struct sf_guest_range readable[SF_MAX_READABLE_RANGES];
    uint64_t call_stack, call_stack_size; /* where the guest's own frames go */

    struct sf_walk_report report;
};

#endif
