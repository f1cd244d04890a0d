#pragma once

#include <stdio.h>

// Counts in the caller's variable `failures`.
#define CHECK(condition) \
    (void)((condition) || (printf("%s:%d: %s\n", __FILE__, __LINE__, #condition), ++failures))
#define CALL(call) CHECK((call) == hipSuccess)
