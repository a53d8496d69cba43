// Uploads, preparers, holds, and the memory cap.

#include "engine.h"

static farfield_asset_handle deferred;
static farfield_bytes kept;

static void defer_the_wall(const farfield_change *change) {
    if (change->kind != FARFIELD_CHANGE_UPLOAD) {
        FAILS(farfield_upload_defer(engine.runtime), FARFIELD_ERROR_INVALID, "no upload");
    } else if (SAME(change->name, "wall")) {
        CHECK(change->asset_kind == SHAPE && change->dependency_count == 1);
        CHECK(change->dependencies[0]->kind == TINT);
        OK(farfield_upload_defer(engine.runtime));
        OK(farfield_upload_keep(engine.runtime, &kept));
        CHECK(kept.data == change->bytes && kept.count == change->byte_count);
        deferred = change->asset;
    }
}

static farfield_world start_and_defer(void) {
    start(NULL);
    engine.on_change = defer_the_wall;
    farfield_world world = open_map(NULL);
    viewer_at(world, 0, 0, 0);
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_UPLOAD, "deferred");
    CHECK(!object_named("house"));
    return world;
}

static farfield_stats stats(void) {
    farfield_stats stats = {.size = sizeof stats};
    OK(farfield_runtime_get_stats(engine.runtime, &stats));
    return stats;
}

static void actors_wait_for_a_deferred_upload(void) {
    farfield_world world = start_and_defer();
    CHECK(stats().uploads_outstanding == 1);
    OK(farfield_upload_acknowledge(engine.runtime, deferred));
    FAILS(farfield_upload_acknowledge(engine.runtime, deferred), FARFIELD_ERROR_STALE, "deferred");
    OK(flush_area(world, NULL));
    CHECK(object_named("house"));
    stop();
    CHECK(memcmp(kept.data, "four corners", kept.count) == 0);
    OK(farfield_bytes_release(kept));
    FAILS(farfield_bytes_release(kept), FARFIELD_ERROR_STALE, "buffer");
}

static void a_failed_upload_fails_its_level_until_it_is_retried(void) {
    farfield_world world = start_and_defer();
    OK(farfield_bytes_release(kept));
    OK(farfield_upload_fail(engine.runtime, deferred, "the device is lost"));
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_UPLOAD, "the device is lost");
    const farfield_change *last = &engine.last_change[FARFIELD_CHANGE_LEVEL];
    CHECK(last->level_state == FARFIELD_LEVEL_FAILED_TO_LOAD && last->status == FARFIELD_ERROR_UPLOAD);
    engine.on_change = NULL;
    OK(farfield_world_retry_failed(world));
    settle(world);
    CHECK(object_named("house"));
    stop();
}

static int discarded;

static farfield_status prepare(void *user, const farfield_package *package, void **out_value) {
    CHECK(user == &discarded && package->kind == SHAPE);
    if (SAME(package->name, "tower")) return farfield_set_error(FARFIELD_ERROR_LOAD, "too tall");
    CHECK(package->need_count == 1 && SAME(package->needs[0], "paint"));
    CHECK(package->dependency_count == 1);
    const farfield_package *paint = package->dependencies[0];
    *out_value = malloc(64);
    snprintf(*out_value, 64, "%.*s %.*s", (int)paint->byte_count, (const char *)paint->bytes,
             (int)package->byte_count, (const char *)package->bytes);
    return FARFIELD_OK;
}

static void discard(void *user, void *value) {
    ++*(int *)user;
    free(value);
}

static void take_prepared(const farfield_change *change) {
    if (change->kind != FARFIELD_CHANGE_UPLOAD || change->asset_kind != SHAPE) return;
    CHECK(SAME(change->prepared, "white four corners") && change->byte_count == 12);
    FAILS(farfield_upload_keep(engine.runtime, &kept), FARFIELD_ERROR_INVALID, "prepared");
    free(change->prepared);
}

static farfield_loader start_with_preparer(void) {
    const farfield_kind inputs[] = {TINT};
    farfield_preparer_desc *preparer =
        DESC(preparer_desc, .kind = SHAPE, .user = &discarded, .prepare = prepare,
             .discard = discard, .inputs = inputs, .input_count = 1);
    farfield_loader loader;
    OK(farfield_loader_create(DESC(loader_desc, .workers = FARFIELD_NONE), &loader));
    start(DESC(runtime_desc, .path = fixture("town.pack"), .loader = loader, .preparers = preparer,
               .preparer_count = 1, .upload_bytes_per_frame = 1));
    engine.on_change = take_prepared;
    return loader;
}

static void a_prepared_value_is_handed_over(void) {
    OK(farfield_loader_destroy(start_with_preparer()));
    farfield_world world = open_map(NULL);
    farfield_viewer player = viewer_at(world, 0, 0, 0);
    settle(world);
    CHECK(object_named("house"));
    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_LOAD, "too tall");
    stop();
    CHECK(discarded == 0);
}

static void a_prepared_value_that_is_not_uploaded_is_discarded(void) {
    farfield_loader loader = start_with_preparer();
    viewer_at(open_map(NULL), 0, 0, 0);
    // A frame allows one upload, so the wall is ready while the engine has only the paint.
    while (!asset_named("paint")) {
        frame(0);
        for (bool ran = true; ran;) OK(farfield_loader_run_job(loader, &ran));
    }
    OK(farfield_runtime_destroy(engine.runtime));
    OK(farfield_loader_destroy(loader));
    CHECK(!asset_named("wall") && discarded == 1);
}

static void a_hold_keeps_an_asset(void) {
    farfield_world world = start_in_village(NULL, NULL);
    farfield_hold bell, missing;
    farfield_asset_handle asset;
    float progress;
    FAILS(farfield_asset_find(engine.runtime, "bell", &asset), FARFIELD_ERROR_NOT_FOUND, "bell");
    OK(farfield_hold_add(engine.runtime, "bell", &bell));
    OK(farfield_hold_add(engine.runtime, "gong", &missing));
    UNTIL(farfield_hold_readiness(engine.runtime, bell, &progress) == FARFIELD_OK && progress == 1);
    UNTIL(farfield_hold_readiness(engine.runtime, missing, &progress) != FARFIELD_OK);
    CHECK(strstr(farfield_error_message(), "gong"));
    settle(world);
    OK(farfield_asset_find(engine.runtime, "bell", &asset));
    CHECK(SAME(asset_with(asset)->content, "ding"));

    OK(farfield_hold_release(engine.runtime, bell));
    FAILS(farfield_hold_release(engine.runtime, bell), FARFIELD_ERROR_STALE, "hold");
    FAILS(farfield_hold_readiness(engine.runtime, bell, &progress), FARFIELD_ERROR_STALE, "hold");
    frame(0);
    CHECK(asset_named("bell") && stats().garbage_bytes > 0);
    OK(farfield_runtime_collect_garbage(engine.runtime));
    UNTIL(!asset_named("bell"));
    stop();
}

static void the_cap_decides_what_fits(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(DESC(runtime_desc, .memory_cap_bytes = 1 << 19), &player);
    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_DOES_NOT_FIT, "bytes short");
    UNTIL(engine.notices[FARFIELD_NOTICE_DOES_NOT_FIT]);
    const farfield_change *notice = &engine.last_notice[FARFIELD_NOTICE_DOES_NOT_FIT];
    CHECK(notice->level == level_named(world, "hill") && notice->shortfall_bytes > 1 << 19);
    float progress;
    FAILS(farfield_readiness(world, NULL, &progress), FARFIELD_ERROR_DOES_NOT_FIT, "bytes short");

    OK(farfield_runtime_set_memory_cap(engine.runtime, 4 << 20));
    settle(world);
    const farfield_stats before = stats();
    CHECK(object_named("tower") && before.cap_bytes == 4 << 20 && before.live_bytes > 1 << 20);
    CHECK(before.uploads - before.releases == (uint64_t)engine.asset_count);
    CHECK(before.actors_spawned - before.actors_despawned == (uint64_t)engine.object_count);
    OK(farfield_asset_set_bytes(engine.runtime, asset_named("tower")->handle, 2 << 20));
    CHECK(stats().live_bytes > 2 << 20);
    FAILS(farfield_runtime_set_memory_cap(engine.runtime, 1), FARFIELD_ERROR_DOES_NOT_FIT, "below");
    stop();
}

static void a_server_loads_only_its_kinds(void) {
    const farfield_kind kinds[] = {SHAPE};
    start_in_village(DESC(runtime_desc, .only_kinds = kinds, .only_kind_count = 1), NULL);
    CHECK(object_named("house") && asset_named("wall") && engine.asset_count == 1);
    stop();
    start_in_village(DESC(runtime_desc, .only_kinds = kinds, .only_kind_count = 0), NULL);
    CHECK(object_named("house") && engine.asset_count == 0);
    stop();
}

static void a_setting_can_be_a_true_zero(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(
        DESC(runtime_desc, .streaming = DESC(streaming_desc, .garbage_seconds = FARFIELD_NONE)),
        &player);
    OK(farfield_viewer_remove(world, player));
    UNTIL(engine.asset_count == 0);
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    actors_wait_for_a_deferred_upload();
    a_failed_upload_fails_its_level_until_it_is_retried();
    a_prepared_value_is_handed_over();
    a_prepared_value_that_is_not_uploaded_is_discarded();
    a_hold_keeps_an_asset();
    the_cap_decides_what_fits();
    a_server_loads_only_its_kinds();
    a_setting_can_be_a_true_zero();
    return 0;
}
