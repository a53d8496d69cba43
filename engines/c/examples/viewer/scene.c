#include "scene.h"

#include <raymath.h>
#include <rlgl.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

#define TRY(call)                                                                                  \
    do {                                                                                           \
        farfield_status status = (call);                                                           \
        if (status != FARFIELD_OK) return status;                                                  \
    } while (0)

const farfield_kind SCENE_KINDS[] = {FARFIELD_KIND_MODEL,   FARFIELD_KIND_MESH,
                                     FARFIELD_KIND_BUFFER,  FARFIELD_KIND_MATERIAL,
                                     FARFIELD_KIND_TEXTURE, FARFIELD_KIND_TILE_CHUNK};

typedef struct Asset Asset;

typedef struct {
    const Geometry *geometry;
    const Look *look;
    double depth;
} Part;

// An asset is released after all that need it, so these may point at each other.
struct Asset {
    farfield_bytes buffer;
    unsigned texture;
    Geometry geometry;
    Look look;
    Part *parts; // Of a model or a chunk of tiles.
    Asset *runs; // Of a chunk, which has its own geometry and looks.
    size_t part_count;
};

typedef struct {
    const Asset *asset;
    Matrix matrix;
    float scale;
    Vector4 tint;
    double depth;
} Actor;

typedef struct {
    const Actor *actor;
    const Part *part;
    float distance;
} Draw;

typedef struct {
    void *items;
    size_t count;
} List;

// The low half of a handle is a small number, so the first two are plain arrays.
static List assets, actors, draws;

// The item at `index`. The list grows to have it, with zeros.
static void *item(List *list, size_t item_size, uint32_t index) {
    if (index >= list->count) {
        size_t count = (size_t)index * 2 + 64;
        char *items = realloc(list->items, count * item_size);
        if (!items) abort();
        memset(items + list->count * item_size, 0, (count - list->count) * item_size);
        *list = (List){items, count};
    }
    return (char *)list->items + index * item_size;
}

static Asset **asset_of(farfield_asset_handle handle) {
    return item(&assets, sizeof(Asset *), (uint32_t)handle.id);
}

// What an upload's content calls `name`. It was uploaded before; if it is no dependency, it is
// empty.
static const Asset *needed(const farfield_change *upload, const char *name) {
    static const Asset EMPTY;
    for (size_t i = 0; name && i < upload->dependency_count; i++)
        if (!strcmp(upload->dependencies[i]->name, name))
            return *asset_of(upload->dependencies[i]->handle);
    return &EMPTY;
}

static farfield_status find_buffer(void *upload, const char *name, const void **out_bytes,
                                   size_t *out_count) {
    farfield_bytes buffer = needed(upload, name)->buffer;
    *out_bytes = buffer.data;
    *out_count = buffer.count;
    return FARFIELD_OK;
}

static Look look_of(const farfield_change *upload, const farfield_material *material) {
    const farfield_texture_use *color = material->base_color_texture;
    const farfield_texture_use *glow = material->emissive_texture;
    return gpu_material_look(material, color ? needed(upload, color->texture)->texture : 0,
                             glow ? needed(upload, glow->texture)->texture : 0);
}

static void load_model(const farfield_change *upload, const farfield_model *model, Asset *it) {
    it->parts = calloc(it->part_count = model->part_count, sizeof *it->parts);
    for (size_t i = 0; i < it->part_count; i++) {
        const farfield_part *part = model->parts[i];
        const Asset *material = part->material ? needed(upload, part->material) : it;
        it->parts[i] = (Part){&needed(upload, part->mesh)->geometry, &material->look, 0};
    }
}

static void load_tiles(const farfield_change *upload, const farfield_tile_chunk *chunk, Asset *it) {
    it->parts = calloc(it->part_count = chunk->run_count, sizeof *it->parts);
    it->runs = calloc(it->part_count, sizeof *it->runs);
    for (size_t i = 0; i < it->part_count; i++) {
        const farfield_tile_run *run = chunk->runs[i];
        it->runs[i].geometry = gpu_load_quads(run);
        it->runs[i].look = gpu_tile_look(needed(upload, run->texture)->texture);
        it->parts[i] = (Part){&it->runs[i].geometry, &it->runs[i].look, run->depth};
    }
}

static farfield_status upload(farfield_runtime runtime, const farfield_change *change, Asset *it) {
    const void *bytes = change->bytes;
    size_t count = change->byte_count;
    const farfield_mesh *mesh;
    const farfield_texture *texture;
    const farfield_material *material;
    const farfield_model *model;
    const farfield_tile_chunk *chunk;
    switch (change->asset_kind) {
    case FARFIELD_KIND_BUFFER: return farfield_upload_keep(runtime, &it->buffer);
    case FARFIELD_KIND_MESH:
        TRY(farfield_mesh_read(bytes, count, find_buffer, (void *)change, &mesh));
        it->geometry = gpu_load_mesh(mesh);
        return FARFIELD_OK;
    case FARFIELD_KIND_TEXTURE:
        TRY(farfield_texture_read(bytes, count, &texture));
        it->texture = gpu_load_texture(texture);
        if (!it->texture)
            TraceLog(LOG_WARNING, "%s needs a transcoder, and is white", change->name);
        return FARFIELD_OK;
    case FARFIELD_KIND_MATERIAL:
        TRY(farfield_material_read(bytes, count, &material));
        it->look = look_of(change, material);
        return FARFIELD_OK;
    case FARFIELD_KIND_MODEL:
        TRY(farfield_model_read(bytes, count, &model));
        TRY(farfield_material_default(&material));
        it->look = look_of(change, material); // For the parts that name none.
        load_model(change, model, it);
        return FARFIELD_OK;
    default:
        TRY(farfield_tile_chunk_read(bytes, count, &chunk));
        load_tiles(change, chunk, it);
        return FARFIELD_OK;
    }
}

static void release(Asset *it) {
    if (it->buffer.id) farfield_bytes_release(it->buffer);
    if (it->texture) rlUnloadTexture(it->texture);
    if (it->geometry.array) gpu_unload_geometry(&it->geometry);
    for (size_t i = 0; it->runs && i < it->part_count; i++)
        gpu_unload_geometry(&it->runs[i].geometry);
    free(it->parts);
    free(it->runs);
    free(it);
}

static const farfield_value *property(const farfield_actor *actor, const char *key) {
    return farfield_value_find(actor->properties, actor->property_count, key);
}

static Actor spawn(const farfield_actor *actor) {
    if (actor->asset_count == 0 || property(actor, "tiled.hidden")) return (Actor){0};
    const float *m = actor->matrix;
    Actor it = {
        .asset = *asset_of(actor->assets[0]),
        .matrix = {m[0], m[4], m[8], m[12], m[1], m[5], m[9], m[13], m[2], m[6], m[10], m[14], m[3],
                   m[7], m[11], m[15]},
        .tint = {1, 1, 1, 1},
    };
    for (const float *axis = m; axis < m + 12; axis += 4)
        it.scale = fmaxf(it.scale, Vector3Length((Vector3){axis[0], axis[1], axis[2]}));

    const farfield_value *depth = property(actor, "tiled.depth");
    const farfield_value *color = property(actor, "tiled.color");
    if (depth) it.depth = depth->real;
    if (color && color->kind == FARFIELD_VALUE_LIST && color->count == 4) {
        const farfield_value *srgb = color->items;
        it.tint = (Vector4){(float)pow(srgb[0].real, 2.2), (float)pow(srgb[1].real, 2.2),
                            (float)pow(srgb[2].real, 2.2), (float)srgb[3].real};
    }
    return it;
}

void scene_apply(farfield_runtime runtime, const farfield_change *change) {
    switch (change->kind) {
    case FARFIELD_CHANGE_UPLOAD: {
        Asset *it = *asset_of(change->asset) = calloc(1, sizeof *it);
        if (upload(runtime, change, it) != FARFIELD_OK)
            farfield_upload_fail(runtime, change->asset, farfield_error_message());
        break;
    }
    case FARFIELD_CHANGE_RELEASE: release(*asset_of(change->asset)); break;
    case FARFIELD_CHANGE_SPAWN:
    case FARFIELD_CHANGE_DESPAWN:
        for (size_t i = 0; i < change->actor_count; i++) {
            const farfield_actor *actor = change->actors[i];
            Actor *it = item(&actors, sizeof *it, (uint32_t)actor->handle.id);
            *it = change->kind == FARFIELD_CHANGE_SPAWN ? spawn(actor) : (Actor){0};
        }
        break;
    default:
        if (change->message && change->notice != FARFIELD_NOTICE_CLOSED)
            TraceLog(LOG_WARNING, "%s", change->message);
    }
}

// Whether a sphere touches the space between the four sides of the view.
static bool is_in_view(Matrix m, Vector3 center, float radius) {
    Vector4 x = {m.m0, m.m4, m.m8, m.m12}, y = {m.m1, m.m5, m.m9, m.m13};
    Vector4 w = {m.m3, m.m7, m.m11, m.m15};
    Vector4 sides[] = {Vector4Add(w, x), Vector4Subtract(w, x), Vector4Add(w, y),
                       Vector4Subtract(w, y)};
    for (int i = 0; i < 4; i++) {
        Vector3 inward = {sides[i].x, sides[i].y, sides[i].z};
        if (Vector3DotProduct(inward, center) + sides[i].w < -radius * Vector3Length(inward))
            return false;
    }
    return true;
}

// Solid parts come first, by material. Then blended ones: by a tile map's depth, and far to near.
static int compare_draws(const void *left, const void *right) {
    const Draw *a = left, *b = right;
    const Look *a_look = a->part->look, *b_look = b->part->look;
    double a_depth = a->actor->depth + a->part->depth, b_depth = b->actor->depth + b->part->depth;
    if (a_look->blended != b_look->blended) return a_look->blended ? 1 : -1;
    if (!a_look->blended && a_look != b_look) return (uintptr_t)a_look > (uintptr_t)b_look ? 1 : -1;
    if (a_depth != b_depth) return a_depth > b_depth ? 1 : -1;
    int farther = (a->distance > b->distance) - (a->distance < b->distance);
    return a_look->blended ? -farther : farther;
}

Drawn scene_draw(Camera3D camera) {
    Matrix to_screen = gpu_begin(camera);
    Drawn drawn = {0};
    for (size_t i = 0; i < actors.count; i++) {
        const Actor *actor = (const Actor *)actors.items + i;
        if (!actor->asset) continue;
        drawn.actors++;
        for (size_t j = 0; j < actor->asset->part_count; j++) {
            const Part *part = &actor->asset->parts[j];
            Vector3 center = Vector3Transform(part->geometry->center, actor->matrix);
            if (!is_in_view(to_screen, center, part->geometry->radius * actor->scale)) continue;
            Draw *draw = item(&draws, sizeof *draw, drawn.draws++);
            *draw = (Draw){actor, part, Vector3Distance(center, camera.position)};
            drawn.triangles += part->geometry->triangle_count;
        }
    }
    Draw *list = item(&draws, sizeof *list, 0);
    qsort(list, drawn.draws, sizeof *list, compare_draws);
    for (const Draw *it = list; it < list + drawn.draws; it++)
        gpu_draw(it->part->geometry, it->part->look, it->actor->matrix, it->actor->tint);
    gpu_end();
    return drawn;
}

void scene_free(void) {
    free(assets.items);
    free(actors.items);
    free(draws.items);
}
