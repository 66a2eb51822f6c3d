/* Any bytes, as a data file, are refused or give arrays that keep the promises of dataset.h. */
#include "runtime/data/dataset.h"
#include "tests/fuzz/fuzz.h"

#include <assert.h>
#include <math.h>
#include <string.h>

static void check_array(const funnel_data *data, const DataArray *array) {
    size_t size = 1;
    for (int axis = 0; axis < array->rank; axis++) size *= array->dims[axis];
    assert(size == array->size);
    for (size_t i = 1; i < array->label_count; i++)
        assert(strcmp(array->labels[i - 1], array->labels[i]) < 0);
    for (size_t i = 0; array->labels && i < size; i++)
        assert(isnan(array->values[i]) || (array->values[i] >= 1 && array->values[i] <= array->label_count));
    assert(!array->labels || !isnan(array->values[array->first_text]));
    Text place = {0};
    if (size) dataset_describe_cell(data, array, size - 1, &place);
    text_clear(&place);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    funnel_data *data = funnel_data_new();
    funnel_error error;
    funnel_data_read(data, fuzz_file(bytes, size), &error);
    char *assignment = strndup((const char *)bytes, size);
    if (assignment) funnel_data_set(data, assignment, &error);
    free(assignment);
    for (size_t i = 0; i < dataset_count(data); i++)
        if (!dataset_array(data, i)->problem) check_array(data, dataset_array(data, i));
    funnel_data_free(data);
    return 0;
}
