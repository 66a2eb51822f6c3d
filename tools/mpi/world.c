#include "tools/mpi/world.h"

#include "tools/common/memory.h"
#include "tools/common/rows.h"

#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

enum { MOST_MESSAGE_BYTES = 1 << 30, NAP_MICROSECONDS = 200 };

/* MPI's own waits spin, which starves a rank that shares the core. After this long, a rank naps. */
static const double EAGER_SECONDS = 0.02;

static void idle_during(MPI_Request request) {
    double started = command_clock();
    for (int done; MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE), !done;)
        (void)(command_clock() - started < EAGER_SECONDS ? sched_yield() : usleep(NAP_MICROSECONDS));
}

static void finish(MPI_Request *request) {
    idle_during(*request);
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

static void broadcast_from(size_t root, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += MOST_MESSAGE_BYTES) {
        MPI_Request request;
        MPI_Ibcast((char *)bytes + at, (int)MIN(size - at, MOST_MESSAGE_BYTES), MPI_BYTE, (int)root,
                   MPI_COMM_WORLD, &request);
        finish(&request);
    }
}

static void broadcast(void *bytes, size_t size) {
    broadcast_from(0, bytes, size);
}

static void send_to_leader(const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += MOST_MESSAGE_BYTES) {
        MPI_Request request;
        MPI_Isend((const char *)bytes + at, (int)MIN(size - at, MOST_MESSAGE_BYTES), MPI_BYTE, 0, 0,
                  MPI_COMM_WORLD, &request);
        finish(&request);
    }
}

static void receive(size_t rank, void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += MOST_MESSAGE_BYTES) {
        MPI_Request request;
        MPI_Irecv((char *)bytes + at, (int)MIN(size - at, MOST_MESSAGE_BYTES), MPI_BYTE, (int)rank, 0,
                  MPI_COMM_WORLD, &request);
        finish(&request);
    }
}

static void sum(double *numbers, size_t count) {
    MPI_Request request;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_IN_PLACE is such a cast
    MPI_Ireduce(world.rank ? numbers : MPI_IN_PLACE, world.rank ? NULL : numbers, (int)count, MPI_DOUBLE,
                MPI_SUM, 0, MPI_COMM_WORLD, &request);
    finish(&request);
}

static void abandon(const char *why) {
    MPI_Abort(MPI_COMM_WORLD, command_fail("rank %zu: %s", world.rank, why));
    _exit(EXIT_BAD_INPUT);
}

funnel_team world = {
    .broadcast = broadcast, .send = send_to_leader, .receive = receive, .sum = sum, .abandon = abandon};

/* UCX, under MPI, prints its complaints about the machine to standard output, where they would spoil --json.
 */
static void start_mpi(int *argc, char ***argv) {
    int level, output = dup(STDOUT_FILENO);
    if (output >= 0) dup2(STDERR_FILENO, STDOUT_FILENO);
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &level);
    if (output < 0) return;
    fflush(stdout);
    dup2(output, STDOUT_FILENO);
    close(output);
}

void world_start(int *argc, char ***argv) {
    int rank, size;
    start_mpi(argc, argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    world.rank = rank;
    world.size = size;
}

void world_end(void) {
    MPI_Finalize();
}

void *world_copy(size_t root, const void *bytes, size_t *size) {
    size_t length = world.rank == root && bytes ? *size : SIZE_MAX;
    broadcast_from(root, &length, sizeof length);
    if (length == SIZE_MAX) return NULL;
    char *copy = NEW_ARRAY(char, length);
    if (world.rank == root && bytes) memcpy(copy, bytes, length);
    broadcast_from(root, copy, *size = length);
    return copy;
}

char *world_copy_text(const char *text) {
    return world_copy(0, text, &(size_t){text ? strlen(text) : 0});
}

/* The name and then the labels, each with its zero. */
static char *pack_texts(const funnel_array *array, size_t *size) {
    char *bytes;
    FILE *stream = command_need(open_memstream(&bytes, size));
    fprintf(stream, "%s%c", array->name, '\0');
    for (size_t i = 0; i < array->label_count; i++) fprintf(stream, "%s%c", array->labels[i], '\0');
    if (fclose(stream) != 0) command_need(NULL);
    return bytes;
}

/* False once the root has no array. */
static bool copy_array(size_t root, funnel_array array, funnel_data *copy) {
    size_t size = 0, value_size = array.size * sizeof(double);
    char *packed = array.name ? pack_texts(&array, &size) : NULL, *texts = world_copy(root, packed, &size);
    free(packed);
    if (!texts) return false;
    double *values = world_copy(root, array.values ?: &(double){0}, &value_size);
    broadcast_from(root, &array, sizeof array); /* for its shape; each pointer is set below */
    const char **labels = NEW_ARRAY(const char *, array.label_count), *text = array.name = texts;
    for (size_t i = 0; i < array.label_count; i++) labels[i] = text += strlen(text) + 1;
    array.labels = array.label_count ? labels : NULL;
    array.values = values;
    funnel_error error;
    if (rows_add_whole(copy, &array, &error)) abandon(error.message);
    free(labels);
    free(values);
    free(texts);
    return true;
}

funnel_data *world_copy_data(size_t root, const funnel_data *data, const char *const *names, size_t count) {
    funnel_data *copy = command_need(funnel_data_new());
    for (size_t i = 0;; i++) {
        funnel_array array = {0};
        if (world.rank == root && (!names || i < count))
            array = names ? funnel_data_find(data, names[i]) : funnel_data_array(data, i);
        if (!array.problem && !copy_array(root, array, copy)) return copy;
    }
}

funnel_status world_agree(funnel_status status, funnel_error *error) {
    int first = (int)(status ? world.rank : world.size);
    MPI_Request request;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): MPI_IN_PLACE is such a cast
    MPI_Iallreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD, &request);
    finish(&request);
    if ((size_t)first == world.size) return FUNNEL_OK;
    broadcast_from(first, error, sizeof *error);
    return error->status;
}
