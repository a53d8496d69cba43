// Assertions that say where they failed, and exit.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "farfield.h"

#define CHECK(condition)                                                                         \
    do {                                                                                         \
        if (!(condition)) {                                                                      \
            fprintf(stderr, "%s:%d: %s\nlast error: %s\n", __FILE__, __LINE__, #condition,       \
                    farfield_error_message());                                                   \
            exit(1);                                                                             \
        }                                                                                        \
    } while (0)

#define OK(call) CHECK((call) == FARFIELD_OK)

// The call ends with this status, and a message that has these words in it.
#define FAILS(call, status, words)                                                               \
    CHECK((call) == (status) && strstr(farfield_error_message(), (words)) != NULL)
