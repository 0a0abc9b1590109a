#include "oracle/judge/names.h"

#include "oracle/judge/hash.h"

#include <ctype.h>

struct text {
    const char *start;
    size_t size;
};

/* Hidden classes end in "+0x…" in the VM, ".0x…" in JVMTI and "/0x…" in jstack. Before JDK 15,
 * JVMTI and jstack append a slash and a number that the VM's name lacks. Returns the index of
 * the separator, or the size. */
static size_t find_suffix(struct text type)
{
    size_t at = type.size;
    while (at > 0 && (isxdigit((unsigned char)type.start[at - 1]) || type.start[at - 1] == 'x'))
        at--;
    bool is_suffix = at > 0 && at < type.size && isdigit((unsigned char)type.start[at]) &&
                     strchr("+./", type.start[at - 1]);
    return is_suffix ? at - 1 : type.size;
}

static uint64_t key_of(struct text type, struct text method, const char *signature,
                       enum sf_name_detail detail)
{
    size_t suffix = find_suffix(type);
    uint64_t key = sf_hash_text(sf_hash_text(0, type.start, suffix), method.start, method.size);
    if (detail == SF_NAME_SHORT)
        return key;
    if (suffix < type.size && type.start[suffix] != '/')
        key = sf_hash_text(key, type.start + suffix + 1, type.size - suffix - 1);
    return sf_hash_text(key, signature, strlen(signature));
}

/* A method's name and signature hold no dot, but its name may hold a parenthesis. */
uint64_t sf_key_of_name(const char *name, enum sf_name_detail detail)
{
    const char *dot = strrchr(name, '.');
    const char *method = dot ? dot + 1 : name;
    const char *signature = strrchr(method, '(');
    if (!signature)
        signature = method + strlen(method);
    return key_of((struct text){name, dot ? (size_t)(dot - name) : 0},
                  (struct text){method, (size_t)(signature - method)}, signature, detail);
}

uint64_t sf_key_of_description(const struct sf_description *names, enum sf_name_detail detail)
{
    return key_of((struct text){names->class_name, strlen(names->class_name)},
                  (struct text){names->name, strlen(names->name)}, names->signature, detail);
}
