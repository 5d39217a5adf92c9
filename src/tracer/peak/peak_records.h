// The `peak` and `refusal` records, as docs/reference/run-file.md describes them. Both functions need `stacks_lock`.
#pragma once
#include "../stacks/stacks.h"

void write_peak_record(void);
void write_refusal_record(size_t size, uint32_t stack);
