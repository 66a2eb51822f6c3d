/* Any bytes, as a sampler program, are refused or accepted. It is not run, since it may rightly take for
 * ever. */
#include "funnel/sample.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    char *program = strndup((const char *)bytes, size);
    funnel_scale scale;
    unsigned needs;
    funnel_error error;
    funnel_sample_needs(&(funnel_sample_options){.sampler = program, .threads = 1}, &scale, &needs, &error);
    free(program);
    return 0;
}
