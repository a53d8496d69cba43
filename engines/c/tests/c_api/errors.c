// Bad arguments and bad archives. It takes the village, a damaged archive and a path to nothing.

#include <math.h>
#include <pthread.h>
#include <unistd.h>

#include "check.h"

static farfield_world open_world(const char *path, uint64_t memory_cap_bytes) {
    farfield_world_desc desc = {
        .size = sizeof desc, .path = path, .memory_cap_bytes = memory_cap_bytes};
    farfield_world world;
    OK(farfield_world_open(&desc, &world));
    return world;
}

// Returns how many levels failed because of `words`.
static int take_changes(farfield_world world, const char *words) {
    for (int failed = 0;;) {
        const farfield_change *change;
        OK(farfield_next_change(world, &change));
        if (!change) return failed;
        if (change->level_state == FARFIELD_LEVEL_FAILED_TO_LOAD)
            failed += strstr(change->message, words) != NULL;
    }
}

static void opening(const char *village, const char *absent) {
    farfield_world world = {7};
    FAILS(farfield_world_open(NULL, &world), FARFIELD_ERROR_INVALID, "path");
    CHECK(world.id == 0);
    farfield_world_desc desc = {.path = village};
    FAILS(farfield_world_open(&desc, &world), FARFIELD_ERROR_INVALID, "set it to sizeof");
    desc.size = sizeof desc;
    FAILS(farfield_world_open(&desc, NULL), FARFIELD_ERROR_INVALID, "out_world");
    desc.map = "atlantis";
    FAILS(farfield_world_open(&desc, &world), FARFIELD_ERROR_NOT_FOUND, "atlantis");
    desc.map = "\xff";
    FAILS(farfield_world_open(&desc, &world), FARFIELD_ERROR_INVALID, "UTF-8");
    desc = (farfield_world_desc){.size = sizeof desc, .path = absent};
    FAILS(farfield_world_open(&desc, &world), FARFIELD_ERROR_NOT_FOUND, absent);
}

static void arguments(const char *village) {
    farfield_world world = open_world(village, 0);
    farfield_viewer viewer;

    // A descriptor from a later header is taken, unless it uses what is new.
    struct {
        farfield_viewer_desc desc;
        uint64_t new_field;
    } later = {.desc = {.size = sizeof later}};
    OK(farfield_viewer_add(world, &later.desc, &viewer));
    later.new_field = 1;
    FAILS(farfield_viewer_set(world, viewer, &later.desc), FARFIELD_ERROR_INVALID, "later version");

    farfield_viewer_desc desc = {.size = sizeof desc, .priority = 40000};
    FAILS(farfield_viewer_set(world, viewer, &desc), FARFIELD_ERROR_INVALID, "priority");
    FAILS(farfield_viewer_add(world, NULL, NULL), FARFIELD_ERROR_INVALID, "out_viewer");
    FAILS(farfield_viewer_move(world, viewer, NAN, 0, 0), FARFIELD_ERROR_INVALID, "position");
    FAILS(farfield_begin_frame(world, INFINITY, 0), FARFIELD_ERROR_INVALID, "dt_seconds");
    FAILS(farfield_begin_frame(world, 0, -1), FARFIELD_ERROR_INVALID, "budget_seconds");
    FAILS(farfield_begin_flush(world, NULL, NAN), FARFIELD_ERROR_INVALID, "timeout_seconds");
    farfield_area_desc area = {.size = sizeof area, .kind = 99};
    FAILS(farfield_begin_flush(world, &area, 1), FARFIELD_ERROR_INVALID, "kind of area");
    FAILS(farfield_next_change(world, NULL), FARFIELD_ERROR_INVALID, "out_change");
    FAILS(farfield_readiness(world, NULL, NULL), FARFIELD_ERROR_INVALID, "out_progress");
    FAILS(farfield_is_flush_due(world, NULL), FARFIELD_ERROR_INVALID, "out_due");
    FAILS(farfield_flush_result(world), FARFIELD_ERROR_INVALID, "no flush");

    float progress;
    area = (farfield_area_desc){.size = sizeof area, .kind = FARFIELD_AREA_LEVEL, .level = 999};
    FAILS(farfield_readiness(world, &area, &progress), FARFIELD_ERROR_STALE, "level 999");
    area = (farfield_area_desc){.size = sizeof area, .kind = FARFIELD_AREA_AROUND, .radius = -1};
    FAILS(farfield_readiness(world, &area, &progress), FARFIELD_ERROR_INVALID, "radius");

    OK(farfield_viewer_remove(world, viewer));
    FAILS(farfield_viewer_remove(world, viewer), FARFIELD_ERROR_STALE, "viewer");
    const farfield_viewer none = {0};
    FAILS(farfield_viewer_move(world, none, 0, 0, 0), FARFIELD_ERROR_STALE, "viewer");
    area.kind = FARFIELD_AREA_VIEWER;
    area.viewer = viewer;
    FAILS(farfield_readiness(world, &area, &progress), FARFIELD_ERROR_STALE, "viewer");
    OK(farfield_world_destroy(world));
}

static void refused_everywhere(farfield_world world) {
    farfield_viewer viewer = {1};
    const farfield_change *change;
    float progress;
    bool due;
    FAILS(farfield_viewer_move(world, viewer, 0, 0, 0), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_viewer_set(world, viewer, NULL), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_viewer_remove(world, viewer), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_viewer_add(world, NULL, &viewer), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_begin_frame(world, 0, 0), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_begin_flush(world, NULL, 0), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_begin_close(world), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_next_change(world, &change), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_flush_result(world), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_readiness(world, NULL, &progress), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_is_flush_due(world, &due), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_world_destroy(world), FARFIELD_ERROR_STALE, "world");
    CHECK(viewer.id == 0 && change == NULL && progress == 0 && !due);
}

static void stale_worlds(const char *village) {
    farfield_world first = open_world(village, 0);
    // It is destroyed in mid-frame, with an upload on loan.
    farfield_viewer viewer;
    OK(farfield_viewer_add(first, NULL, &viewer));
    OK(farfield_begin_flush(first, NULL, INFINITY));
    const farfield_change *change;
    do OK(farfield_next_change(first, &change));
    while (change->kind != FARFIELD_CHANGE_UPLOAD);
    OK(farfield_world_destroy(first));

    farfield_world second = open_world(village, 0);
    refused_everywhere(first);
    refused_everywhere((farfield_world){0});
    OK(farfield_world_destroy(second));
}

static void flushes_that_fail(const char *village, const char *damaged) {
    farfield_viewer viewer;
    float progress;
    farfield_world world = open_world(village, 256);
    OK(farfield_viewer_add(world, NULL, &viewer));
    OK(farfield_begin_flush(world, NULL, 0));
    take_changes(world, "");
    FAILS(farfield_flush_result(world), FARFIELD_ERROR_TIMED_OUT, "in time");
    OK(farfield_begin_flush(world, NULL, INFINITY));
    take_changes(world, "");
    FAILS(farfield_flush_result(world), FARFIELD_ERROR_DOES_NOT_FIT, "memory cap");
    FAILS(farfield_readiness(world, NULL, &progress), FARFIELD_ERROR_DOES_NOT_FIT, "memory cap");
    OK(farfield_world_destroy(world));

    world = open_world(damaged, 0);
    OK(farfield_viewer_add(world, NULL, &viewer));
    bool due = false;
    while (!due) {
        // With no budget, a frame takes a single step.
        OK(farfield_begin_frame(world, 0, 0));
        CHECK(take_changes(world, "rubble") == 0);
        OK(farfield_is_flush_due(world, &due));
    }
    farfield_area_desc blocking = {.size = sizeof blocking, .kind = FARFIELD_AREA_BLOCKING};
    OK(farfield_begin_flush(world, &blocking, INFINITY));
    CHECK(take_changes(world, "rubble") == 1);
    FAILS(farfield_flush_result(world), FARFIELD_ERROR_LOAD, "rubble");
    FAILS(farfield_readiness(world, &blocking, &progress), FARFIELD_ERROR_LOAD, "rubble");
    OK(farfield_world_destroy(world));
}

static void *on_another_thread(void *world) {
    CHECK(farfield_error_message()[0] == '\0');
    FAILS(farfield_begin_frame(*(farfield_world *)world, -1, 0), FARFIELD_ERROR_INVALID, "dt");
    OK(farfield_world_destroy(*(farfield_world *)world));
    return NULL;
}

static void threads(const char *village) {
    farfield_world world = open_world(village, 0);
    FAILS(farfield_next_change(world, NULL), FARFIELD_ERROR_INVALID, "out_change");
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, on_another_thread, &world) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK(strstr(farfield_error_message(), "out_change") != NULL);
    refused_everywhere(world);
}

int main(int argc, char **argv) {
    CHECK(argc == 4);
    alarm(300); // A hang is a failure.
    opening(argv[1], argv[3]);
    arguments(argv[1]);
    stale_worlds(argv[1]);
    flushes_that_fail(argv[1], argv[2]);
    threads(argv[1]);
    return 0;
}
