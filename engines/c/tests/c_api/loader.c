// The loader alone, with the host's own I/O, jobs, decoders and allocator.

#include "engine.h"

static farfield_loader loader;
static file archive;

static void make_loader(farfield_loader_desc *desc) {
    desc->workers = FARFIELD_NONE;
    OK(farfield_loader_create(desc, &loader));
}

static void run_jobs(void) {
    for (bool ran = true; ran;) OK(farfield_loader_run_job(loader, &ran));
}

static farfield_ticket load(const char *name) {
    farfield_ticket ticket;
    OK(farfield_loader_load(loader, DESC(load_desc, .name = name), &ticket));
    return ticket;
}

static bool holds(const farfield_package *package, const char *content) {
    return package->byte_count == strlen(content) && !memcmp(package->bytes, content, strlen(content));
}

// Loads a package, which must have this content unless it fails.
static farfield_status fetch(const char *name, const char *content) {
    farfield_ticket ticket = load(name);
    const farfield_package *package;
    farfield_status status = farfield_ticket_wait(ticket, INFINITY, &package);
    CHECK(status == FARFIELD_OK ? holds(package, content) : !package);
    OK(farfield_ticket_release(ticket));
    return status;
}

static void a_package_comes_with_its_dependencies(void) {
    OK(farfield_loader_create(NULL, &loader));
    OK(farfield_loader_mount(loader, fixture("town.pack"), NULL));
    farfield_ticket wall = load("wall"), alone, wrong;
    const farfield_package *package, *again;
    OK(farfield_loader_load(loader, DESC(load_desc, .name = "wall", .alone = true), &alone));
    OK(farfield_loader_load(loader, DESC(load_desc, .name = "wall", .kind = TINT), &wrong));
    OK(farfield_ticket_wait(alone, INFINITY, &package));
    CHECK(package->need_count == 1 && package->dependency_count == 0);
    FAILS(farfield_ticket_wait(wrong, INFINITY, &package), FARFIELD_ERROR_LOAD, "TINT");
    FAILS(fetch("gong", ""), FARFIELD_ERROR_NOT_FOUND, "gong");
    OK(farfield_ticket_wait(wall, INFINITY, &package));
    OK(farfield_ticket_poll(wall, &again));
    OK(farfield_loader_destroy(loader));

    CHECK(package == again && package->kind == SHAPE && holds(package, "four corners"));
    CHECK(package->dependency_count == 1 && holds(package->dependencies[0], "white"));
    OK(farfield_ticket_release(wall));
    OK(farfield_ticket_release(alone));
    OK(farfield_ticket_release(wrong));
}

static void count(void *user) { ++*(int *)user; }

static void later_mounts_override_earlier_ones(void) {
    make_loader(DESC(loader_desc, .cache_bytes = FARFIELD_NONE));
    int destroyed = 0;
    farfield_mount memory, patch;
    farfield_source_desc *source = DESC(source_desc, .name = "rom", .bytes = archive.bytes,
                                        .byte_count = 100, .user = &destroyed, .destroy = count);
    FAILS(farfield_loader_mount_source(loader, source, NULL), FARFIELD_ERROR_LOAD, "rom");
    source->byte_count = archive.count;
    OK(farfield_loader_mount_source(loader, source, &memory));
    OK(fetch("paint", "white"));
    OK(farfield_loader_mount_mapped(loader, fixture("red.patch"), &patch));
    OK(fetch("paint", "red"));
    OK(farfield_loader_unmount(loader, patch));
    FAILS(farfield_loader_unmount(loader, patch), FARFIELD_ERROR_STALE, "mount");
    OK(fetch("paint", "white"));
    CHECK(destroyed == 0);
    OK(farfield_loader_unmount(loader, memory));
    OK(farfield_loader_destroy(loader));
    CHECK(destroyed == 1);
}

// A device that ends reads only when it is told to.
static farfield_read reads[MOST];
static int read_count, cancelled, devices_destroyed;

static void submit(void *user, const farfield_read *read) {
    CHECK(user == &devices_destroyed && read_count < MOST);
    reads[read_count++] = *read;
}

static void cancel(void *user, farfield_read_handle read) {
    CHECK(user == &devices_destroyed && read.id == reads[0].handle.id);
    cancelled++;
}

static void complete_reads(void) {
    for (run_jobs(); read_count > 0; run_jobs()) {
        const farfield_read read = reads[--read_count];
        CHECK(read.offset + read.byte_count <= archive.count);
        memcpy(read.buffer, archive.bytes + read.offset, read.byte_count);
        OK(farfield_read_complete(read.handle, read.byte_count));
    }
}

static void mount_device(void) {
    OK(farfield_loader_mount_source(loader,
                                    DESC(source_desc, .name = "disc", .user = &devices_destroyed,
                                         .submit = submit, .cancel = cancel, .destroy = count),
                                    NULL));
}

static void note_done(void *user, farfield_ticket ticket) {
    const farfield_package *package;
    OK(farfield_ticket_poll(ticket, &package));
    CHECK(holds(package, "ding"));
    count(user);
}

static void the_host_ends_reads_when_it_likes(void) {
    int signals = 0, done = 0;
    make_loader(DESC(loader_desc, .user = &signals, .on_work = count, .retry_seconds = 0.001));
    mount_device();
    CHECK(read_count == 0);
    farfield_ticket ticket;
    const farfield_package *package;
    float progress;
    OK(farfield_loader_load(loader, DESC(load_desc, .name = "bell", .user = &done, .on_done = note_done),
                            &ticket));
    CHECK(signals > 0 && farfield_ticket_poll(ticket, &package) == FARFIELD_PENDING);
    FAILS(farfield_ticket_wait(ticket, 0.001, &package), FARFIELD_ERROR_TIMED_OUT, "bell");
    run_jobs();
    CHECK(read_count == 1 && done == 0);

    const farfield_read first = reads[--read_count];
    FAILS(farfield_read_complete(first.handle, first.byte_count + 1), FARFIELD_ERROR_INVALID, "cannot give");
    OK(farfield_read_fail(first.handle, FARFIELD_ERROR_UNAVAILABLE, "the tray is open"));
    FAILS(farfield_read_complete(first.handle, 0), FARFIELD_ERROR_STALE, "read");
    while (!done) complete_reads();
    OK(farfield_ticket_progress(ticket, &progress));
    CHECK(progress == 1 && done == 1);
    OK(farfield_ticket_release(ticket));

    ticket = load("paint");
    run_jobs();
    OK(farfield_read_fail(reads[--read_count].handle, FARFIELD_ERROR_LOAD, "it is scratched"));
    FAILS(farfield_ticket_wait(ticket, INFINITY, &package), FARFIELD_ERROR_LOAD, "it is scratched");
    CHECK(strstr(farfield_error_message(), "disc"));
    OK(farfield_ticket_release(ticket));
    double seconds;
    OK(farfield_loader_next_retry(loader, &seconds));
    farfield_loader_stats stats = {.size = sizeof stats};
    OK(farfield_loader_get_stats(loader, &stats));
    CHECK(seconds == INFINITY && stats.workers == 0 && stats.retries == 1 && stats.failed == 1);

    // A read that is cancelled, and outlives its loader, is still the host's to write and end.
    ticket = load("paint");
    run_jobs();
    OK(farfield_ticket_release(ticket));
    run_jobs();
    CHECK(read_count == 1 && cancelled > 0);
    OK(farfield_loader_destroy(loader));
    memset(reads[0].buffer, 0, reads[0].byte_count);
    CHECK(devices_destroyed == 0);
    OK(farfield_read_fail(reads[--read_count].handle, FARFIELD_ERROR_CANCELLED, NULL));
    CHECK(devices_destroyed == 1);
}

static void a_world_streams_from_the_host_without_ever_waiting(void) {
    make_loader(DESC(loader_desc, .retries = FARFIELD_NONE));
    OK(farfield_loader_mount_source(
        loader, DESC(source_desc, .name = "disc", .user = &devices_destroyed, .submit = submit), NULL));
    start(DESC(runtime_desc, .loader = loader));
    farfield_runtime second;
    FAILS(farfield_runtime_create(DESC(runtime_desc, .loader = loader), &second),
          FARFIELD_ERROR_INVALID, "a runtime already");
    farfield_world world;
    FAILS(farfield_world_open(engine.runtime, DESC(world_desc, .timeout_seconds = 0.001), &world),
          FARFIELD_ERROR_TIMED_OUT, "map");
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .in_background = true), &world));
    for (; farfield_world_status(world) == FARFIELD_PENDING; frame(0)) complete_reads();
    viewer_at(world, 0, 0, 0);
    OK(farfield_begin_flush(world, NULL, 0.001));
    take_changes();
    FAILS(farfield_flush_result(engine.runtime), FARFIELD_ERROR_TIMED_OUT, "in time");
    for (; !object_named("door"); frame(0)) complete_reads();
    complete_reads();
    stop();
    OK(farfield_runtime_create(DESC(runtime_desc, .loader = loader), &second));
    OK(farfield_runtime_destroy(second));
    OK(farfield_loader_destroy(loader));
    CHECK(read_count == 0);
}

static char order[8];

static farfield_status decode(void *user, const farfield_package *package, void **out_value,
                              uint64_t *out_byte_count) {
    strncat(order, package->name, 1);
    if (SAME(package->name, "tower")) return (farfield_status)99;
    *out_value = malloc(1);
    *out_byte_count = 1000;
    count(user);
    return FARFIELD_OK;
}

static void discard(void *user, void *value) {
    --*(int *)user;
    free(value);
}

static void a_decoder_runs_once_and_in_order_of_priority(void) {
    int values = 0;
    farfield_decoder_desc *decoder =
        DESC(decoder_desc, .kind = SHAPE, .user = &values, .decode = decode, .discard = discard);
    make_loader(DESC(loader_desc, .decoders = decoder, .decoder_count = 1));
    OK(farfield_loader_mount(loader, fixture("town.pack"), NULL));
    farfield_ticket tickets[] = {load("wall"), load("wall"), load("tower")};
    OK(farfield_ticket_set_priority(tickets[2], 1));
    run_jobs();
    const farfield_package *first, *second;
    FAILS(farfield_ticket_poll(tickets[2], &first), FARFIELD_ERROR_LOAD, "no farfield_status");
    OK(farfield_ticket_poll(tickets[0], &first));
    OK(farfield_ticket_poll(tickets[1], &second));
    CHECK(SAME(order, "tw") && values == 1 && first->decoded && first->decoded == second->decoded);
    CHECK(!first->dependencies[0]->decoded);
    for (int i = 0; i < 3; i++) OK(farfield_ticket_release(tickets[i]));
    run_jobs();
    CHECK(values == 1);
    OK(farfield_loader_set_cache_bytes(loader, 0));
    run_jobs();
    CHECK(values == 0);
    OK(farfield_loader_destroy(loader));
}

typedef struct {
    int destroyed;
    size_t used;
    unsigned char *last;
} Heap;

static void *allocate(void *user, size_t byte_count, size_t alignment) {
    Heap *heap = user;
    CHECK(alignment <= 16);
    if (byte_count > 1 << 19) return NULL;
    heap->used += byte_count;
    return heap->last = malloc(byte_count);
}

static void deallocate(void *user, void *bytes, size_t byte_count) {
    ((Heap *)user)->used -= byte_count;
    free(bytes);
}

static void packages_lie_in_the_hosts_memory(void) {
    Heap heap = {0};
    make_loader(DESC(loader_desc, .allocator = DESC(allocator_desc, .user = &heap, .allocate = allocate,
                                                    .deallocate = deallocate, .destroy = count)));
    OK(farfield_loader_mount(loader, fixture("town.pack"), NULL));
    FAILS(fetch("tower", ""), FARFIELD_ERROR_LOAD, "cannot allocate");
    farfield_ticket ticket = load("bell");
    const farfield_package *package;
    OK(farfield_ticket_wait(ticket, INFINITY, &package));
    OK(farfield_loader_destroy(loader));
    CHECK(package->bytes == heap.last && heap.used > 0 && !heap.destroyed);
    OK(farfield_ticket_release(ticket));
    CHECK(heap.used == 0 && heap.destroyed == 1);
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    archive = read_file(fixture("town.pack"));
    a_package_comes_with_its_dependencies();
    later_mounts_override_earlier_ones();
    the_host_ends_reads_when_it_likes();
    a_world_streams_from_the_host_without_ever_waiting();
    a_decoder_runs_once_and_in_order_of_priority();
    packages_lie_in_the_hosts_memory();
    free(archive.bytes);
    return 0;
}
