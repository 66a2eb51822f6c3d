/* Named settings. All are held in memory, so that getting one cannot fail. */
#include "runtime/store/store.h"
#include "runtime/support/number.h"

#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

struct Setting {
    Setting *next;
    const char *name; /* stored after the value */
    size_t size;
    alignas(max_align_t) char value[];
};

static void remember(funnel_run *run, const char *name, const void *value, size_t size) {
    Setting *setting = calloc(1, sizeof *setting + size + strlen(name) + 2);
    if (!setting) {
        store_fail(run, FUNNEL_NO_MEMORY, "out of memory");
        return;
    }
    setting->next = run->settings;
    setting->name = memcpy(setting->value + size + 1, name, strlen(name) + 1);
    setting->size = size;
    memcpy(setting->value, value, size);
    run->settings = setting;
}

static Setting *detach(funnel_run *run, const char *name) {
    Setting **link = &run->settings;
    while (*link && strcmp((*link)->name, name) != 0) link = &(*link)->next;
    Setting *setting = *link;
    if (setting) *link = setting->next;
    return setting;
}

void store_load_settings(funnel_run *run) {
    sqlite3_stmt *row = store_query(run, "SELECT name, value, checksum FROM settings", "");
    while (store_next(run, row)) {
        size_t size;
        const void *value = store_checked_blob(run, row, 1, &size);
        if (value) remember(run, store_text(row, 0), value, size);
    }
    sqlite3_finalize(row);
}

void store_free_settings(funnel_run *run) {
    while (run->settings) free(detach(run, run->settings->name));
}

void funnel_run_set(funnel_run *run, const char *name, const void *value, size_t size) {
    Setting *old = detach(run, name); /* the new value may point into it */
    store_change(run, "DELETE FROM settings WHERE name = ?", "t", name);
    if (value) {
        store_change(run, "INSERT INTO settings VALUES (?, ?, ?)", "tbi", name, value, size,
                     store_checksum(value, size));
        remember(run, name, value, size);
    }
    free(old);
}

void funnel_run_set_text(funnel_run *run, const char *name, const char *text) {
    funnel_run_set(run, name, text, text ? strlen(text) : 0);
}

const void *funnel_run_get(const funnel_run *run, const char *name, size_t *size) {
    const Setting *setting = run->settings;
    while (setting && strcmp(setting->name, name) != 0) setting = setting->next;
    if (size) *size = setting ? setting->size : 0;
    return setting ? setting->value : NULL;
}

void store_set_count(funnel_run *run, const char *name, uint64_t count) {
    char text[24];
    sqlite3_snprintf(sizeof text, text, "%llu", (unsigned long long)count);
    funnel_run_set_text(run, name, text);
}

uint64_t store_get_count(const funnel_run *run, const char *name) {
    const char *text = funnel_run_get(run, name, NULL);
    return text ? strtoull(text, NULL, 10) : 0;
}

void store_set_real(funnel_run *run, const char *name, double value) {
    char text[NUMBER_MAX_LENGTH];
    funnel_run_set(run, name, text, number_format(value, text) - text);
}

double store_get_real(const funnel_run *run, const char *name) {
    size_t length;
    double value;
    const char *text = funnel_run_get(run, name, &length);
    return text && number_parse(text, length, &value) ? value : 0;
}
