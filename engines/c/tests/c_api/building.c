// Builds archives into memory, a file and a sink. Each must equal what built.rs makes in Rust.

#include <dirent.h>
#include <pthread.h>

#include "files.h"

#define NEW(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#define NAMES(...) ((const char *const[]){__VA_ARGS__})
#define ACTOR(...) NEW(farfield_actor_desc, __VA_ARGS__)
#define LEVEL(...) NEW(farfield_level_desc, __VA_ARGS__)

static const char *folder;

typedef struct {
    char asset[1000];
    int assets_asked, tasks_run;
    uint64_t done, total;
    unsigned char stored[1 << 16];
    size_t stored_count, room;
} host;

static farfield_status provide(void *user, const char *name, farfield_asset_desc *out) {
    static const char *const bark[] = {"bark"};
    host *self = user;
    self->assets_asked++;
    if (strcmp(name, "locked") == 0)
        return farfield_set_error(FARFIELD_ERROR_UNAVAILABLE, "in use");
    out->kind = FARFIELD_KIND('P', 'R', 'O', 'P');
    out->bytes = memset(self->asset, name[0], sizeof self->asset);
    out->byte_count = sizeof self->asset;
    out->dependencies = bark;
    out->dependency_count = strcmp(name, "oak") == 0;
    return FARFIELD_OK;
}

static void progress(void *user, uint64_t done, uint64_t total) {
    ((host *)user)->done = done;
    ((host *)user)->total = total;
}

typedef struct {
    farfield_task task;
    void *context;
    size_t first, count;
} share;

static void *run_share(void *user) {
    const share *it = user;
    for (size_t i = it->first; i < it->count; i += 2) OK(it->task(it->context, i));
    return NULL;
}

static void run_on_two_threads(void *user, farfield_task task, void *context, size_t count) {
    share even = {task, context, 0, count}, odd = {task, context, 1, count};
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_share, &even) == 0);
    run_share(&odd);
    CHECK(pthread_join(thread, NULL) == 0);
    FAILS(task(context, count), FARFIELD_ERROR_INVALID, "there is no task");
    ((host *)user)->tasks_run += (int)count;
}

static farfield_status store(void *user, uint64_t offset, const void *bytes, size_t count) {
    host *self = user;
    CHECK(offset == 0 || offset == self->stored_count);
    if (offset + count > self->room) return farfield_set_error(FARFIELD_ERROR_SAVE, "it is full");
    memcpy(self->stored + offset, bytes, count);
    if (offset == self->stored_count) self->stored_count += count;
    return FARFIELD_OK;
}

static farfield_status cut(void *user, uint64_t count) {
    ((host *)user)->stored_count = count;
    return FARFIELD_OK;
}

#define SINK(self)                                                                                 \
    NEW(farfield_sink_desc, .name = "card", .user = self, .write = store, .truncate = cut)

static void add_trees(farfield_draft draft) {
    farfield_actor_desc trees[50];
    farfield_value ages[50];
    const char *const oak[] = {"oak"};
    uint64_t id;
    OK(farfield_id_from_name(0, "tree", &id));
    for (int32_t i = 0; i < 50; i++) {
        double x = i * 10;
        ages[i] = (farfield_value){.key = "age", .kind = FARFIELD_VALUE_INTEGER, .integer = i};
        trees[i] = *ACTOR(.name = "tree", .transform.translation = {x, 0, 0},
                          .bounds = {{x, 0, 0}, {x + 2, 9, 2}}, .assets = oak, .asset_count = 1,
                          .properties = &ages[i], .property_count = 1);
        OK(farfield_id_distinguished(id, &i, sizeof i, &trees[i].id));
    }
    OK(farfield_draft_add_actors(draft, trees, 20));
    OK(farfield_draft_add_actors(draft, trees + 20, 30));
}

// Stands one level in for the cells that have only trees.
static void add_stand_in(farfield_draft draft) {
    const farfield_draft_level *const *levels;
    size_t count, found = 0;
    const char *cells[5];
    OK(farfield_draft_partition(draft, &levels, &count));
    CHECK(count == 10 && strcmp(levels[0]->name, "base") == 0 && !levels[0]->cell);
    for (size_t i = 0; i < count; i++) {
        const farfield_draft_level *level = levels[i];
        if (!level->cell) continue;
        if (level->layer_count) {
            uint64_t owl;
            OK(farfield_id_from_name(0, "owl", &owl));
            CHECK(strcmp(level->layers[0], "night") == 0 && level->range == 40);
            CHECK(level->actor_count == 1 && level->actor_ids[0] == owl);
        } else {
            CHECK(found < 5 && level->cell->place[0] == (int64_t)found && level->cell->tier == 0);
            CHECK(level->actor_count == 10 && level->range == 0);
            cells[found++] = level->name;
        }
    }
    const farfield_actor_desc *wood =
        ACTOR(.name = "wood", .assets = NAMES("impostor"), .asset_count = 1);
    OK(farfield_draft_add_level(
        draft, LEVEL(.name = "far", .rule = NEW(farfield_rule_desc, .range = 3000), .actors = wood,
                     .actor_count = 1, .stands_in_for = cells, .stands_in_for_count = found)));
}

static farfield_draft valley(void) {
    const double zeros[3] = {0, 0, 0};
    farfield_draft draft;
    OK(farfield_draft_create(
        NEW(farfield_draft_desc, .name = "valley", .cell_size = 100,
            .persistent = LEVEL(.name = "base", .actors = ACTOR(.name = "sun"), .actor_count = 1),
            .settings = NEW(farfield_settings_desc, .default_range = 300, .gravity = zeros,
                            .kill_height = zeros, .metres_per_unit = 0.01, .game_mode = "tag")),
        &draft));
    OK(farfield_draft_add_layer(draft, "night", FARFIELD_LAYER_UNLOADED));
    OK(farfield_draft_add_level(
        draft, LEVEL(.name = "cellar", .actors = ACTOR(.name = "keg"), .actor_count = 1,
                     .rule = NEW(farfield_rule_desc, .kind = FARFIELD_RULE_MANUAL, .priority = 3,
                                 .blocking = true))));
    OK(farfield_draft_add_level(
        draft, LEVEL(.name = "lanterns", .bounds.max = {50, 50, 50}, .layers = NAMES("night"),
                     .layer_count = 1,
                     .rule = NEW(farfield_rule_desc, .range = 150, .ignore_height = true))));
    OK(farfield_draft_add_level(
        draft, LEVEL(.name = "sky", .rule = NEW(farfield_rule_desc, .kind = FARFIELD_RULE_ALWAYS),
                     .settings = NEW(farfield_settings_desc, .game_mode = NULL))));
    OK(farfield_draft_add_volume(
        draft, NEW(farfield_draft_volume_desc, .name = "door", .target = FARFIELD_TARGET_LOADED,
                   .blocking = true, .disabled = true, .levels = NAMES("cellar"), .level_count = 1,
                   .shape = NEW(farfield_shape_desc, .kind = FARFIELD_SHAPE_SPHERE,
                                .center = {5, 1, 5}, .radius = 6))));
    add_trees(draft);
    OK(farfield_draft_add_actors(draft, ACTOR(.name = "rat", .level = "cellar"), 1));
    OK(farfield_draft_add_actors(
        draft, ACTOR(.name = "owl", .layers = NAMES("night"), .layer_count = 1, .range = 40), 1));
    add_stand_in(draft);
    return draft;
}

static farfield_writer write_valley(farfield_writer_desc desc, host *self, farfield_written *out) {
    desc.user = self;
    desc.codec = FARFIELD_CODEC_ZSTD;
    desc.provide_asset = provide;
    desc.on_progress = progress;
    farfield_writer writer;
    OK(farfield_writer_create(&desc, &writer));
    farfield_draft draft = valley();
    farfield_map_summary map = {.size = sizeof map};
    OK(farfield_writer_add_map(writer, draft, &map));
    CHECK(map.levels == 11 && map.actors == 57 && map.bounds.max[0] == 492);
    CHECK(self->done == 11 && self->total == 11);
    FAILS(farfield_writer_add_map(writer, draft, NULL), FARFIELD_ERROR_INVALID, "was written");
    OK(farfield_draft_destroy(draft));

    OK(farfield_writer_set_codec(writer, FARFIELD_CODEC_LZ4));
    const farfield_actor_desc *tent =
        ACTOR(.name = "tent", .assets = NAMES("canvas"), .asset_count = 1);
    OK(farfield_writer_add_template(writer,
                                    LEVEL(.name = "camp", .actors = tent, .actor_count = 1)));
    OK(farfield_writer_require_asset(writer, "music"));
    OK(farfield_writer_require_asset(writer, "oak"));
    OK(farfield_writer_finish(writer, out));
    CHECK(self->assets_asked == 5);
    return writer;
}

static void equals(const char *name, const void *bytes, size_t count) {
    file expected = read_file(path_in(folder, name));
    CHECK(count == expected.count && memcmp(bytes, expected.bytes, count) == 0);
    free(expected.bytes);
}

static void memory_a_file_and_a_sink_get_the_same_archive(void) {
    static host in_memory, in_file, in_sink = {.room = sizeof in_sink.stored};
    farfield_written written = {.size = sizeof written}, sunk = written;
    farfield_writer writer =
        write_valley(*NEW(farfield_writer_desc, .path = NULL), &in_memory, &written);
    equals("valley.pack", written.bytes, written.byte_count);
    CHECK(written.packages > 11 && written.stored_bytes < written.decoded_bytes);
    FAILS(farfield_writer_finish(writer, NULL), FARFIELD_ERROR_INVALID, "has finished");
    FAILS(farfield_writer_add_asset(writer, "late", NULL), FARFIELD_ERROR_INVALID, "has finished");
    OK(farfield_writer_destroy(writer));

    const char *path = path_in(folder, "from_c.pack");
    OK(farfield_writer_destroy(
        write_valley(*NEW(farfield_writer_desc, .path = path), &in_file, NULL)));
    file made = read_file(path);
    equals("valley.pack", made.bytes, made.count);
    free(made.bytes);

    farfield_writer_desc desc =
        *NEW(farfield_writer_desc, .sink = SINK(&in_sink), .run_tasks = run_on_two_threads);
    OK(farfield_writer_destroy(write_valley(desc, &in_sink, &sunk)));
    equals("valley.pack", in_sink.stored, in_sink.stored_count);
    CHECK(in_sink.tasks_run == 11 && !sunk.bytes && sunk.byte_count == in_sink.stored_count);
    CHECK(memcmp(sunk.content_id, written.content_id, 16) == 0);
}

static void a_plain_archive_outlives_refused_packages(void) {
    static host self = {.room = sizeof self.stored};
    static char long_name[600];
    const char *const long_needs[] = {memset(long_name, 'n', sizeof long_name - 1)};
    farfield_writer writer;
    const farfield_limits_desc *limits =
        NEW(farfield_limits_desc, .package_bytes = 100, .entry_bytes = 300);
    OK(farfield_writer_create(NEW(farfield_writer_desc, .sink = SINK(&self), .limits = limits),
                              &writer));
#define ADD(name, ...)                                                                             \
    farfield_writer_add_asset(writer, name, NEW(farfield_asset_desc, __VA_ARGS__))
    OK(farfield_writer_allow_external(writer, "bark"));
    OK(ADD("birch", .bytes = "white", .byte_count = 5, .dependencies = NAMES("bark", "leaf"),
           .dependency_count = 2));
    FAILS(ADD("birch", .kind = 0), FARFIELD_ERROR_DUPLICATE, "birch");
    FAILS(ADD("../out", .kind = 0), FARFIELD_ERROR_INVALID, "../out");
    FAILS(ADD("level", .kind = FARFIELD_KIND('L', 'E', 'V', 'L')), FARFIELD_ERROR_INVALID,
          "reserved");
    FAILS(ADD("hollow", .byte_count = 1), FARFIELD_ERROR_INVALID, "\"hollow\": `bytes` is null");
    FAILS(ADD("big", .bytes = long_name, .byte_count = 101), FARFIELD_ERROR_INVALID, "big");
    // This one is refused after its bytes are written.
    FAILS(ADD("needy", .bytes = "x", .byte_count = 1, .dependencies = long_needs,
              .dependency_count = 1),
          FARFIELD_ERROR_INVALID, "needy");
    OK(farfield_writer_add_asset(writer, "leaf", NULL));
    OK(farfield_writer_add_tombstone(writer, "oak"));
    OK(farfield_writer_finish(writer, NULL));
    OK(farfield_writer_destroy(writer));
    equals("plain.pack", self.stored, self.stored_count);
}

static farfield_status write_actors(farfield_writer writer, const farfield_actor_desc *actors,
                                    size_t count) {
    farfield_draft draft;
    OK(farfield_draft_create(NEW(farfield_draft_desc, .name = "map"), &draft));
    OK(farfield_draft_add_actors(draft, actors, count));
    farfield_status status = farfield_writer_add_map(writer, draft, NULL);
    OK(farfield_draft_destroy(draft));
    return status;
}

static size_t files_in_folder(void) {
    size_t count = 0;
    DIR *listing = opendir(folder);
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static void a_failure_names_its_cause_and_spares_the_old_file(void) {
    static host self;
    size_t files = files_in_folder();
    farfield_writer writer;
    OK(farfield_writer_create(NEW(farfield_writer_desc, .path = path_in(folder, "from_c.pack"),
                                  .user = &self, .provide_asset = provide),
                              &writer));
    const farfield_actor_desc twins[] = {*ACTOR(.name = "twin"), *ACTOR(.name = "twin")};
    FAILS(write_actors(writer, twins, 2), FARFIELD_ERROR_INVALID, "twin");
    FAILS(write_actors(writer, ACTOR(.name = "orphan", .parent_id = 7), 1), FARFIELD_ERROR_INVALID,
          "orphan");
    FAILS(
        write_actors(writer, ACTOR(.name = "gate", .assets = NAMES("locked"), .asset_count = 1), 1),
        FARFIELD_ERROR_UNAVAILABLE,
        "map \"map\": level \"c0_0\": actor \"gate\": asset \"locked\": in use");
    CHECK(farfield_writer_finish(writer, NULL) != FARFIELD_OK);
    OK(farfield_writer_destroy(writer));
    file old = read_file(path_in(folder, "from_c.pack"));
    equals("valley.pack", old.bytes, old.count);
    CHECK(files_in_folder() == files);
    free(old.bytes);

    self.room = 500;
    OK(farfield_writer_create(NEW(farfield_writer_desc, .sink = SINK(&self)), &writer));
    FAILS(farfield_writer_require_asset(writer, "oak"), FARFIELD_ERROR_NOT_FOUND, "oak");
    FAILS(ADD("big", .bytes = self.asset, .byte_count = 1000), FARFIELD_ERROR_SAVE, "it is full");
    FAILS(farfield_writer_finish(writer, NULL), FARFIELD_ERROR_SAVE, "card");
    OK(farfield_writer_destroy(writer));

    OK(farfield_writer_create(NULL, &writer));
    OK(ADD("birch", .dependencies = NAMES("bark"), .dependency_count = 1));
    FAILS(farfield_writer_finish(writer, NULL), FARFIELD_ERROR_NOT_FOUND, "bark");
    OK(farfield_writer_destroy(writer));
}

static void bad_arguments_and_stale_handles_are_errors(void) {
    const farfield_status invalid = FARFIELD_ERROR_INVALID, stale = FARFIELD_ERROR_STALE;
    farfield_writer writer;
    farfield_draft draft;
#define CREATE(...) farfield_writer_create(NEW(farfield_writer_desc, __VA_ARGS__), &writer)
    FAILS(CREATE(.path = path_in(folder, "absent/a.pack")), FARFIELD_ERROR_SAVE, "absent/a.pack");
    FAILS(CREATE(.path = "a.pack", .sink = SINK(NULL)), invalid, "not both");
    FAILS(CREATE(.sink = NEW(farfield_sink_desc, .write = store)), invalid, "`truncate`");
    FAILS(CREATE(.codec = 99), invalid, "`codec` is 99");
    FAILS(CREATE(.limits = NEW(farfield_limits_desc, .name_bytes = 70000)), invalid, "65,535");
    FAILS(farfield_draft_create(NULL, &draft), invalid, "`name` is null");
    FAILS(farfield_draft_create(NEW(farfield_draft_desc, .name = "m", .cell_size = -1), &draft),
          invalid, "-1");
    CHECK(writer.id == 0 && draft.id == 0);

    OK(farfield_draft_create(NEW(farfield_draft_desc, .name = "map"), &draft));
    FAILS(farfield_draft_add_actors(draft, NULL, 1), invalid, "`actors` is null");
    FAILS(farfield_draft_add_level(draft, LEVEL(.name = "attic", .bounds.min = {1, 0, 0})), invalid,
          "level \"attic\": `bounds`");
    FAILS(farfield_draft_add_volume(draft, NEW(farfield_draft_volume_desc, .name = "door")),
          invalid, "volume \"door\": `shape` is null");
    FAILS(farfield_writer_add_map(writer, draft, NULL), stale, "writer");
    OK(farfield_writer_create(NULL, &writer));
    OK(farfield_writer_add_map(writer, draft, NULL));
    OK(farfield_draft_destroy(draft));
    FAILS(farfield_writer_add_map(writer, draft, NULL), stale, "draft");
    FAILS(farfield_draft_destroy(draft), stale, "draft");
    OK(farfield_writer_destroy(writer));
    FAILS(farfield_writer_destroy(writer), stale, "writer");
}

// As a program that was built with a later header writes it.
static farfield_status provide_later(void *added, const char *name, farfield_asset_desc *out_asset) {
    const struct {
        farfield_asset_desc known;
        uint64_t added[32];
    } later = {{.size = sizeof later, .bytes = name, .byte_count = 1}, {*(uint64_t *)added}};
    memcpy(out_asset, &later, sizeof later);
    return FARFIELD_OK;
}

static void a_provided_asset_may_be_of_a_later_version(void) {
    uint64_t added = 0;
    farfield_writer writer;
    farfield_writer_desc desc = {.size = sizeof desc, .user = &added, .provide_asset = provide_later};
    OK(farfield_writer_create(&desc, &writer));
    OK(farfield_writer_require_asset(writer, "old"));
    added = 1;
    FAILS(farfield_writer_require_asset(writer, "new"), FARFIELD_ERROR_UNSUPPORTED, "later version");
    OK(farfield_writer_destroy(writer));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    folder = argv[1];
    memory_a_file_and_a_sink_get_the_same_archive();
    a_plain_archive_outlives_refused_packages();
    a_failure_names_its_cause_and_spares_the_old_file();
    bad_arguments_and_stale_handles_are_errors();
    a_provided_asset_may_be_of_a_later_version();
    return 0;
}
