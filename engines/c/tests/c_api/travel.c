// Contexts, travel, players and their events.

#include "engine.h"

static farfield_context start_context(farfield_runtime_desc *desc, farfield_context_kind kind) {
    start(desc);
    farfield_context context;
    OK(farfield_context_create(engine.runtime, DESC(context_desc, .kind = kind), &context));
    return context;
}

static farfield_status arrive(void) {
    OK(farfield_begin_travel_flush(engine.runtime, INFINITY));
    take_changes();
    return farfield_flush_result(engine.runtime);
}

static const farfield_context_info *describe(farfield_context context) {
    const farfield_context_info *info;
    OK(farfield_context_describe(context, &info));
    return info;
}

static farfield_viewer camera;

static void bring_the_camera(const farfield_change *change) {
    if (change->event == FARFIELD_EVENT_WORLD_CHANGED) camera = viewer_at(change->world, 0, 0, 0);
    if (change->event == FARFIELD_EVENT_CONNECT) CHECK(strstr(change->name, "server.invalid"));
}

static void a_plain_context_goes_from_map_to_map(void) {
    farfield_context context = start_context(NULL, FARFIELD_CONTEXT_PLAIN);
    engine.on_change = bring_the_camera;
    CHECK(describe(context)->phase == FARFIELD_PHASE_EMPTY);
    OK(farfield_travel(context, NULL));
    UNTIL(engine.events[FARFIELD_EVENT_ARRIVED]);
    const farfield_world town = describe(context)->world;
    const farfield_viewer in_town = camera;
    settle(town);
    CHECK(engine.object_count == 4 && object_named("house")->world.id == town.id);
    FAILS(farfield_world_close(town), FARFIELD_ERROR_INVALID, "context");

    OK(farfield_travel(context, DESC(travel_desc, .url = "arena?weather=rain")));
    CHECK(strstr(describe(context)->destination, "arena"));
    OK(arrive());
    const farfield_context_info *info = describe(context);
    CHECK(info->phase == FARFIELD_PHASE_PLAYING && SAME(info->url, "arena?weather=rain"));
    CHECK(info->world.id == engine.last_event[FARFIELD_EVENT_ARRIVED].world.id && !info->destination);
    CHECK(object_named("pillar") && !object_named("house"));
    CHECK(engine.changes[FARFIELD_CHANGE_UPLOAD] == 2);
    frame(0);
    FAILS(farfield_viewer_move(town, in_town, 0, 0, 0), FARFIELD_ERROR_STALE, "world");
    FAILS(farfield_viewer_move(info->world, in_town, 0, 0, 0), FARFIELD_ERROR_STALE, "viewer");

    OK(farfield_travel(context, DESC(travel_desc, .url = "moon")));
    FAILS(arrive(), FARFIELD_ERROR_NOT_FOUND, "moon");
    CHECK(engine.last_event[FARFIELD_EVENT_TRAVEL_FAILED].status == FARFIELD_ERROR_NOT_FOUND);
    FAILS(farfield_travel(context, DESC(travel_desc, .url = "town?%zz")), FARFIELD_ERROR_INVALID, "");
    OK(farfield_travel(context, DESC(travel_desc, .url = "server.invalid/town")));
    UNTIL(engine.events[FARFIELD_EVENT_CONNECT]);
    CHECK(object_named("pillar"));

    OK(farfield_travel(context, DESC(travel_desc, .url = "town", .keeps = FARFIELD_TRAVEL_PARTIAL)));
    OK(arrive());
    CHECK(SAME(describe(context)->url, "town?weather=rain"));
    OK(farfield_context_close(context));
    UNTIL(farfield_context_describe(context, &info) == FARFIELD_ERROR_STALE);
    CHECK(engine.object_count == 0);
    stop();
}

static void a_flush_of_one_area_does_not_hide_changes_from_a_context(void) {
    farfield_context context = start_context(NULL, FARFIELD_CONTEXT_PLAIN);
    const farfield_world first = describe(context)->world, own = open_map(NULL);
    OK(farfield_travel(context, DESC(travel_desc, .url = "arena")));
    while (!engine.events[FARFIELD_EVENT_ARRIVED]) OK(flush_area(own, NULL));
    OK(flush_area(own, NULL));
    FAILS(farfield_world_status(first), FARFIELD_ERROR_STALE, "world");
    stop();
}

static void a_player_gets_a_pawn_and_comes_through_a_seamless_travel(void) {
    farfield_context context = start_context(NULL, FARFIELD_CONTEXT_GAME);
    farfield_player ann, bob;
    OK(farfield_player_login(context, DESC(login_desc, .url = "?Name=Ann"), &ann));
    OK(farfield_travel(context, DESC(travel_desc, .url = "arena?MaxPlayers=1")));
    OK(arrive());
    const farfield_player_info *info;
    OK(farfield_player_describe(context, ann, &info));
    CHECK(engine.last_event[FARFIELD_EVENT_POSSESSED].player.id == ann.id && SAME(info->name, "Ann"));
    const farfield_actor *pawn;
    OK(farfield_actor_get(describe(context)->world, farfield_by_id(info->pawn_id), &pawn));
    CHECK(SAME(pawn->class_name, "Pawn") && pawn->transform.translation[2] == 4);
    CHECK(property(pawn, "player")->integer == (uint32_t)ann.id);
    OK(farfield_origin_follow(describe(context)->world, info->viewer, 4096));

    OK(farfield_player_login(context, DESC(login_desc, .url = "?Name=Bob"), &bob));
    OK(arrive());
    CHECK(engine.last_event[FARFIELD_EVENT_LOGIN_REFUSED].player.id == bob.id);
    FAILS(farfield_player_restart(context, bob), FARFIELD_ERROR_STALE, "not logged in");
    OK(farfield_player_possess(context, ann, 0));
    UNTIL(engine.events[FARFIELD_EVENT_UNPOSSESSED]);
    OK(farfield_player_restart(context, ann));
    UNTIL(engine.events[FARFIELD_EVENT_POSSESSED] == 2);

    OK(farfield_travel(context, DESC(travel_desc, .url = "town", .seamless = true)));
    OK(arrive());
    CHECK(engine.events[FARFIELD_EVENT_IN_TRANSITION] == 1 && object_named("house"));
    CHECK(engine.last_event[FARFIELD_EVENT_REJOINED].player.id == ann.id);
    CHECK(describe(context)->player_count == 1 && describe(context)->players[0].id == ann.id);
    OK(farfield_player_logout(context, ann));
    UNTIL(engine.events[FARFIELD_EVENT_LOGGED_OUT]);
    stop();
}

static void a_match_follows_commands(void) {
    farfield_context context = start_context(NULL, FARFIELD_CONTEXT_GAME);
    OK(farfield_travel(context, DESC(travel_desc, .url = "arena?game=match")));
    OK(arrive());
    CHECK(describe(context)->match_state == FARFIELD_MATCH_WAITING_TO_START);
    OK(farfield_context_command(context, FARFIELD_COMMAND_END_MATCH));
    UNTIL(engine.events[FARFIELD_EVENT_ERROR]);
    OK(farfield_context_command(context, FARFIELD_COMMAND_START_MATCH));
    UNTIL(engine.last_event[FARFIELD_EVENT_MATCH_STATE].match_state == FARFIELD_MATCH_IN_PROGRESS);
    OK(farfield_context_command(context, FARFIELD_COMMAND_PAUSE));
    UNTIL(engine.events[FARFIELD_EVENT_PAUSED]);
    CHECK(describe(context)->is_paused);
    stop();
}

static farfield_status plant(void *user, farfield_generation generation, const char *level,
                             const farfield_box *bounds) {
    (void)user, (void)level, (void)bounds;
    return farfield_generation_add(generation, DESC(actor_desc, .name = "pine"), 1);
}

static void a_travel_restores_a_save_with_generated_levels(void) {
    farfield_generator_desc *forest = DESC(generator_desc, .name = "forest", .generate = plant);
    farfield_runtime_desc *desc = DESC(runtime_desc, .generators = forest, .generator_count = 1);
    farfield_world world = start_in_village(desc, NULL);
    OK(farfield_level_add(world, DESC(added_level_desc, .name = "wood", .generator = "forest"), NULL));
    farfield_save save;
    OK(farfield_save_take(world, &save));
    stop();

    farfield_context context = start_context(desc, FARFIELD_CONTEXT_PLAIN);
    engine.on_change = bring_the_camera;
    OK(farfield_travel(context, DESC(travel_desc, .url = "town", .save = save)));
    OK(farfield_save_destroy(save));
    OK(arrive());
    CHECK(object_named("pine"));
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    a_plain_context_goes_from_map_to_map();
    a_flush_of_one_area_does_not_hide_changes_from_a_context();
    a_player_gets_a_pawn_and_comes_through_a_seamless_travel();
    a_match_follows_commands();
    a_travel_restores_a_save_with_generated_levels();
    return 0;
}
