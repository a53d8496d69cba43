// Reloading on request, and by watching or, in a library built without that, the status that says so.

#include "engine.h"

// Saves the archive that is being played, as a cooker does.
static void save_as_live(const char *name, size_t cut) {
    char part[4096];
    const file whole = read_file(fixture(name));
    FILE *stream = fopen(strcpy(part, fixture("live.part")), "wb");
    CHECK(stream && fwrite(whole.bytes, whole.count - cut, 1, stream) == 1 && fclose(stream) == 0);
    CHECK(rename(part, fixture("live.pack")) == 0);
    free(whole.bytes);
}

static int replaced;
static char colour[32];

static void follow_the_paint(const farfield_change *change) {
    for (size_t i = 0; i < change->actor_count; i++) replaced += change->actors[i]->is_replaced;
    if (change->kind == FARFIELD_CHANGE_UPLOAD && SAME(change->name, "wall"))
        strcpy(colour, asset_with(change->dependencies[0]->handle)->content);
}

static farfield_world start_live(bool watch) {
    save_as_live("town.pack", 0);
    farfield_world world =
        start_in_village(DESC(runtime_desc, .path = fixture("live.pack"), .watch = watch), NULL);
    engine.on_change = follow_the_paint;
    colour[0] = '\0';
    return world;
}

static farfield_status outcome(farfield_promise promise) {
    CHECK(farfield_runtime_reload_status(engine.runtime) == FARFIELD_PENDING);
    UNTIL(farfield_promise_result(promise) != FARFIELD_PENDING);
    const farfield_status status = farfield_promise_result(promise);
    OK(farfield_promise_release(promise));
    return status;
}

static void a_reload_replaces_what_changed_and_keeps_what_was_played(void) {
    farfield_world world = start_live(false);
    const farfield_actor_handle crate = object_named("crate")->handle;
    OK(farfield_actor_set_transform(world, farfield_by_id(id_of("house")),
                                    &(farfield_transform){.translation = {1, 2, 3}}));
    farfield_promise promise;
    save_as_live("red town.pack", 100);
    OK(farfield_runtime_reload(engine.runtime, &promise));
    FAILS(outcome(promise), FARFIELD_ERROR_LOAD, "live.pack");
    FAILS(farfield_runtime_reload_status(engine.runtime), FARFIELD_ERROR_LOAD, "live.pack");
    UNTIL(engine.notices[FARFIELD_NOTICE_RELOAD_FAILED]);
    CHECK(engine.last_notice[FARFIELD_NOTICE_RELOAD_FAILED].status == FARFIELD_ERROR_LOAD && !replaced);

    save_as_live("red town.pack", 0);
    OK(farfield_runtime_reload(engine.runtime, &promise));
    OK(outcome(promise));
    OK(farfield_runtime_reload_status(engine.runtime));
    settle(world);
    CHECK(SAME(colour, "red") && replaced > 0 && is_at("house", 1, 2, 3) && object_with(crate));
    CHECK(engine.notices[FARFIELD_NOTICE_RELOADED] == 1 && engine.asset_count == 2);
    stop();
}

static void a_patch_is_mounted_in_play(void) {
    start_live(false);
    farfield_promise promise;
    OK(farfield_runtime_mount_patch(engine.runtime, fixture("red.patch"), &promise));
    OK(outcome(promise));
    CHECK(SAME(colour, "red"));

    OK(farfield_runtime_reload(engine.runtime, &promise));
    frame(0);
    OK(farfield_runtime_destroy(engine.runtime));
    CHECK(farfield_promise_result(promise) != FARFIELD_PENDING);
    OK(farfield_promise_release(promise));
}

static void a_watched_archive_reloads_when_it_is_saved(void) {
    start_live(true);
    save_as_live("red town.pack", 0);
    UNTIL(SAME(colour, "red"));
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    a_reload_replaces_what_changed_and_keeps_what_was_played();
    a_patch_is_mounted_in_play();
    if (farfield_features() & FARFIELD_FEATURE_WATCH) {
        a_watched_archive_reloads_when_it_is_saved();
    } else {
        FAILS(farfield_runtime_create(DESC(runtime_desc, .watch = true), &engine.runtime),
              FARFIELD_ERROR_UNSUPPORTED, "`watch`");
    }
    return 0;
}
