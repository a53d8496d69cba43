// Each rule for bad arguments.

#include "engine.h"

#define INVALID(call, words) FAILS(call, FARFIELD_ERROR_INVALID, words)
#define STALE(call, words) FAILS(call, FARFIELD_ERROR_STALE, words)

static farfield_world world;
static farfield_viewer viewer;

static void a_null_pointer_is_an_error(void) {
    farfield_level level;
    size_t count = 7;
    farfield_loader loader;
    INVALID(farfield_runtime_create(NULL, NULL), "`out_runtime` is null");
    INVALID(farfield_next_change(engine.runtime, NULL), "`out_change` is null");
    INVALID(farfield_runtime_get_stats(engine.runtime, NULL), "`out_stats` is null");
    INVALID(farfield_actor_find(world, NULL, NULL, &count), "`out_actors` is null");
    CHECK(count == 0);
    INVALID(farfield_level_find(world, NULL, &level), "`name` is null");
    INVALID(farfield_actor_spawn(world, NULL, NULL), "`name` is null");
    INVALID(farfield_actor_spawn(world, DESC(actor_desc, .name = "a", .tag_count = 1), NULL), "`tags`");
    INVALID(farfield_actor_set_transform(world, farfield_by_id(1), NULL), "`transform` is null");
    INVALID(farfield_volume_add(world, NULL, NULL), "`shape` is null");
    INVALID(farfield_loader_create(DESC(loader_desc, .allocator = DESC(allocator_desc, .user = NULL)), &loader),
            "`allocate` is null");
    CHECK(!farfield_value_find(NULL, 3, "key"));
}

static void a_zero_stale_or_foreign_handle_is_an_error(void) {
    const farfield_actor *actor;
    STALE(farfield_begin_frame((farfield_runtime){0}, 0, 0), "zero");
    STALE(farfield_world_status((farfield_world){0}), "zero");
    STALE(farfield_viewer_remove(world, (farfield_viewer){0}), "zero");
    STALE(farfield_volume_remove(world, (farfield_volume){0}), "zero");
    STALE(farfield_actor_destroy(world, farfield_by_id(0)), "zero");
    STALE(farfield_upload_acknowledge(engine.runtime, (farfield_asset_handle){0}), "zero");
    STALE(farfield_ticket_release((farfield_ticket){0}), "zero");
    STALE(farfield_promise_result((farfield_promise){0}), "zero");
    STALE(farfield_travel((farfield_context){0}, NULL), "zero");
    STALE(farfield_save_destroy((farfield_save){world.id}), "save");
    STALE(farfield_loader_destroy((farfield_loader){engine.runtime.id}), "loader");
    STALE(farfield_level_remove(world, UINT32_MAX), "no level");
    STALE(farfield_begin_flush(world, DESC(area_desc, .kind = FARFIELD_AREA_LEVEL, .level = 99), 0), "level");

    farfield_viewer gone = viewer_at(world, 0, 0, 0);
    OK(farfield_viewer_remove(world, gone));
    viewer_at(world, 0, 0, 0);
    STALE(farfield_viewer_move(world, gone, 0, 0, 0), "viewer");

    // The same calls on the same map make the same handles inside the library.
    const Engine first = engine;
    const farfield_world other = start_in_village(NULL, NULL);
    STALE(farfield_viewer_move(other, viewer, 0, 0, 0), "viewer");
    STALE(farfield_actor_get(other, farfield_by_handle(first.objects[0].handle), &actor), "actor");
    STALE(farfield_asset_set_bytes(engine.runtime, first.assets[0].handle, 1), "released");
    OK(farfield_runtime_destroy(engine.runtime));
    STALE(farfield_runtime_destroy(engine.runtime), "runtime");
    STALE(farfield_world_status(other), "world");
    engine = first;
}

static void a_number_that_is_not_of_its_enum_is_an_error(void) {
    float progress = 5;
    farfield_context context;
    INVALID(farfield_layer_set(world, "night", (farfield_layer_state)3), "no farfield_layer_state");
    INVALID(farfield_world_set_when_behind(world, (farfield_when_behind)-1), "`policy`");
    INVALID(farfield_readiness(world, DESC(area_desc, .kind = 77), &progress), "`kind` is 77");
    CHECK(progress == 0);
    INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .target = 2)), "`target`");
    INVALID(farfield_context_create(engine.runtime, DESC(context_desc, .kind = 9), &context), "`kind`");
    INVALID(farfield_set_log(DESC(log_desc, .level = 6)), "`level`");
    INVALID(farfield_set_error((farfield_status)1000, "why"), "`status`");

    // Any byte but zero is true.
    farfield_viewer_desc *desc = DESC(viewer_desc, .priority = 0);
    memset(&desc->disabled, 0x40, 1);
    OK(farfield_viewer_set(world, viewer, desc));
    OK(farfield_viewer_set(world, viewer, NULL));
}

static void a_number_out_of_range_is_an_error(void) {
    const farfield_actor_key house = farfield_by_id(id_of("house"));
    const double bad[] = {NAN, INFINITY, -INFINITY};
    farfield_runtime runtime;
    farfield_loader loader;
    float progress;
    for (int i = 0; i < 3; i++) {
        const double x = bad[i];
        INVALID(farfield_begin_frame(engine.runtime, x, 0), "dt_seconds");
        INVALID(farfield_viewer_move(world, viewer, x, 0, 0), "");
        INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .velocity = {0, x, 0})), "");
        INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .direction = {0, x, 0})), "");
        INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .range_scale = x)), "range_scale");
        INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .inner_radius = x)), "");
        INVALID(farfield_origin_set(world, 0, 0, x), "");
        INVALID(farfield_origin_follow(world, viewer, x), "");
        INVALID(farfield_world_set_default_range(world, x), "");
        INVALID(farfield_readiness(world, DESC(area_desc, .kind = FARFIELD_AREA_AROUND, .position = {x}), &progress),
                "position");
        INVALID(farfield_volume_add(world, DESC(volume_desc, .shape = DESC(shape_desc, .center = {x})), NULL), "");
        INVALID(farfield_actor_set_transform(world, house, &(farfield_transform){.axes = {{x}}}), "finite");
        INVALID(farfield_actor_set_property(
                    world, house, &(farfield_value){.key = "k", .kind = FARFIELD_VALUE_REAL, .real = x}),
                "finite");
        INVALID(farfield_runtime_create(
                    DESC(runtime_desc, .streaming = DESC(streaming_desc, .dwell_seconds = x)), &runtime),
                "dwell_seconds");
    }
    INVALID(farfield_begin_frame(engine.runtime, 0, NAN), "budget_seconds");
    INVALID(farfield_begin_flush(world, NULL, -1), "timeout_seconds");
    INVALID(farfield_viewer_set(world, viewer, DESC(viewer_desc, .priority = 40000)), "priority");
    INVALID(farfield_loader_create(DESC(loader_desc, .workers = -2), &loader), "workers");
    INVALID(farfield_loader_create(DESC(loader_desc, .workers = 1 << 20), &loader), "workers");
    INVALID(farfield_actor_set_state(world, house, "", SIZE_MAX), "no memory could hold");
    INVALID(farfield_actor_spawn(world, DESC(actor_desc, .name = "a", .bounds.min = {1}), NULL), "`min`");

    farfield_value loop = {.key = "k", .kind = FARFIELD_VALUE_LIST, .count = 1};
    loop.items = &loop;
    INVALID(farfield_actor_set_property(world, house, &loop), "holds itself");
}

static void the_largest_numbers_do_no_harm(void) {
    farfield_world other;
    const Engine first = engine;
    other = start_in_village(DESC(runtime_desc, .memory_cap_bytes = UINT64_MAX,
                                  .upload_bytes_per_frame = UINT64_MAX,
                                  .streaming = DESC(streaming_desc, .dwell_seconds = 1e19,
                                                    .look_ahead_seconds = 1e19, .cool_down_seconds = 1e19)),
                             NULL);
    OK(farfield_asset_set_bytes(engine.runtime, asset_named("wall")->handle, UINT64_MAX));
    OK(farfield_asset_set_bytes(engine.runtime, asset_named("paint")->handle, UINT64_MAX));
    viewer_at(other, 1e308, -1e308, 0);
    for (int i = 0; i < 3; i++) frame(1e19);
    stop();
    engine = first;
}

static void text_that_is_not_utf8_is_an_error(void) {
    const char *tags[] = {"good", "\xc3("};
    farfield_runtime runtime;
    farfield_level level;
    INVALID(farfield_runtime_create(DESC(runtime_desc, .path = "\xff"), &runtime), "`path` is not UTF-8");
    INVALID(farfield_level_find(world, "\xff", &level), "`name` is not UTF-8");
    INVALID(farfield_actor_spawn(world, DESC(actor_desc, .name = "a", .tags = tags, .tag_count = 2), NULL),
            "`tags[1]` is not UTF-8");
}

static void a_struct_may_be_of_a_later_version(void) {
    INVALID(farfield_viewer_set(world, viewer, &(farfield_viewer_desc){0}), "sizeof(farfield_viewer_desc)");
    INVALID(farfield_viewer_set(world, viewer, &(farfield_viewer_desc){.size = SIZE_MAX}), "sizeof");
    INVALID(farfield_runtime_get_stats(engine.runtime, &(farfield_stats){0}), "sizeof(farfield_stats)");

    struct {
        farfield_viewer_desc known;
        uint64_t added;
    } later = {.known.size = sizeof later};
    OK(farfield_viewer_set(world, viewer, &later.known));
    later.added = 1;
    FAILS(farfield_viewer_set(world, viewer, &later.known), FARFIELD_ERROR_UNSUPPORTED, "later version");

    struct {
        farfield_stats known;
        uint64_t added;
    } stats = {.known.size = sizeof stats, .added = 7};
    OK(farfield_runtime_get_stats(engine.runtime, &stats.known));
    CHECK(stats.known.size == sizeof stats && stats.known.uploads == 2 && stats.added == 0);
    CHECK(farfield_version() == FARFIELD_VERSION);
}

static void a_bad_archive_is_named(void) {
    farfield_runtime runtime = {7};
    farfield_world other = {7};
    FAILS(farfield_runtime_create(DESC(runtime_desc, .path = fixture("absent.pack")), &runtime),
          FARFIELD_ERROR_NOT_FOUND, "absent.pack");
    FAILS(farfield_runtime_create(DESC(runtime_desc, .path = fixture("red.patch")), &runtime),
          FARFIELD_ERROR_LOAD, "red.patch");
    FAILS(farfield_world_open(engine.runtime, DESC(world_desc, .map = "moon"), &other),
          FARFIELD_ERROR_NOT_FOUND, "town.pack");
    CHECK(runtime.id == 0 && other.id == 0);
    frame(0);
    INVALID(farfield_flush_result(engine.runtime), "no flush");
}

int main(int argc, char **argv) {
    CHECK(SAME(farfield_error_message(), ""));
    begin_test(argc, argv);
    world = start_in_village(NULL, &viewer);
    a_null_pointer_is_an_error();
    a_zero_stale_or_foreign_handle_is_an_error();
    a_number_that_is_not_of_its_enum_is_an_error();
    a_number_out_of_range_is_an_error();
    the_largest_numbers_do_no_harm();
    text_that_is_not_utf8_is_an_error();
    a_struct_may_be_of_a_later_version();
    a_bad_archive_is_named();
    settle(world);
    CHECK(engine.object_count == 4 && is_at("house", 10, 0, 20));
    stop();
    return 0;
}
