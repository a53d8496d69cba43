// An engine in small. It carries out every change, and checks the stream's promises as it does.

#include <math.h>
#include <poll.h>
#include <unistd.h>

#include "files.h"

// A descriptor with these fields, which lasts to the end of the block.
#define DESC(type, ...) (&(farfield_##type){.size = sizeof(farfield_##type), __VA_ARGS__})
#define SAME(a, b) (strcmp((a), (b)) == 0)

#define SHAPE FARFIELD_KIND('S', 'H', 'A', 'P')
#define TINT FARFIELD_KIND('T', 'I', 'N', 'T')

enum { MOST = 64 };

typedef struct {
    farfield_asset_handle handle;
    char name[32], content[32];
} Asset;

typedef struct {
    farfield_actor_handle handle, parent;
    farfield_world world;
    uint64_t id;
    farfield_level level;
    char name[32];
    float at[3];
    bool active;
} Object;

typedef struct {
    farfield_runtime runtime;
    Asset assets[MOST];
    Object objects[MOST];
    int asset_count, object_count;
    // How many of each there have been, and the last of each, of which only numbers stay valid.
    int changes[MOST], notices[MOST], events[MOST];
    farfield_change last_change[MOST], last_notice[MOST], last_event[MOST];
    // A test's own part, which runs before the engine's.
    void (*on_change)(const farfield_change *change);
} Engine;

static Engine engine;
static const char *folder;

static inline void begin_test(int argc, char **argv) {
    CHECK(argc == 2);
    folder = argv[1];
    alarm(300); // A hang is a failure.
}

static inline const char *fixture(const char *name) { return path_in(folder, name); }

static inline uint64_t id_of(const char *key) {
    uint64_t id;
    OK(farfield_id_from_key(key, &id));
    return id;
}

static inline Asset *asset_with(farfield_asset_handle handle) {
    for (int i = 0; i < engine.asset_count; i++)
        if (engine.assets[i].handle.id == handle.id) return &engine.assets[i];
    return NULL;
}

static inline Asset *asset_named(const char *name) {
    for (int i = 0; i < engine.asset_count; i++)
        if (SAME(engine.assets[i].name, name)) return &engine.assets[i];
    return NULL;
}

static inline Object *object_with(farfield_actor_handle handle) {
    for (int i = 0; i < engine.object_count; i++)
        if (engine.objects[i].handle.id == handle.id) return &engine.objects[i];
    return NULL;
}

static inline Object *object_named(const char *name) {
    for (int i = 0; i < engine.object_count; i++)
        if (SAME(engine.objects[i].name, name)) return &engine.objects[i];
    return NULL;
}

static inline void drop_object(Object *object) { *object = engine.objects[--engine.object_count]; }

static inline bool is_at(const char *name, float x, float y, float z) {
    const Object *it = object_named(name);
    return it && fabsf(it->at[0] - x) + fabsf(it->at[1] - y) + fabsf(it->at[2] - z) < 1e-3f;
}

static inline void upload(const farfield_change *change) {
    CHECK(!asset_with(change->asset) && engine.asset_count < MOST);
    CHECK((uintptr_t)change->bytes % 16 == 0 && !change->bytes != !change->prepared);
    for (size_t i = 0; i < change->dependency_count; i++)
        CHECK(SAME(asset_with(change->dependencies[i]->handle)->name, change->dependencies[i]->name));
    Asset *asset = &engine.assets[engine.asset_count++];
    *asset = (Asset){.handle = change->asset};
    strncpy(asset->name, change->name, sizeof asset->name - 1);
    if (change->bytes && change->byte_count < sizeof asset->content)
        memcpy(asset->content, change->bytes, change->byte_count);
}

static inline void follow(const farfield_change *change, const farfield_actor *actor) {
    Object *object = object_with(actor->handle);
    CHECK(!object == (change->kind == FARFIELD_CHANGE_SPAWN));
    CHECK(actor->parent.id == 0 || object_with(actor->parent));
    for (size_t i = 0; i < actor->asset_count; i++) CHECK(asset_with(actor->assets[i]));
    const farfield_level_info *level;
    OK(farfield_level_describe(change->world, actor->level, &level));
    if (!object) {
        CHECK(engine.object_count < MOST);
        object = &engine.objects[engine.object_count++];
        *object = (Object){.handle = actor->handle, .world = change->world, .id = actor->id};
        strncpy(object->name, actor->name, sizeof object->name - 1);
    }
    CHECK(object->world.id == change->world.id && object->id == actor->id);
    object->parent = actor->parent;
    object->level = actor->level;
    memcpy(object->at, actor->matrix + 12, sizeof object->at);
    if (change->kind == FARFIELD_CHANGE_ACTIVATE) object->active = true;
    if (change->kind == FARFIELD_CHANGE_DEACTIVATE) object->active = false;
    if (change->kind == FARFIELD_CHANGE_DESPAWN) drop_object(object);
}

static inline void apply(const farfield_change *change) {
    if (engine.on_change) engine.on_change(change);
    engine.changes[change->kind]++;
    engine.last_change[change->kind] = *change;
    for (size_t i = 0; i < change->actor_count; i++) follow(change, change->actors[i]);
    switch (change->kind) {
    case FARFIELD_CHANGE_UPLOAD:
        upload(change);
        break;
    case FARFIELD_CHANGE_RELEASE: {
        Asset *asset = asset_with(change->asset);
        CHECK(asset && SAME(asset->name, change->name));
        *asset = engine.assets[--engine.asset_count];
        break;
    }
    case FARFIELD_CHANGE_ORIGIN_SHIFT:
        for (int i = 0; i < engine.object_count; i++)
            for (int axis = 0; axis < 3; axis++) engine.objects[i].at[axis] += change->offset[axis];
        break;
    case FARFIELD_CHANGE_NOTICE:
        CHECK(change->message[0] != '\0' && change->world.id != 0);
        engine.notices[change->notice]++;
        engine.last_notice[change->notice] = *change;
        break;
    case FARFIELD_CHANGE_EVENT:
        CHECK(change->message[0] != '\0' && change->context.id != 0);
        engine.events[change->event]++;
        engine.last_event[change->event] = *change;
        break;
    default:
        break;
    }
}

static inline void take_changes(void) {
    for (;;) {
        const farfield_change *change;
        OK(farfield_next_change(engine.runtime, &change));
        if (!change) return;
        apply(change);
    }
}

static inline void frame(double dt_seconds) {
    OK(farfield_begin_frame(engine.runtime, dt_seconds, INFINITY));
    take_changes();
}

// Runs frames, in which no game time passes, until the workers have brought something about.
#define UNTIL(condition)                                                                           \
    for (frame(0); !(condition); frame(0)) poll(NULL, 0, 1)

static inline farfield_status flush_area(farfield_world world, const farfield_area_desc *area) {
    OK(farfield_begin_flush(world, area, INFINITY));
    take_changes();
    return farfield_flush_result(engine.runtime);
}

// Lets cool-downs and garbage run out, and brings all that is wanted.
static inline void settle(farfield_world world) {
    for (int round = 0; round < 3; round++) {
        frame(10);
        OK(flush_area(world, NULL));
    }
}

// A fresh engine. A descriptor with no path and no loader gets the town.
static inline void start(farfield_runtime_desc *desc) {
    farfield_runtime_desc own = desc ? *desc : *DESC(runtime_desc, .path = NULL);
    if (!own.path && !own.loader.id) own.path = fixture("town.pack");
    memset(&engine, 0, sizeof engine);
    OK(farfield_runtime_create(&own, &engine.runtime));
}

static inline farfield_world open_map(const char *map) {
    farfield_world world;
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .map = map), &world));
    return world;
}

static inline farfield_viewer viewer_at(farfield_world world, double x, double y, double z) {
    farfield_viewer viewer;
    OK(farfield_viewer_add(world, DESC(viewer_desc, .position = {x, y, z}), &viewer));
    return viewer;
}

// Starts with the village spawned around a viewer at the origin.
static inline farfield_world start_in_village(farfield_runtime_desc *desc, farfield_viewer *viewer) {
    start(desc);
    farfield_world world = open_map(NULL);
    farfield_viewer added = viewer_at(world, 0, 0, 0);
    if (viewer) *viewer = added;
    settle(world);
    return world;
}

static inline farfield_level level_named(farfield_world world, const char *name) {
    farfield_level level;
    OK(farfield_level_find(world, name, &level));
    return level;
}

static inline const farfield_actor *actor_keyed(farfield_world world, const char *key) {
    const farfield_actor *actor;
    OK(farfield_actor_get(world, farfield_by_id(id_of(key)), &actor));
    return actor;
}

static inline const farfield_value *property(const farfield_actor *actor, const char *key) {
    return farfield_value_find(actor->properties, actor->property_count, key);
}

static inline void stop(void) {
    OK(farfield_begin_close(engine.runtime));
    take_changes();
    OK(farfield_flush_result(engine.runtime));
    CHECK(engine.object_count == 0 && engine.asset_count == 0);
    OK(farfield_runtime_destroy(engine.runtime));
}
