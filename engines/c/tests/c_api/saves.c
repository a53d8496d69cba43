// Saves as bytes and as files, and one level's changes for a client.

#include "engine.h"

static void play(farfield_world world) {
    OK(farfield_actor_destroy(world, farfield_by_id(id_of("door"))));
    OK(farfield_actor_set_transform(world, farfield_by_id(id_of("house")),
                                    &(farfield_transform){.translation = {1, 2, 3}}));
    settle(world);
}

static bool is_as_played(void) { return !object_named("door") && is_at("house", 1, 2, 3); }

static void restore(farfield_world world, farfield_save save) {
    farfield_promise restored;
    OK(farfield_save_restore(world, save, &restored));
    OK(farfield_save_destroy(save));
    UNTIL(farfield_promise_result(restored) == FARFIELD_OK);
    const uint64_t *orphans;
    size_t count;
    OK(farfield_promise_orphans(restored, &orphans, &count));
    CHECK(count == 0);
    OK(farfield_promise_release(restored));
    settle(world);
}

static void a_save_outlives_its_runtime_as_bytes_and_as_a_file(void) {
    farfield_world world = start_in_village(NULL, NULL);
    play(world);
    farfield_save save;
    farfield_bytes bytes;
    farfield_promise written, refused;
    OK(farfield_save_take(world, &save));
    OK(farfield_save_write_file(engine.runtime, save, fixture("slot.save"), &written));
    OK(farfield_save_write_file(engine.runtime, save, fixture("town.pack/slot.save"), &refused));
    stop();
    OK(farfield_promise_result(written));
    FAILS(farfield_promise_result(refused), FARFIELD_ERROR_SAVE, "slot.save");
    OK(farfield_promise_release(written));
    OK(farfield_promise_release(refused));
    OK(farfield_save_encode(save, &bytes));
    OK(farfield_save_destroy(save));

    world = start_in_village(NULL, NULL);
    CHECK(!is_as_played());
    OK(farfield_save_decode(bytes.data, bytes.count, &save));
    restore(world, save);
    CHECK(is_as_played());
    stop();

    world = start_in_village(NULL, NULL);
    const char *map;
    OK(farfield_save_read_file(fixture("slot.save"), &save));
    OK(farfield_save_map(save, &map));
    CHECK(SAME(map, "town"));
    FAILS(farfield_save_restore(open_map("arena"), save, NULL), FARFIELD_ERROR_SAVE, "town");
    restore(world, save);
    CHECK(is_as_played());
    stop();

    for (size_t cut = 0; cut < bytes.count; cut++)
        CHECK(farfield_save_decode(bytes.data, cut, &save) == FARFIELD_ERROR_SAVE && save.id == 0);
    FAILS(farfield_save_read_file(fixture("unused.save"), &save), FARFIELD_ERROR_NOT_FOUND, "unused");
    uint8_t newer[32];
    memcpy(newer, bytes.data, sizeof newer);
    newer[5] = 9;
    FAILS(farfield_save_decode(newer, sizeof newer, &save), FARFIELD_ERROR_UNSUPPORTED, "newer");
    OK(farfield_bytes_release(bytes));
}

static void a_level_goes_from_a_server_to_a_client(void) {
    farfield_world server = start_in_village(NULL, NULL);
    play(server);
    farfield_bytes bytes;
    OK(farfield_level_export(server, level_named(server, "village"), &bytes));
    stop();

    farfield_world client = start_in_village(NULL, NULL);
    FAILS(farfield_level_apply(client, bytes.data, bytes.count - 1), FARFIELD_ERROR_SAVE, "");
    OK(farfield_level_apply(client, bytes.data, bytes.count));
    OK(farfield_bytes_release(bytes));
    settle(client);
    CHECK(is_as_played());
    stop();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    a_save_outlives_its_runtime_as_bytes_and_as_a_file();
    a_level_goes_from_a_server_to_a_client();
    return 0;
}
