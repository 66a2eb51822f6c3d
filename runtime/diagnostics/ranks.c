/* Values are mapped to short keys that keep their order, and sorted by two counting passes. The few values
 * that share a key are then sorted again, with keys spread over their own range. */
#include "runtime/diagnostics/ranks.h"

#include "runtime/special/special.h"

#include <math.h>
#include <string.h>

enum { MAX_DIGIT_BITS = 11, INSERTION_LIMIT = 24, INDEX_BITS = 32 };

bool sorter_init(Sorter *sorter, size_t count, Arena *arena) {
    *sorter = (Sorter){
        .sorted = {ARENA_NEW(arena, double, count), ARENA_NEW(arena, uint32_t, count), 0},
        .folded = {ARENA_NEW(arena, double, count), ARENA_NEW(arena, uint32_t, count), 0},
        .items = ARENA_NEW(arena, uint64_t, count),
        .spare = ARENA_NEW(arena, uint64_t, count),
    };
    return sorter->sorted.values && sorter->sorted.indices && sorter->folded.values &&
           sorter->folded.indices && sorter->items && sorter->spare;
}

static int bit_length(uint64_t number) {
    return 64 - __builtin_clzll(number | 1);
}

static int digit_bits(size_t count) {
    int bits = bit_length(count) - 2;
    return bits < 4 ? 4 : bits > MAX_DIGIT_BITS ? MAX_DIGIT_BITS : bits;
}

/* An item is a key of two digits above an index. */
static void sort_items(uint64_t *items, uint64_t *spare, size_t count, int bits) {
    uint32_t starts[2][1 << MAX_DIGIT_BITS], mask = (1u << bits) - 1;
    int high = INDEX_BITS + bits;
    for (int digit = 0; digit < 2; digit++) memset(starts[digit], 0, sizeof **starts << bits);
    for (size_t i = 0; i < count; i++) {
        starts[0][items[i] >> INDEX_BITS & mask]++;
        starts[1][items[i] >> high]++;
    }
    for (uint32_t bucket = 0, low_total = 0, high_total = 0; bucket <= mask; bucket++) {
        uint32_t low_size = starts[0][bucket], high_size = starts[1][bucket];
        starts[0][bucket] = low_total;
        starts[1][bucket] = high_total;
        low_total += low_size;
        high_total += high_size;
    }
    for (size_t i = 0; i < count; i++) spare[starts[0][items[i] >> INDEX_BITS & mask]++] = items[i];
    for (size_t i = 0; i < count; i++) items[starts[1][spare[i] >> high]++] = spare[i];
}

/* The bits of a double as a number that rises with it. */
static uint64_t ordered_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ull << 63;
}

static void sort_by_insertion(double *values, uint32_t *indices, size_t count) {
    for (size_t i = 1; i < count; i++) {
        double value = values[i];
        uint32_t index = indices[i];
        size_t at = i;
        for (; at && values[at - 1] > value; at--) {
            values[at] = values[at - 1];
            indices[at] = indices[at - 1];
        }
        values[at] = value;
        indices[at] = index;
    }
}

static void sort_crowd(Sorter *sorter, const double *values, size_t first, size_t count);

/* Sorts the items of a range, whose keys are set, into sorter->sorted. */
static void sort_range(Sorter *sorter, const double *values, size_t first, size_t count) {
    uint64_t *items = sorter->items;
    size_t end = first + count;
    sort_items(items + first, sorter->spare, count, digit_bits(count));
    for (size_t i = first; i < end; i++) {
        sorter->sorted.indices[i] = (uint32_t)items[i];
        sorter->sorted.values[i] = values[(uint32_t)items[i]];
    }
    for (size_t i = first + 1; i < end; i++) {
        if (sorter->sorted.values[i] >= sorter->sorted.values[i - 1]) continue;
        size_t start = i - 1;
        uint64_t key = items[i] >> INDEX_BITS;
        while (start > first && items[start - 1] >> INDEX_BITS == key) start--;
        while (i + 1 < end && items[i + 1] >> INDEX_BITS == key) i++;
        sort_crowd(sorter, values, start, i + 1 - start);
        items[i] = UINT64_MAX; /* its new key must not be taken for that of the next crowd */
    }
}

/* Keys come from the values' bits here, so each level uses up at least 8 of the 64, however wild the scale.
 */
static void sort_crowd(Sorter *sorter, const double *values, size_t first, size_t count) {
    double *crowd = sorter->sorted.values + first;
    uint32_t *indices = sorter->sorted.indices + first;
    if (count <= INSERTION_LIMIT) {
        sort_by_insertion(crowd, indices, count);
        return;
    }
    uint64_t low = UINT64_MAX, high = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = ordered_bits(crowd[i]);
        if (bits < low) low = bits;
        if (bits > high) high = bits;
    }
    int shift = bit_length(high - low) - 2 * digit_bits(count);
    if (shift < 0) shift = 0;
    for (size_t i = 0; i < count; i++)
        sorter->items[first + i] = (ordered_bits(crowd[i]) - low) >> shift << INDEX_BITS | indices[i];
    sort_range(sorter, values, first, count);
}

void sorter_sort(Sorter *sorter, const double *values, size_t count, double low, double high) {
    double scale = ((1 << 2 * digit_bits(count)) - 1) / (high - low);
    if (!isfinite(scale) || scale == 0) low = scale = 0;
    for (size_t i = 0; i < count; i++)
        sorter->items[i] = (uint64_t)(int64_t)((values[i] - low) * scale) << INDEX_BITS | i;
    sorter->sorted.count = count;
    sort_range(sorter, values, 0, count);
}

/* Distances rise from the median to either end. The two sides are merged from the inside and from the outside
 * at once, and without branches, since each step must wait for the one before. */
void sorter_fold(Sorter *sorter) {
    const double *values = sorter->sorted.values;
    const uint32_t *indices = sorter->sorted.indices;
    size_t count = sorter->sorted.count, half = count / 2;
    double median = values[half - 1] / 2 + values[half] / 2;
    uint64_t *distances = sorter->spare; /* the bits of a positive double rise with it */
    for (size_t i = 0; i < count; i++) {
        double distance = fabs(values[i] - median);
        memcpy(&distances[i], &distance, sizeof distance);
    }
    Sorted folded = sorter->folded;
    for (size_t taken = 0, inner = half - 1, outer = 0; taken < half; taken++) {
        size_t inner_right = inner + taken + 1, outer_right = count - 1 - taken + outer;
        size_t inner_is_left = distances[inner] <= distances[inner_right];
        size_t outer_is_left = distances[outer] > distances[outer_right];
        size_t near = inner_right + ((inner - inner_right) & -inner_is_left);
        size_t far = outer_right + ((outer - outer_right) & -outer_is_left);
        memcpy(&folded.values[taken], &distances[near], sizeof(double));
        memcpy(&folded.values[count - 1 - taken], &distances[far], sizeof(double));
        folded.indices[taken] = indices[near];
        folded.indices[count - 1 - taken] = indices[far];
        inner -= inner_is_left;
        outer += outer_is_left;
    }
    sorter->folded.count = count;
}

double sorted_quantile(const Sorted *sorted, double probability) {
    double place = probability * (double)(sorted->count - 1), share = place - floor(place);
    const double *below = sorted->values + (size_t)place;
    if (share == 0 || below[0] == below[1]) return below[0];
    return (1 - share) * below[0] + share * below[1];
}

void sorted_keep_below(Sorted *sorted, size_t limit) {
    if (limit >= sorted->count) return;
    size_t kept = 0;
    for (size_t i = 0; i < sorted->count; i++) {
        sorted->values[kept] = sorted->values[i];
        sorted->indices[kept] = sorted->indices[i];
        kept += sorted->indices[kept] < limit;
    }
    sorted->count = kept;
}

/* Blom's score, for a rank counted from 0. */
static float normal_score(double rank, size_t count) {
    return (float)special_phi_inverse((rank + 0.625) / ((double)count + 0.25));
}

float *normal_score_table(size_t count, Arena *arena) {
    float *table = ARENA_NEW(arena, float, count);
    for (size_t i = 0; table && i < count / 2; i++) {
        table[i] = normal_score((double)i, count);
        table[count - 1 - i] = -table[i];
    }
    return table;
}

void sorted_normal_scores(const Sorted *sorted, const float *table, float *scores) {
    const double *values = sorted->values;
    size_t count = sorted->count;
    for (size_t i = 0; i < count; i++) {
        if (__builtin_expect(i + 1 == count || values[i] != values[i + 1], 1)) {
            scores[sorted->indices[i]] = table[i];
            continue;
        }
        size_t first = i;
        while (i + 1 < count && values[i + 1] == values[first]) i++;
        float score = (first + i) % 2 ? normal_score((double)(first + i) / 2, count) : table[(first + i) / 2];
        for (size_t tied = first; tied <= i; tied++) scores[sorted->indices[tied]] = score;
    }
}
