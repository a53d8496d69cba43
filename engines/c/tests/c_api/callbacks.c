// What a callback may do, the log, and calls from many threads.

#include <pthread.h>

#include "engine.h"

#define LOAD(at) __atomic_load_n(at, __ATOMIC_SEQ_CST)
#define ADD(at, amount) __atomic_add_fetch(at, amount, __ATOMIC_SEQ_CST)

static farfield_loader loader;
static farfield_world world;
static int calls;

// The game thread is in a flush that waits for this, with the runtime in hand.
static farfield_status call_back_in(void *user, const farfield_package *package, void **out_value) {
    (void)package;
    const farfield_change *change;
    farfield_viewer viewer;
    FAILS(farfield_next_change(engine.runtime, &change), FARFIELD_ERROR_IN_CALLBACK, "callback");
    FAILS(farfield_viewer_add(world, NULL, &viewer), FARFIELD_ERROR_IN_CALLBACK, "callback");
    FAILS(farfield_runtime_destroy(engine.runtime), FARFIELD_ERROR_IN_CALLBACK, "callback");
    FAILS(farfield_loader_destroy(loader), FARFIELD_ERROR_IN_CALLBACK, "callback");
    FAILS(farfield_set_log(NULL), FARFIELD_ERROR_IN_CALLBACK, "callback");

    farfield_ticket ticket;
    const farfield_package *bell;
    OK(farfield_loader_load(loader, DESC(load_desc, .name = "bell"), &ticket));
    FAILS(farfield_ticket_wait(ticket, INFINITY, &bell), FARFIELD_ERROR_IN_CALLBACK, "callback");
    OK(farfield_ticket_release(ticket));
    ADD(&calls, 1);
    *out_value = user;
    return FARFIELD_OK;
}

static void calling_back_in_never_deadlocks(int workers) {
    OK(farfield_loader_create(DESC(loader_desc, .workers = workers), &loader));
    start(DESC(runtime_desc, .path = fixture("town.pack"), .loader = loader, .preparer_count = 1,
               .preparers = DESC(preparer_desc, .kind = SHAPE, .user = &calls, .prepare = call_back_in)));
    calls = 0;
    world = open_map("arena");
    settle(world);
    CHECK(object_named("pillar") && LOAD(&calls) == 1);
    stop();
    OK(farfield_loader_destroy(loader));
}

static void run_at_once(void *user) {
    // One at a time, as a job that finds more work would otherwise nest without end.
    if (ADD((int *)user, 1) == 1)
        for (bool ran = true; ran && farfield_loader_run_job(loader, &ran) == FARFIELD_OK;) continue;
    ADD((int *)user, -1);
}

static void jobs_may_run_inside_the_signal(void) {
    int depth = 0;
    OK(farfield_loader_create(
        DESC(loader_desc, .workers = FARFIELD_NONE, .user = &depth, .on_work = run_at_once), &loader));
    start(DESC(runtime_desc, .path = fixture("town.pack"), .loader = loader));
    viewer_at(open_map(NULL), 0, 0, 0);
    UNTIL(object_named("door"));
    stop();
    OK(farfield_loader_destroy(loader));
}

static int entered, left;
static uint64_t dawdling;

static farfield_status dawdle(void *user, const farfield_package *package, void **out_value,
                              uint64_t *out_byte_count) {
    (void)user, (void)out_value, (void)out_byte_count;
    ADD(&entered, 1);
    while (farfield_ticket_poll((farfield_ticket){LOAD(&dawdling)}, &package) != FARFIELD_ERROR_CANCELLED)
        poll(NULL, 0, 1);
    poll(NULL, 0, 50);
    ADD(&left, 1);
    return FARFIELD_OK;
}

static void *wait_for(void *ticket) {
    const farfield_package *package;
    CHECK(farfield_ticket_wait(*(farfield_ticket *)ticket, INFINITY, &package) == FARFIELD_ERROR_CANCELLED);
    return NULL;
}

// With no workers, the thread that waits runs the decoder.
static void destroying_a_loader_waits_for_its_callbacks(int workers) {
    entered = left = 0;
    OK(farfield_loader_create(DESC(loader_desc, .workers = workers, .decoder_count = 1,
                                   .decoders = DESC(decoder_desc, .kind = TINT, .decode = dawdle)),
                              &loader));
    OK(farfield_loader_mount(loader, fixture("town.pack"), NULL));
    farfield_ticket ticket;
    const farfield_package *package;
    OK(farfield_loader_load(loader, DESC(load_desc, .name = "paint"), &ticket));
    __atomic_store_n(&dawdling, ticket.id, __ATOMIC_SEQ_CST);
    pthread_t waiter;
    CHECK(pthread_create(&waiter, NULL, wait_for, &ticket) == 0);
    while (!LOAD(&entered)) poll(NULL, 0, 1);
    OK(farfield_loader_destroy(loader));
    CHECK(LOAD(&left) == 1);
    CHECK(pthread_join(waiter, NULL) == 0);
    FAILS(farfield_ticket_poll(ticket, &package), FARFIELD_ERROR_CANCELLED, "cancelled");
    OK(farfield_ticket_release(ticket));
}

static void free_user(void *user, farfield_ticket ticket) {
    (void)ticket;
    free(user);
    ADD(&calls, 1);
}

static void each_load_is_done_exactly_once(int workers) {
    enum { LOADS = 2000 };
    OK(farfield_loader_create(DESC(loader_desc, .workers = workers), &loader));
    OK(farfield_loader_mount(loader, fixture("town.pack"), NULL));
    calls = 0;
    for (int i = 0; i < LOADS; i++) {
        farfield_ticket ticket;
        const farfield_package *package;
        OK(farfield_loader_load(
            loader, DESC(load_desc, .name = "bell", .user = malloc(1), .on_done = free_user), &ticket));
        if (i % 8 == 0) OK(farfield_ticket_wait(ticket, INFINITY, &package));
        OK(farfield_ticket_release(ticket));
    }
    OK(farfield_loader_destroy(loader));
    CHECK(LOAD(&calls) == LOADS);
}

enum { TREES = 2000 };
static uint64_t planted;

static void *plant_trees(void *generation) {
    for (int i = 0; i < TREES; i++)
        OK(farfield_generation_add(*(farfield_generation *)generation,
                                   DESC(actor_desc, .id = ADD(&planted, 1), .name = "tree"), 1));
    return NULL;
}

static farfield_status plant_together(void *user, farfield_generation generation, const char *level,
                                      const farfield_box *bounds) {
    (void)user, (void)level, (void)bounds;
    pthread_t helper;
    CHECK(pthread_create(&helper, NULL, plant_trees, &generation) == 0);
    plant_trees(&generation);
    CHECK(pthread_join(helper, NULL) == 0);
    return FARFIELD_OK;
}

static void a_generator_may_add_from_several_threads(void) {
    start(DESC(runtime_desc, .generator_count = 1,
               .generators = DESC(generator_desc, .name = "forest", .generate = plant_together)));
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .empty = true), &world));
    OK(farfield_level_add(world,
                          DESC(added_level_desc, .name = "wood", .generator = "forest",
                               .rule = DESC(rule_desc, .kind = FARFIELD_RULE_ALWAYS)),
                          NULL));
    OK(farfield_begin_flush(world, NULL, INFINITY));
    const farfield_change *change;
    do OK(farfield_next_change(engine.runtime, &change));
    while (change);
    const farfield_actor *const *trees;
    size_t count;
    OK(farfield_actor_find(world, DESC(query_desc, .name = "tree"), &trees, &count));
    CHECK(count == 2 * TREES);
    OK(farfield_runtime_destroy(engine.runtime));
}

static int lines[FARFIELD_LOG_TRACE + 1];

static void write_line(void *user, farfield_log_level level, const char *line) {
    static const char *const words[] = {"", "damaged town.pack", "no viewer", "closed", "village", "read"};
    uint64_t id;
    CHECK(farfield_id_from_key("key", &id) == FARFIELD_ERROR_IN_CALLBACK);
    if (strstr(line, words[level])) ADD((int *)user + level, 1);
}

static void log_a_damaged_town(const farfield_log_desc *desc) {
    memset(lines, 0, sizeof lines);
    OK(farfield_set_log(desc));
    start(DESC(runtime_desc, .path = fixture("damaged town.pack")));
    world = open_map(NULL);
    settle(world);
    viewer_at(world, 0, 0, 0);
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_LOAD, "damaged town.pack");
    stop();
}

static void the_log_has_what_its_level_asks_for(void) {
    log_a_damaged_town(DESC(log_desc, .user = lines, .write = write_line, .level = FARFIELD_LOG_TRACE));
    for (int level = FARFIELD_LOG_ERROR; level <= FARFIELD_LOG_TRACE; level++) CHECK(lines[level]);
    log_a_damaged_town(DESC(log_desc, .user = lines, .write = write_line));
    CHECK(lines[FARFIELD_LOG_INFO] && !lines[FARFIELD_LOG_DEBUG] && !lines[FARFIELD_LOG_TRACE]);
    log_a_damaged_town(NULL);
    CHECK(!lines[FARFIELD_LOG_ERROR]);
}

// Uses the world until it is gone. Each thread has a message and answers of its own.
static void *meddle(void *name) {
    for (;;) {
        farfield_viewer viewer;
        const farfield_world_info *info;
        farfield_level level;
        if (farfield_viewer_add(world, NULL, &viewer) || farfield_world_describe(world, &info) ||
            farfield_viewer_remove(world, viewer))
            break;
        if (farfield_level_find(world, name, &level) != FARFIELD_ERROR_NOT_FOUND) break;
        CHECK(strstr(farfield_error_message(), name) && SAME(info->map, "town"));
        ADD(&calls, 1);
    }
    CHECK(strstr(farfield_error_message(), "is gone"));
    return NULL;
}

static void calls_from_many_threads_take_turns_even_with_destroying(void) {
    static char names[3][8] = {"attic", "barn", "crypt"};
    pthread_t threads[3];
    world = start_in_village(NULL, NULL);
    calls = 0;
    for (int i = 0; i < 3; i++) CHECK(pthread_create(&threads[i], NULL, meddle, names[i]) == 0);
    UNTIL(LOAD(&calls) > 300);
    OK(farfield_runtime_destroy(engine.runtime));
    for (int i = 0; i < 3; i++) CHECK(pthread_join(threads[i], NULL) == 0);
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    calling_back_in_never_deadlocks(FARFIELD_NONE);
    calling_back_in_never_deadlocks(1);
    jobs_may_run_inside_the_signal();
    destroying_a_loader_waits_for_its_callbacks(FARFIELD_NONE);
    destroying_a_loader_waits_for_its_callbacks(2);
    each_load_is_done_exactly_once(FARFIELD_NONE);
    each_load_is_done_exactly_once(2);
    a_generator_may_add_from_several_threads();
    the_log_has_what_its_level_asks_for();
    calls_from_many_threads_take_turns_even_with_destroying();
    return 0;
}
