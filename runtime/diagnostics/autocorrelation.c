/* Geyer's sum ends after a few lags for most chains, so lags are computed directly, as they are needed. A
 * chain that needs very many gets them all at once from its spectrum. */
#include "runtime/diagnostics/autocorrelation.h"

#include "runtime/support/processor.h"

#include <kissfft/kiss_fftr.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum {
    LANES = 8,
    LAGS_AT_ONCE = 4,
    CHUNK = 1024,      /* single-precision sums are moved into doubles after this many terms */
    DIRECT_LAGS = 768, /* about the cost of the transforms */
};

typedef float Floats __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float)), may_alias));

typedef struct Spectrum {
    int size;
    kiss_fftr_cfg forward, backward;
    float *signal;
    kiss_fft_cpx *transform, *power;
} Spectrum;

bool halves_init(Halves *halves, size_t count, size_t length, Arena *arena) {
    size_t padded_length = (length / LANES + 3) * LANES;
    *halves = (Halves){.count = count,
                       .length = length,
                       .padded_length = padded_length,
                       .centred = ARENA_NEW(arena, float, count *padded_length),
                       .autocovariances = ARENA_NEW(arena, double, length + LAGS_AT_ONCE),
                       .arena = arena};
    return halves->centred && halves->autocovariances;
}

static inline double total(const Floats *lanes) {
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++) sum += (*lanes)[lane];
    return sum;
}

static size_t chunk_end(size_t start, size_t end) {
    return end - start > CHUNK ? start + CHUNK : end;
}

/* Subtracts the mean, which it returns. The first draw is subtracted before, so a constant half gives zeros.
 */
FOR_EACH_PROCESSOR static double centre(const float *series, size_t length, float *centred, double *squares) {
    size_t whole = length / LANES * LANES;
    float first = series[0];
    double sum = 0;
    for (size_t start = 0; start < whole; start += CHUNK) {
        Floats part = {0};
        for (size_t i = start; i < chunk_end(start, whole); i += LANES)
            part += *(const Floats *)(series + i) - first;
        sum += total(&part);
    }
    for (size_t i = whole; i < length; i++) sum += series[i] - first;
    float offset = (float)(sum / (double)length);
    for (size_t start = 0; start < whole; start += CHUNK) {
        Floats part = {0};
        for (size_t i = start; i < chunk_end(start, whole); i += LANES) {
            Floats deviation = *(const Floats *)(series + i) - first - offset;
            *(Floats *)(centred + i) = deviation;
            part += deviation * deviation;
        }
        *squares += total(&part);
    }
    for (size_t i = whole; i < length; i++) {
        centred[i] = series[i] - first - offset;
        *squares += centred[i] * centred[i];
    }
    return first + sum / (double)length;
}

void halves_load(Halves *halves, const float *series) {
    double squares = 0, mean = 0, between = 0, count = (double)halves->count, length = (double)halves->length;
    for (size_t h = 0; h < halves->count; h++) {
        float *centred = halves->centred + h * halves->padded_length;
        double step = centre(series + h * halves->length, halves->length, centred, &squares) - mean;
        mean += step / (double)(h + 1);
        between += step * step * (double)h / (double)(h + 1);
    }
    halves->within = squares / (count * (length - 1));
    halves->pooled = squares / (count * length) + between / (count - 1);
}

double halves_rhat(const Halves *halves) {
    return sqrt(halves->pooled / halves->within);
}

FOR_EACH_PROCESSOR static void direct_lags(const Halves *halves, size_t lag, double *autocovariances) {
    double sums[LAGS_AT_ONCE] = {0};
    size_t end = halves->length - lag;
    for (size_t h = 0; h < halves->count; h++) {
        const float *early = halves->centred + h * halves->padded_length, *late = early + lag;
        for (size_t start = 0; start < end; start += CHUNK) {
            Floats parts[LAGS_AT_ONCE] = {0};
            for (size_t i = start; i < chunk_end(start, end); i += LANES) {
#pragma GCC unroll 4
                for (int k = 0; k < LAGS_AT_ONCE; k++)
                    parts[k] += *(const Floats *)(early + i) * *(const Floats *)(late + i + k);
            }
#pragma GCC unroll 4
            for (int k = 0; k < LAGS_AT_ONCE; k++) sums[k] += total(&parts[k]);
        }
    }
    for (int k = 0; k < LAGS_AT_ONCE; k++)
        autocovariances[k] = sums[k] / (double)(halves->count * halves->length);
}

static kiss_fftr_cfg plan_transform(int size, int backward, Arena *arena) {
    size_t bytes = 0;
    kiss_fftr_alloc(size, backward, NULL, &bytes);
    void *memory = arena_alloc(arena, bytes, 1);
    return memory ? kiss_fftr_alloc(size, backward, memory, &bytes) : NULL;
}

static Spectrum *spectrum_new(size_t length, Arena *arena) {
    if (length > INT_MAX / 8) return NULL;
    int size = 2 * kiss_fft_next_fast_size((int)length);
    Spectrum spectrum = {.size = size,
                         .forward = plan_transform(size, 0, arena),
                         .backward = plan_transform(size, 1, arena),
                         .signal = ARENA_NEW(arena, float, size),
                         .transform = ARENA_NEW(arena, kiss_fft_cpx, size / 2 + 1),
                         .power = ARENA_NEW(arena, kiss_fft_cpx, size / 2 + 1)};
    bool whole =
        spectrum.forward && spectrum.backward && spectrum.signal && spectrum.transform && spectrum.power;
    return whole ? arena_copy(arena, &spectrum, 1, sizeof spectrum) : NULL;
}

static bool all_lags(Halves *halves) {
    if (!halves->spectrum) halves->spectrum = spectrum_new(halves->length, halves->arena);
    const Spectrum *spectrum = halves->spectrum;
    if (!spectrum) return false;
    size_t size = (size_t)spectrum->size, frequencies = size / 2 + 1;
    memset(spectrum->signal, 0, size * sizeof(float));
    memset(spectrum->power, 0, frequencies * sizeof(kiss_fft_cpx));
    for (size_t h = 0; h < halves->count; h++) {
        memcpy(spectrum->signal, halves->centred + h * halves->padded_length, halves->length * sizeof(float));
        kiss_fftr(spectrum->forward, spectrum->signal, spectrum->transform);
        for (size_t i = 0; i < frequencies; i++) {
            kiss_fft_cpx wave = spectrum->transform[i];
            spectrum->power[i].r += wave.r * wave.r + wave.i * wave.i;
        }
    }
    kiss_fftri(spectrum->backward, spectrum->power, spectrum->signal);
    double divisor = (double)size * (double)(halves->count * halves->length);
    for (size_t lag = 0; lag < halves->length; lag++)
        halves->autocovariances[lag] = spectrum->signal[lag] / divisor;
    return true;
}

/* Lags are asked for in rising order; `known` counts those computed. */
static double correlation(Halves *halves, size_t lag, size_t *known) {
    if (lag >= *known && *known == DIRECT_LAGS && all_lags(halves)) *known = halves->length;
    if (lag >= *known) {
        direct_lags(halves, *known, halves->autocovariances + *known);
        *known += LAGS_AT_ONCE;
    }
    return 1 - (halves->within - halves->autocovariances[lag]) / halves->pooled;
}

double halves_ess(Halves *halves) {
    double draws = (double)(halves->count * halves->length);
    if (halves->pooled == 0) return draws;
    size_t known = 0;
    double even = 1, odd = correlation(halves, 1, &known), sum = 0, least = INFINITY;
    for (size_t lag = 2; lag + 2 < halves->length && even + odd > 0; lag += 2) {
        least = fmin(least, even + odd);
        sum += least;
        even = correlation(halves, lag, &known);
        odd = correlation(halves, lag + 1, &known);
    }
    double time = 2 * sum - 1 + (even > 0 || even + odd >= 0 ? even : 0);
    return draws / fmax(time, 1 / log10(draws));
}
