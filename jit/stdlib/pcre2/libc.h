/* As much of the C library as PCRE2 uses. It stands in for each of the standard headers. */
#ifndef HOWDAH_LIBC_H
#define HOWDAH_LIBC_H

#include <stddef.h>
#include <stdint.h>

/* These are in src/lib.rs. */
#define malloc howdah_malloc
#define free howdah_free
#define memchr howdah_memchr
void *malloc(size_t size);
void free(void *block);
void *memchr(const void *bytes, int byte, size_t length);

/* These come with Rust. */
int memcmp(const void *one, const void *other, size_t length);
void *memcpy(void *to, const void *from, size_t length);
void *memmove(void *to, const void *from, size_t length);
void *memset(void *to, int byte, size_t length);
size_t strlen(const char *text);

#define abort __builtin_trap

static inline int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static inline int tolower(int c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }
static inline int ispunct(int c) {
    return c > ' ' && c < 127 && !(c >= '0' && c <= '9') && !(tolower(c) >= 'a' && tolower(c) <= 'z');
}

#endif
