// Opening, viewers, volumes, requests, layers, readiness and the origin.

#include "engine.h"

static void levels_follow_a_viewer(void) {
    start(NULL);
    farfield_world world = open_map(NULL);
    settle(world);
    CHECK(engine.notices[FARFIELD_NOTICE_NO_VIEWERS] == 1 && object_named("WorldSettings"));

    farfield_viewer player = viewer_at(world, 0, 0, 0);
    farfield_area_desc *near = DESC(area_desc, .kind = FARFIELD_AREA_VIEWER, .viewer = player);
    float progress;
    OK(farfield_readiness(world, near, &progress));
    CHECK(progress < 1);
    UNTIL(farfield_readiness(world, near, &progress) == FARFIELD_OK && progress == 1);
    settle(world);
    CHECK(engine.object_count == 4 && is_at("house", 10, 0, 20) && is_at("door", 11, 2, 23));
    CHECK(object_named("crate")->active && SAME(asset_named("paint")->content, "white"));
    const Object house = *object_named("house");

    farfield_viewer ahead;
    OK(farfield_viewer_add(
        world, DESC(viewer_desc, .position = {5000, 0, 0}, .target = FARFIELD_TARGET_LOADED),
        &ahead));
    OK(flush_area(world, DESC(area_desc, .kind = FARFIELD_AREA_VIEWER, .viewer = ahead)));
    CHECK(asset_named("tower") && !object_named("tower"));

    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    OK(farfield_viewer_remove(world, ahead));
    OK(flush_area(world, DESC(area_desc, .kind = FARFIELD_AREA_AROUND, .position = {5000, 0, 0})));
    CHECK(is_at("tower", 5000, 0, 0));
    settle(world);
    CHECK(engine.object_count == 2 && engine.asset_count == 1);
    CHECK(engine.changes[FARFIELD_CHANGE_DEACTIVATE] == 1);

    OK(farfield_viewer_set(world, player, NULL));
    OK(flush_area(world, DESC(area_desc, .kind = FARFIELD_AREA_LEVEL, .level = house.level)));
    CHECK(object_named("house")->id == house.id && !object_with(house.handle));

    OK(farfield_viewer_set(world, player, DESC(viewer_desc, .disabled = true)));
    settle(world);
    CHECK(engine.object_count == 1);
    OK(farfield_viewer_set(world, player, DESC(viewer_desc, .range_scale = 60)));
    settle(world);
    CHECK(object_named("house") && object_named("tower"));
    stop();
    CHECK(engine.changes[FARFIELD_CHANGE_EVENT] == 0);
}

static void a_frame_with_no_budget_still_makes_progress(void) {
    start(NULL);
    viewer_at(open_map(NULL), 0, 0, 0);
    while (!object_named("door")) {
        OK(farfield_begin_frame(engine.runtime, 0, 0));
        take_changes();
    }
    stop();
}

static void a_world_opens_in_the_background(void) {
    start(NULL);
    farfield_world good, bad, dropped;
    farfield_viewer viewer;
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .in_background = true), &good));
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .in_background = true), &dropped));
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .map = "moon", .in_background = true),
                           &bad));
    FAILS(farfield_viewer_add(good, NULL, &viewer), FARFIELD_PENDING, "still being read");
    OK(farfield_world_close(dropped));
    FAILS(farfield_world_status(dropped), FARFIELD_ERROR_STALE, "world");

    UNTIL(engine.notices[FARFIELD_NOTICE_OPENED] && engine.notices[FARFIELD_NOTICE_OPEN_FAILED]);
    CHECK(engine.last_notice[FARFIELD_NOTICE_OPENED].world.id == good.id);
    CHECK(engine.last_notice[FARFIELD_NOTICE_OPEN_FAILED].world.id == bad.id);
    CHECK(engine.last_notice[FARFIELD_NOTICE_OPEN_FAILED].status == FARFIELD_ERROR_NOT_FOUND);
    FAILS(farfield_world_status(bad), FARFIELD_ERROR_NOT_FOUND, "town.pack");
    OK(farfield_world_close(bad));
    viewer_at(good, 0, 0, 0);
    settle(good);
    CHECK(object_named("house") && engine.notices[FARFIELD_NOTICE_OPENED] == 1);
    stop();
}

static void worlds_share_assets_and_close_apart(void) {
    farfield_world town = start_in_village(NULL, NULL), arena = open_map("arena"), blank;
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .empty = true), &blank));
    OK(farfield_actor_spawn(blank, DESC(actor_desc, .name = "cursor"), NULL));
    settle(arena);
    settle(blank);
    CHECK(object_named("pillar")->world.id == arena.id && object_named("cursor"));
    CHECK(engine.changes[FARFIELD_CHANGE_UPLOAD] == 2);

    OK(farfield_world_close(town));
    FAILS(farfield_world_close(town), FARFIELD_ERROR_INVALID, "closing already");
    UNTIL(engine.notices[FARFIELD_NOTICE_CLOSED]);
    const farfield_world_info *info;
    OK(farfield_world_describe(town, &info));
    CHECK(info->is_closed && !object_named("house"));
    settle(arena);
    FAILS(farfield_world_describe(town, &info), FARFIELD_ERROR_STALE, "world");
    CHECK(asset_named("wall") && object_named("pillar"));

    OK(farfield_world_set_hidden(arena, true));
    settle(arena);
    CHECK(asset_named("wall") && !object_named("pillar"));
    stop();
}

static void a_patch_overrides_its_archive(void) {
    char patch[4096];
    const char *patches[] = {strcpy(patch, fixture("red.patch"))};
    start_in_village(DESC(runtime_desc, .patches = patches, .patch_count = 1), NULL);
    CHECK(SAME(asset_named("paint")->content, "red"));
    stop();
}

static void a_world_and_its_levels_are_described(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(NULL, &player);
    const farfield_world_info *info;
    OK(farfield_world_describe(world, &info));
    CHECK(SAME(info->map, "town") && info->kill_height == -100 && info->default_range == 100);
    CHECK(info->gravity[1] == -9.81 && !info->game_mode && info->actor_count == 4);
    farfield_box bounds;
    OK(farfield_world_bounds(world, &bounds));
    CHECK(bounds.min[0] == -50 && bounds.max[0] == 5050);

    const farfield_level_info *level, *const *active;
    OK(farfield_level_describe(world, level_named(world, "HILL"), &level));
    CHECK(SAME(level->name, "far/hill") && level->state == FARFIELD_LEVEL_UNLOADED);
    CHECK(level->bounds->min[0] == 4950 && level->viewer_count == 0);
    size_t count;
    OK(farfield_level_list_active(world, &active, &count));
    CHECK(count == 2 && active[0]->level == FARFIELD_PERSISTENT_LEVEL);
    CHECK(SAME(active[1]->name, "village") && active[1]->state == FARFIELD_LEVEL_LOADED_VISIBLE);
    CHECK(active[1]->viewer_count == 1 && active[1]->viewers[0].id == player.id);
    const char *why;
    OK(farfield_level_why(world, level_named(world, "lanterns"), &why));
    CHECK(strstr(why, "night"));

    OK(farfield_world_set_default_range(world, 6000));
    settle(world);
    CHECK(object_named("tower"));
    stop();
}

static void requests_end_in_promises(void) {
    farfield_world world = start_in_village(NULL, NULL);
    farfield_promise hidden, shown, gone;
    OK(farfield_level_load(world, "hill", DESC(request_desc, .target = FARFIELD_TARGET_LOADED),
                           &hidden));
    CHECK(farfield_promise_result(hidden) == FARFIELD_PENDING);
    UNTIL(farfield_promise_result(hidden) == FARFIELD_OK);
    CHECK(asset_named("tower") && !object_named("tower"));
    OK(farfield_promise_release(hidden));

    OK(farfield_level_load(world, "cellar", DESC(request_desc, .blocking = true), &shown));
    OK(flush_area(world, DESC(area_desc, .kind = FARFIELD_AREA_BLOCKING)));
    CHECK(object_named("barrel"));
    UNTIL(farfield_promise_result(shown) == FARFIELD_OK);
    OK(farfield_promise_release(shown));
    OK(farfield_level_unload(world, "cellar", NULL, &gone));
    UNTIL(farfield_promise_result(gone) == FARFIELD_OK);
    CHECK(!object_named("barrel"));
    OK(farfield_promise_release(gone));

    OK(farfield_level_load(world, "cellar", NULL, &shown));
    OK(farfield_level_unload(world, "cellar", NULL, NULL));
    CHECK(farfield_promise_result(shown) == FARFIELD_ERROR_CANCELLED);
    OK(farfield_promise_release(shown));
    FAILS(farfield_level_load(world, "hut", NULL, NULL), FARFIELD_ERROR_AMBIGUOUS, "west/hut");
    FAILS(farfield_level_load(world, "attic", NULL, NULL), FARFIELD_ERROR_NOT_FOUND, "attic");
    stop();
}

static void volumes_ask_for_levels(void) {
    // With no workers, nothing arrives until the flush.
    farfield_loader loader;
    OK(farfield_loader_create(DESC(loader_desc, .workers = FARFIELD_NONE), &loader));
    farfield_viewer player;
    farfield_world world = start_in_village(
        DESC(runtime_desc, .path = fixture("town.pack"), .loader = loader), &player);
    OK(farfield_loader_destroy(loader));
    bool due;
    OK(farfield_viewer_move(world, player, 30, 0, 30));
    frame(1);
    OK(farfield_is_flush_due(world, &due));
    CHECK(due && !object_named("barrel"));
    OK(flush_area(world, DESC(area_desc, .kind = FARFIELD_AREA_BLOCKING)));
    OK(farfield_is_flush_due(world, &due));
    CHECK(!due && object_named("barrel"));

    farfield_volume volume;
    OK(farfield_volume_find(world, "Stairs", &volume));
    OK(farfield_volume_set_enabled(world, volume, false));
    settle(world);
    CHECK(!object_named("barrel"));

    const double corners[] = {20, -9, 20, 60, -9, 20, 20, 30, 20, 20, -9, 80};
    const farfield_shape_desc *shapes[] = {
        DESC(shape_desc, .center = {30, 0, 30}, .half_size = {1, 1, 1}),
        DESC(shape_desc, .kind = FARFIELD_SHAPE_SPHERE, .center = {30, 0, 30}, .radius = 1),
        DESC(shape_desc, .kind = FARFIELD_SHAPE_CONVEX, .points = corners, .point_count = 4),
    };
    const farfield_level hill = level_named(world, "hill");
    for (int i = 0; i < 3; i++) {
        OK(farfield_volume_add(
            world, DESC(volume_desc, .shape = shapes[i], .levels = &hill, .level_count = 1),
            &volume));
        settle(world);
        CHECK(object_named("tower"));
        OK(farfield_volume_remove(world, volume));
        settle(world);
        CHECK(!object_named("tower"));
    }

    OK(farfield_world_set_when_behind(world, FARFIELD_BEHIND_BLOCK));
    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    frame(1);
    frame(0);
    OK(farfield_is_flush_due(world, &due));
    CHECK(due && engine.notices[FARFIELD_NOTICE_FELL_BEHIND] == 1);
    CHECK(engine.last_notice[FARFIELD_NOTICE_FELL_BEHIND].level == hill);
    stop();
}

static void layers_cap_their_levels(void) {
    farfield_world world = start_in_village(NULL, NULL);
    const char *const *names;
    size_t count;
    farfield_layer_state state;
    OK(farfield_layer_list(world, &names, &count));
    CHECK(count == 1 && SAME(names[0], "night"));
    OK(farfield_layer_get(world, names[0], &state));
    CHECK(state == FARFIELD_LAYER_UNLOADED);

    OK(farfield_layer_set(world, "night", FARFIELD_LAYER_LOADED));
    settle(world);
    const farfield_change *last = &engine.last_change[FARFIELD_CHANGE_LEVEL];
    CHECK(last->level == level_named(world, "lanterns") && !object_named("lantern"));
    CHECK(last->level_state == FARFIELD_LEVEL_LOADED_NOT_VISIBLE);
    OK(farfield_layer_set(world, "night", FARFIELD_LAYER_ACTIVE));
    settle(world);
    CHECK(object_named("lantern"));
    stop();
}

static void the_origin_moves_by_hand_and_with_a_viewer(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(NULL, &player);
    OK(farfield_origin_set(world, 8, 0, 0));
    frame(0);
    CHECK(is_at("house", 2, 0, 20) && engine.last_change[FARFIELD_CHANGE_ORIGIN_SHIFT].origin[0] == 8);
    const farfield_actor *house = actor_keyed(world, "house");
    CHECK(house->local_matrix[12] == 2 && house->transform.translation[0] == 10);

    OK(farfield_origin_follow(world, player, 1000));
    OK(farfield_viewer_move(world, player, 5001, 0, 0));
    settle(world);
    CHECK(is_at("tower", -1, 0, 0));
    OK(farfield_origin_stop_following(world));
    OK(farfield_viewer_move(world, player, 0, 0, 0));
    settle(world);
    farfield_point origin;
    OK(farfield_origin_get(world, &origin));
    CHECK(origin.x == 5001 && is_at("house", -4991, 0, 20));
    stop();
}

static void interest_is_told_when_asked_for(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(DESC(runtime_desc, .track_interest = true), &player);
    const farfield_change *last = &engine.last_change[FARFIELD_CHANGE_INTEREST];
    CHECK(last->entered && last->viewer.id == player.id);
    OK(farfield_viewer_move(world, player, 2500, 0, 0));
    settle(world);
    CHECK(!last->entered && last->viewer.id == player.id);
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    levels_follow_a_viewer();
    a_frame_with_no_budget_still_makes_progress();
    a_world_opens_in_the_background();
    worlds_share_assets_and_close_apart();
    a_patch_overrides_its_archive();
    a_world_and_its_levels_are_described();
    requests_end_in_promises();
    volumes_ask_for_levels();
    layers_cap_their_levels();
    the_origin_moves_by_hand_and_with_a_viewer();
    interest_is_told_when_asked_for();
    return 0;
}
