// Reading, finding, spawning, editing and reporting actors; and levels that are added in play.

#include "engine.h"

static void an_actor_has_all_that_was_cooked(void) {
    farfield_world world = start_in_village(NULL, NULL);
    const farfield_actor *house = actor_keyed(world, "house");
    CHECK(SAME(house->class_name, "Building") && house->tag_count == 1 && SAME(house->tags[0], "home"));
    CHECK(house->asset_count == 1 && house->assets[0].id == asset_named("wall")->handle.id);
    CHECK(house->bounds->max[1] == 8 && !house->state && !house->is_mobile && house->parent_id == 0);
    CHECK(house->property_count == 9 && !property(house, "cellar"));
    CHECK(property(house, "nothing")->kind == FARFIELD_VALUE_NULL && property(house, "locked")->boolean);
    CHECK(SAME(property(house, "owner")->text, "miller") && property(house, "height")->real == 7.5);
    CHECK(property(house, "floors")->integer == 3 && property(house, "floors")->real == 3);
    CHECK(property(house, "seal")->count == 2 && memcmp(property(house, "seal")->bytes, "\0\xff", 2) == 0);
    CHECK(property(house, "colour")->count == 2 && property(house, "colour")->items[1].real == 0.5);
    const farfield_value *rooms = property(house, "rooms");
    CHECK(farfield_value_find(rooms->items, rooms->count, "hall")->integer == 2);

    const farfield_actor *door;
    OK(farfield_actor_get(world, farfield_by_id(property(house, "entrance")->actor), &door));
    CHECK(SAME(door->name, "door") && door->parent.id == object_named("house")->handle.id);
    CHECK(door->transform.translation[2] == 3 && door->world_transform.translation[2] == 23);
    CHECK(door->local_matrix[14] == 3 && door->parent_id == id_of("house"));
    stop();
}

static size_t count_of(farfield_world world, const farfield_query_desc *query) {
    const farfield_actor *const *actors;
    size_t count;
    OK(farfield_actor_find(world, query, &actors, &count));
    for (size_t i = 0; i < count; i++) {
        // Another function's answer leaves this one valid.
        const farfield_actor *same;
        OK(farfield_actor_get(world, farfield_by_handle(actors[i]->handle), &same));
        CHECK(SAME(same->name, actors[i]->name));
    }
    return count;
}

static void actors_are_found_by_any_mix_of_fields(void) {
    farfield_world world = start_in_village(NULL, NULL);
    viewer_at(world, 5000, 0, 0);
    settle(world);
    const farfield_level village = level_named(world, "village");
    CHECK(count_of(world, NULL) == 5 && count_of(world, DESC(query_desc, .limit = 2)) == 2);
    CHECK(count_of(world, DESC(query_desc, .name = "door")) == 1);
    CHECK(count_of(world, DESC(query_desc, .name = "door", .tag = "home")) == 0);
    CHECK(count_of(world, DESC(query_desc, .tag = "home", .class_name = "Building")) == 1);
    CHECK(count_of(world, DESC(query_desc, .class_name = "Building")) == 2);
    CHECK(count_of(world, DESC(query_desc, .class_name = "Building", .level = &village)) == 1);
    CHECK(count_of(world, DESC(query_desc, .level = &village)) == 3);
    CHECK(count_of(world, DESC(query_desc, .replicates = true)) == 1);
    stop();
}

static bool was_moved;

static void note_update(const farfield_change *change) {
    if (change->kind == FARFIELD_CHANGE_UPDATE) was_moved = change->actors[0]->was_moved;
}

static void edits_come_back_as_changes(void) {
    farfield_world world = start_in_village(NULL, NULL);
    engine.on_change = note_update;
    const char *assets[] = {"bell"}, *tags[] = {"loud"};
    const farfield_value notes[] = {{.kind = FARFIELD_VALUE_TEXT, .text = "C"},
                                    {.kind = FARFIELD_VALUE_INTEGER, .integer = -4}};
    const farfield_value tune = {.key = "tune", .kind = FARFIELD_VALUE_LIST, .items = notes, .count = 2};
    uint64_t id, other;
    farfield_actor_desc *desc = DESC(actor_desc, .name = "bell", .transform.translation = {1, 1, 1},
                                     .assets = assets, .asset_count = 1, .tags = tags,
                                     .tag_count = 1, .properties = &tune, .property_count = 1);
    OK(farfield_actor_spawn(world, desc, &id));
    OK(farfield_actor_spawn(world, desc, &other));
    OK(farfield_actor_destroy(world, farfield_by_id(other)));
    settle(world);
    CHECK(id != other && is_at("bell", 1, 1, 1) && object_named("bell")->id == id);
    const farfield_actor_key bell = farfield_by_id(id);
    const farfield_actor *read;
    OK(farfield_actor_get(world, bell, &read));
    CHECK(property(read, "tune")->items[1].integer == -4 && SAME(read->tags[0], "loud"));

    farfield_transform turned;
    OK(farfield_transform_from_trs(&(farfield_trs){{2, 3, 4}, {0, 1, 0, 0}, {2, 2, 2}}, &turned));
    OK(farfield_actor_set_transform(world, bell, &turned));
    frame(0);
    CHECK(was_moved && is_at("bell", 2, 3, 4));
    farfield_trs parts;
    OK(farfield_actor_get(world, bell, &read));
    OK(farfield_transform_to_trs(&read->transform, &parts));
    CHECK(read->matrix[0] == -2 && parts.scale[1] == 2 && fabs(parts.rotation[1]) == 1);

    OK(farfield_actor_set_property(
        world, bell, &(farfield_value){.key = "rung", .kind = FARFIELD_VALUE_BOOL, .boolean = true}));
    OK(farfield_actor_remove_property(world, bell, "tune"));
    frame(0);
    OK(farfield_actor_get(world, bell, &read));
    CHECK(!was_moved && read->property_count == 1 && property(read, "rung")->boolean);

    OK(farfield_actor_reparent(world, bell, farfield_by_id(id_of("house"))));
    settle(world);
    CHECK(object_named("bell")->parent.id == object_named("house")->handle.id);
    CHECK(engine.changes[FARFIELD_CHANGE_REPARENT] == 1 && is_at("bell", 2, 3, 4));
    OK(farfield_actor_reparent(world, bell, (farfield_actor_key){{0}, 0}));
    OK(farfield_actor_destroy(world, farfield_by_handle(object_named("house")->handle)));
    settle(world);
    CHECK(object_named("bell")->parent.id == 0 && !object_named("house") && !object_named("door"));

    FAILS(farfield_actor_spawn(world, DESC(actor_desc, .name = "twin", .id = id), NULL),
          FARFIELD_ERROR_DUPLICATE, "");
    assets[0] = "gong";
    OK(farfield_actor_spawn(world, desc, NULL));
    UNTIL(engine.notices[FARFIELD_NOTICE_ACTOR_FAILED]);
    CHECK(engine.last_notice[FARFIELD_NOTICE_ACTOR_FAILED].status != FARFIELD_OK);
    stop();
}

static void reports_are_kept_and_not_echoed(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(NULL, &player);
    viewer_at(world, 5000, 0, 0);
    settle(world);
    const farfield_actor_handle crate = object_named("crate")->handle;
    const farfield_actor_handle both[] = {object_named("house")->handle, crate};
    const farfield_transform places[] = {{.translation = {NAN, 0, 0}}, {.translation = {5001, 0, 0}}};
    FAILS(farfield_report_transforms(world, both, places, 2), FARFIELD_ERROR_INVALID, "finite");
    OK(farfield_report_property(
        world, crate, &(farfield_value){.key = "dents", .kind = FARFIELD_VALUE_INTEGER, .integer = 2}));
    OK(farfield_report_parent(world, object_named("door")->handle, (farfield_actor_handle){0}));
    OK(farfield_report_destroyed(world, both[0]));
    drop_object(object_named("house"));
    settle(world);
    CHECK(engine.changes[FARFIELD_CHANGE_TRANSFER] == 1 && is_at("crate", 5001, 0, 0));
    CHECK(object_with(crate)->level == level_named(world, "hill"));
    CHECK(property(actor_keyed(world, "crate"), "dents")->integer == 2);
    CHECK(actor_keyed(world, "door")->parent_id == 0);
    CHECK(!engine.changes[FARFIELD_CHANGE_UPDATE] && !engine.changes[FARFIELD_CHANGE_DESPAWN]);

    const farfield_actor_handle door = object_named("door")->handle;
    OK(farfield_report_level_cleared(world, level_named(world, "village")));
    drop_object(object_with(door));
    settle(world);
    CHECK(object_named("door") && !object_with(door) && !object_named("house"));

    OK(farfield_report_transforms(world, &crate, &(farfield_transform){.translation = {5001, -200, 0}}, 1));
    UNTIL(engine.notices[FARFIELD_NOTICE_FELL_OUT]);
    stop();
}

static void store_health(const farfield_change *change) {
    for (size_t i = 0; change->kind == FARFIELD_CHANGE_DESPAWN && i < change->actor_count; i++)
        if (SAME(change->actors[i]->name, "house"))
            OK(farfield_actor_set_state(change->world, farfield_by_handle(change->actors[i]->handle),
                                        "burnt", 5));
}

static void state_stored_on_despawn_comes_back(void) {
    farfield_viewer player;
    farfield_world world = start_in_village(NULL, &player);
    engine.on_change = store_health;
    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    settle(world);
    const farfield_actor *actor = actor_keyed(world, "crate");
    CHECK(actor->is_mobile && actor->handle.id == 0);
    FAILS(farfield_actor_get(world, farfield_by_id(id_of("house")), &actor), FARFIELD_ERROR_NOT_FOUND, "");
    OK(farfield_viewer_move(world, player, 0, 0, 0));
    settle(world);
    actor = actor_keyed(world, "house");
    CHECK(actor->state_byte_count == 5 && memcmp(actor->state, "burnt", 5) == 0);
    CHECK((uintptr_t)actor->state % 16 == 0);
    stop();
}

static void templates_are_spawned_and_trees_carried(void) {
    farfield_world town = start_in_village(NULL, NULL), arena = open_map("arena");
    uint64_t root, fire;
    OK(farfield_level_set_current(town, level_named(town, "village")));
    OK(farfield_actor_spawn_from(
        town, "camp", DESC(actor_desc, .name = "site", .transform.translation = {0, 0, 7}), &root));
    OK(farfield_id_in_spawn(id_of("fire"), root, &fire));
    settle(town);
    CHECK(is_at("fire", 1, 0, 7) && object_named("fire")->id == fire);
    CHECK(object_named("site")->level == level_named(town, "village"));

    farfield_tree tree;
    OK(farfield_tree_copy(town, farfield_by_id(root), &tree));
    OK(farfield_world_close(town));
    OK(farfield_tree_spawn(arena, tree));
    OK(farfield_tree_destroy(tree));
    settle(arena);
    CHECK(is_at("fire", 1, 0, 7) && object_named("fire")->world.id == arena.id);
    stop();
}

static farfield_generation ended;

static farfield_status plant(void *user, farfield_generation generation, const char *level,
                             const farfield_box *bounds) {
    ended = generation;
    // The second has no name if this is the swamp.
    const farfield_actor_desc trees[] = {
        *DESC(actor_desc, .name = user, .transform.translation = {bounds->max[0], 0, 0}),
        *DESC(actor_desc, .name = SAME(level, "swamp") ? NULL : "oak"),
    };
    return farfield_generation_add(generation, trees, 2);
}

static void levels_are_added_and_removed(void) {
    static char pine[] = "pine";
    farfield_generator_desc *forest = DESC(generator_desc, .name = "forest", .user = pine, .generate = plant);
    farfield_world world =
        start_in_village(DESC(runtime_desc, .generators = forest, .generator_count = 1), NULL);
    farfield_level camp;
    uint64_t fire;
    const char *layers[] = {"night"};
    OK(farfield_level_add(world,
                          DESC(added_level_desc, .name = "camp 7", .source = "camp",
                               .transform.translation = {900, 0, 0}, .layers = layers,
                               .layer_count = 1, .rule = DESC(rule_desc, .range = 1000)),
                          &camp));
    farfield_added_level_desc *chunk = DESC(added_level_desc, .name = "wood", .generator = "forest",
                                            .bounds = {{0, 0, 0}, {9, 9, 9}});
    OK(farfield_level_add(world, chunk, NULL));
    FAILS(farfield_level_add(world, chunk, NULL), FARFIELD_ERROR_DUPLICATE, "wood");
    settle(world);
    CHECK(is_at("pine", 9, 0, 0) && object_named("oak") && !object_named("fire"));
    FAILS(farfield_generation_add(ended, NULL, 0), FARFIELD_ERROR_STALE, "generation");

    OK(farfield_layer_set(world, "night", FARFIELD_LAYER_ACTIVE));
    settle(world);
    OK(farfield_id_in_instance(id_of("fire"), "camp 7", &fire));
    CHECK(is_at("fire", 901, 0, 0) && object_named("fire")->id == fire);
    OK(farfield_level_remove(world, camp));
    settle(world);
    CHECK(!object_named("fire"));
    FAILS(farfield_level_remove(world, camp), FARFIELD_ERROR_STALE, "no level");

    chunk->name = "swamp";
    OK(farfield_level_add(world, chunk, NULL));
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_LOAD, "`name` is null");
    stop();
}

static void a_removed_level_is_not_the_one_that_takes_its_place(void) {
    farfield_world world = start_in_village(DESC(runtime_desc, .track_interest = true), NULL);
    const farfield_change *interest = &engine.last_change[FARFIELD_CHANGE_INTEREST];
    farfield_level first, second, found;
    OK(farfield_level_add(world, DESC(added_level_desc, .name = "first", .source = "camp"), &first));
    settle(world);
    CHECK(object_named("fire")->level == first && interest->level == first && interest->entered);
    OK(farfield_level_remove(world, first));
    settle(world);
    CHECK(interest->level == first && !interest->entered);
    CHECK(engine.last_change[FARFIELD_CHANGE_LEVEL].level == first);
    FAILS(farfield_level_at(world, (uint32_t)first, &found), FARFIELD_ERROR_NOT_FOUND, "no level");

    OK(farfield_level_add(world, DESC(added_level_desc, .name = "second", .source = "camp"), &second));
    OK(farfield_level_at(world, (uint32_t)first, &found));
    CHECK(found == second && second != first && level_named(world, "SECOND") == second);
    FAILS(farfield_level_remove(world, first), FARFIELD_ERROR_STALE, "no level");
    settle(world);
    CHECK(object_named("fire")->level == second);
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    an_actor_has_all_that_was_cooked();
    actors_are_found_by_any_mix_of_fields();
    edits_come_back_as_changes();
    reports_are_kept_and_not_echoed();
    state_stored_on_despawn_comes_back();
    templates_are_spawned_and_trees_carried();
    levels_are_added_and_removed();
    a_removed_level_is_not_the_one_that_takes_its_place();
    return 0;
}
