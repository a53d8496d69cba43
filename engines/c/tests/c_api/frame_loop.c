// A small engine that streams the cooked village, and checks all that it is given.

#include <math.h>
#include <unistd.h>

#include "check.h"

enum { ROOM = 16, NAME = 64 };

typedef struct {
    uint64_t handle;
    char name[NAME];
    size_t byte_count;
    uint8_t *bytes;
} Asset;

typedef struct {
    farfield_actor actor; // Its pointers are not kept.
    char name[NAME], class_name[NAME];
    uint64_t model;
    bool active;
} Object;

static Asset assets[ROOM];
static Object objects[ROOM];
static int asset_count, object_count, visible_levels, notices;

static Asset *find_asset(uint64_t handle) {
    for (int i = 0; i < asset_count; i++)
        if (assets[i].handle == handle) return &assets[i];
    return NULL;
}

static Object *find_object(uint64_t handle) {
    for (int i = 0; i < object_count; i++)
        if (objects[i].actor.handle.id == handle) return &objects[i];
    return NULL;
}

static const Asset *asset_named(const char *name) {
    for (int i = 0; i < asset_count; i++)
        if (strcmp(assets[i].name, name) == 0) return &assets[i];
    return NULL;
}

static const Object *object_named(const char *name) {
    for (int i = 0; i < object_count; i++)
        if (strcmp(objects[i].name, name) == 0) return &objects[i];
    return NULL;
}

static void upload(const farfield_change *change) {
    CHECK(change->asset.id != 0 && !find_asset(change->asset.id) && asset_count < ROOM);
    CHECK(change->byte_count > 4 && (uintptr_t)change->bytes % 16 == 0);
    if (memcmp(change->asset_kind, "MESH", 4) == 0) CHECK(memcmp(change->bytes, "FFMS", 4) == 0);
    if (memcmp(change->asset_kind, "MODL", 4) == 0) CHECK(memcmp(change->bytes, "FFMD", 4) == 0);
    Asset *asset = &assets[asset_count++];
    *asset = (Asset){.handle = change->asset.id, .byte_count = change->byte_count};
    snprintf(asset->name, NAME, "%s", change->name);
    CHECK((asset->bytes = malloc(change->byte_count)) != NULL);
    memcpy(asset->bytes, change->bytes, change->byte_count);
}

static void release(const farfield_change *change) {
    Asset *asset = find_asset(change->asset.id);
    CHECK(asset && strcmp(asset->name, change->name) == 0);
    for (int i = 0; i < object_count; i++) CHECK(objects[i].model != asset->handle);
    free(asset->bytes);
    *asset = assets[--asset_count];
}

static void spawn(const farfield_actor *actor) {
    CHECK(actor->handle.id != 0 && !find_object(actor->handle.id) && object_count < ROOM);
    CHECK(actor->parent.id == 0 || find_object(actor->parent.id));
    for (size_t i = 0; i < actor->asset_count; i++) CHECK(find_asset(actor->assets[i].id));
    Object *object = &objects[object_count++];
    *object = (Object){.actor = *actor, .model = actor->asset_count ? actor->assets[0].id : 0};
    snprintf(object->name, NAME, "%s", actor->name);
    snprintf(object->class_name, NAME, "%s", actor->class_name);
}

static void despawn(const farfield_actor *actor) {
    Object *object = find_object(actor->handle.id);
    CHECK(object && object->actor.id == actor->id);
    for (int i = 0; i < object_count; i++) CHECK(objects[i].actor.parent.id != actor->handle.id);
    *object = objects[--object_count];
}

static void activate(const farfield_actor *actor, bool active) {
    Object *object = find_object(actor->handle.id);
    CHECK(object && object->actor.has_physics && object->active != active);
    object->active = active;
}

static void take_changes(farfield_world world) {
    for (;;) {
        const farfield_change *change;
        OK(farfield_next_change(world, &change));
        if (!change) return;
        for (size_t i = 0; i < change->actor_count; i++) {
            const farfield_actor *actor = change->actors[i];
            if (change->kind == FARFIELD_CHANGE_SPAWN) spawn(actor);
            if (change->kind == FARFIELD_CHANGE_DESPAWN) despawn(actor);
            if (change->kind == FARFIELD_CHANGE_ACTIVATE) activate(actor, true);
            if (change->kind == FARFIELD_CHANGE_DEACTIVATE) activate(actor, false);
        }
        if (change->kind == FARFIELD_CHANGE_UPLOAD) upload(change);
        if (change->kind == FARFIELD_CHANGE_RELEASE) release(change);
        if (change->kind == FARFIELD_CHANGE_NOTICE) notices += change->message[0] != '\0';
        if (change->kind == FARFIELD_CHANGE_LEVEL) {
            CHECK(change->name[0] != '\0' && change->message == NULL);
            visible_levels += change->level_state == FARFIELD_LEVEL_LOADED_VISIBLE;
            visible_levels -= change->level_state == FARFIELD_LEVEL_MAKING_INVISIBLE;
        }
    }
}

static void frame(farfield_world world, double dt_seconds) {
    OK(farfield_begin_frame(world, dt_seconds, 0.002));
    take_changes(world);
}

static void flush(farfield_world world, const farfield_area_desc *area) {
    OK(farfield_begin_flush(world, area, INFINITY));
    take_changes(world);
    OK(farfield_flush_result(world));
}

// Ten seconds of frames with no budget, which is long enough for garbage to go.
static void settle(farfield_world world) {
    for (int i = 0; i < 100; i++) {
        OK(farfield_begin_frame(world, 0.1, INFINITY));
        take_changes(world);
    }
}

static bool is_at(const float *matrix, float x, float y, float z) {
    return fabsf(matrix[12] - x) + fabsf(matrix[13] - y) + fabsf(matrix[14] - z) < 1e-3f;
}

static bool contains(const Asset *asset, const void *bytes, size_t count) {
    for (size_t at = 0; at + count <= asset->byte_count; at++)
        if (memcmp(asset->bytes + at, bytes, count) == 0) return true;
    return false;
}

// Returns the house.
static farfield_actor check_village(void) {
    const Object *house = object_named("house"), *door = object_named("door");
    const Object *crate = object_named("crate");
    CHECK(house && door && crate && object_count == 4);
    CHECK(strcmp(house->class_name, "Building") == 0 && door->class_name[0] == '\0');
    CHECK(house->actor.parent.id == 0 && door->actor.parent.id == house->actor.handle.id);
    CHECK(is_at(house->actor.matrix, 10, 0, 20) && house->actor.matrix[0] == -1);
    CHECK(is_at(door->actor.local_matrix, 1, 2, 3) && is_at(door->actor.matrix, 9, 2, 17));
    CHECK(crate->actor.has_physics && !house->actor.has_physics);

    // Two models, three meshes and a material.
    const Asset *model = asset_named("models/village/house");
    const Asset *wall = asset_named("meshes/village/house/0");
    CHECK(asset_count == 6 && model && wall);
    CHECK(house->model == model->handle && door->model == crate->model);
    const float corners[] = {0, 0, 0, 2, 0, 0, 2, 2, 0, 0, 2, 0};
    CHECK(contains(wall, corners, sizeof corners));
    return house->actor;
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    alarm(300); // A hang is a failure.
    farfield_world world;
    OK(farfield_world_open(&(farfield_world_desc){.size = sizeof(farfield_world_desc),
                                                  .path = argv[1]},
                           &world));
    flush(world, NULL);
    settle(world);
    // The map's settings actor is always there, and the notice is that there is no viewer.
    CHECK(notices == 1 && object_count == 1 && object_named("WorldSettings"));
    const int always_visible = visible_levels;

    // Stream the village in, behind a loading screen.
    farfield_viewer player;
    OK(farfield_viewer_add(world, NULL, &player));
    farfield_area_desc near = {.size = sizeof near, .kind = FARFIELD_AREA_VIEWER, .viewer = player};
    float progress;
    OK(farfield_readiness(world, &near, &progress));
    CHECK(progress < 1);
    while (progress < 1) {
        frame(world, 1.0 / 60);
        OK(farfield_readiness(world, &near, &progress));
    }
    settle(world);
    const farfield_actor house = check_village();
    CHECK(visible_levels == always_visible + 1 && object_named("crate")->active);

    // A preload brings the tower's mesh and model, and spawns nothing.
    farfield_viewer_desc ahead = {.size = sizeof ahead, .position = {5000, 0, 0}, .preload = 1};
    farfield_area_desc far = {.size = sizeof far, .kind = FARFIELD_AREA_VIEWER};
    OK(farfield_viewer_add(world, &ahead, &far.viewer));
    flush(world, &far);
    CHECK(asset_count == 8 && object_count == 4);

    // Teleport there, and the village goes.
    OK(farfield_viewer_move(world, player, 5000, 0, 0));
    OK(farfield_viewer_remove(world, far.viewer));
    flush(world, &near);
    CHECK(object_named("tower") && is_at(object_named("tower")->actor.matrix, 5000, 0, 0));
    settle(world);
    CHECK(object_count == 2 && asset_count == 2);

    // It comes back with the same ids and new handles.
    OK(farfield_viewer_set(world, player, NULL));
    farfield_area_desc level = {
        .size = sizeof level, .kind = FARFIELD_AREA_LEVEL, .level = house.level};
    flush(world, &level);
    settle(world);
    const farfield_actor again = check_village();
    CHECK(again.id == house.id && again.handle.id != house.handle.id);

    OK(farfield_begin_close(world));
    take_changes(world);
    OK(farfield_flush_result(world));
    CHECK(object_count == 0 && asset_count == 0 && visible_levels == 0);
    OK(farfield_world_destroy(world));
    return 0;
}
