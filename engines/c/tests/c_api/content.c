// Reads a payload of each kind, as payloads.rs wrote them, and then each with every damage.

#include "files.h"

#define SAME(text, expected) CHECK((text) && strcmp((text), (expected)) == 0)
#define INSIDE(pointer, whole)                                                                     \
    CHECK((const unsigned char *)(pointer) >= (whole).bytes &&                                     \
          (const unsigned char *)(pointer) < (whole).bytes + (whole).count)
#define FLOATS(numbers, ...)                                                                       \
    CHECK(memcmp((numbers), (float[]){__VA_ARGS__}, sizeof((float[]){__VA_ARGS__})) == 0)

static char folder[2048];
static file loaded[64];
static size_t loaded_count;
static file indices, positions;

static file load(const char *name) {
    CHECK(loaded_count < sizeof loaded / sizeof *loaded);
    return loaded[loaded_count++] = read_file(path_in(folder, name));
}

static farfield_status find_buffer(void *user, const char *name, const void **out_bytes,
                                   size_t *out_count) {
    const file *found = strcmp(name, "indices") == 0 ? &indices : NULL;
    if (strcmp(name, "positions") == 0) found = user ? user : &positions;
    if (!found) return farfield_set_error(FARFIELD_ERROR_NOT_FOUND, "it was never uploaded");
    *out_bytes = found->bytes;
    *out_count = found->count;
    return FARFIELD_OK;
}

static const farfield_mesh *mesh_of(file it) {
    const farfield_mesh *mesh;
    OK(farfield_mesh_read(it.bytes, it.count, find_buffer, NULL, &mesh));
    return mesh;
}

static void kinds_are_those_of_the_format(void) {
    const farfield_kind kinds[] = {
        FARFIELD_KIND_MODEL,      FARFIELD_KIND_MESH,    FARFIELD_KIND_BUFFER,
        FARFIELD_KIND_MATERIAL,   FARFIELD_KIND_TEXTURE, FARFIELD_KIND_SKIN,
        FARFIELD_KIND_MORPH,      FARFIELD_KIND_CLIP,    FARFIELD_KIND_COLLISION,
        FARFIELD_KIND_TILE_CHUNK, FARFIELD_KIND_TILESET};
    CHECK(memcmp(kinds, "MODLMESHBUFRMATLTXTRSKINMRPHCLIPCOLLTILETSET", sizeof kinds) == 0);
}

static void a_model_names_its_parts(void) {
    file it = load("model");
    const farfield_model *model;
    OK(farfield_model_read(it.bytes, it.count, &model));
    // Another reader leaves it be.
    mesh_of(load("mesh"));
    CHECK(model->part_count == 2 && model->parts[0]->triangle_count == 12);
    SAME(model->parts[0]->mesh, "meshes/wall");
    SAME(model->parts[0]->material, "brick");
    SAME(model->parts[1]->mesh, "meshes/roof");
    CHECK(model->parts[1]->material == NULL);
}

static void a_mesh_lends_its_streams_in_place(void) {
    file it = load("mesh");
    const farfield_mesh *mesh = mesh_of(it);
    CHECK(mesh->topology == FARFIELD_TOPOLOGY_TRIANGLES && !mesh->is_flat && !mesh->index_buffer);
    CHECK(mesh->vertex_count == 3 && mesh->element_count == 3 && mesh->index_size == 2);
    CHECK(memcmp(mesh->indices, (uint16_t[]){2, 0, 1}, 6) == 0);
    INSIDE(mesh->indices, it);
    FLOATS(mesh->min, 0, 0, 0);
    FLOATS(mesh->max, 1, 2, 0);
    SAME(mesh->morph, "morphs/wall");
    const uint32_t expected[][4] = {
        {FARFIELD_SEMANTIC_POSITION, 0, FARFIELD_VERTEX_FLOAT32X3, 12},
        {FARFIELD_SEMANTIC_NORMAL, 0, FARFIELD_VERTEX_FLOAT32X3, 12},
        {FARFIELD_SEMANTIC_TANGENT, 0, FARFIELD_VERTEX_FLOAT32X4, 16},
        {FARFIELD_SEMANTIC_UV, 1, FARFIELD_VERTEX_FLOAT32X2, 8},
        {FARFIELD_SEMANTIC_COLOR, 0, FARFIELD_VERTEX_UNORM8X4, 4},
        {FARFIELD_SEMANTIC_COLOR, 1, FARFIELD_VERTEX_UNORM16X4, 8},
        {FARFIELD_SEMANTIC_JOINTS, 0, FARFIELD_VERTEX_UINT16X4, 8},
        {FARFIELD_SEMANTIC_WEIGHTS, 0, FARFIELD_VERTEX_FLOAT32X4, 16},
    };
    CHECK(mesh->attribute_count == 8);
    for (size_t i = 0; i < 8; i++) {
        const farfield_attribute *a = mesh->attributes[i];
        CHECK(memcmp(expected[i], (uint32_t[]){a->semantic, a->set, a->format, a->stride}, 16) ==
              0);
        CHECK(a->byte_count == 3 * a->stride && !a->buffer);
        INSIDE(a->bytes, it);
    }
    FLOATS(mesh->attributes[0]->bytes, 0, 0, 0, 1, 0, 0, 0, 2, 0);
    FLOATS(mesh->attributes[3]->bytes, 0.25f, 0.75f);

    mesh = mesh_of(load("large"));
    CHECK(mesh->topology == FARFIELD_TOPOLOGY_LINES && mesh->vertex_count == 70000);
    CHECK(mesh->index_size == 4 && ((const uint32_t *)mesh->indices)[1] == 69999);
    mesh = mesh_of(load("points"));
    CHECK(mesh->topology == FARFIELD_TOPOLOGY_POINTS && mesh->element_count == 3);
    CHECK(mesh->index_size == 0 && !mesh->indices && !mesh->morph);
}

static void a_mesh_finds_the_buffers_that_it_shares(void) {
    file it = load("sharing");
    const farfield_mesh *mesh = mesh_of(it);
    const farfield_buffer *buffer;
    OK(farfield_buffer_read(positions.bytes, positions.count, &buffer));
    CHECK(mesh->is_flat && mesh->attributes[0]->bytes == buffer->bytes && buffer->byte_count == 36);
    CHECK(memcmp(mesh->indices, (uint16_t[]){1, 2, 0}, 6) == 0);
    INSIDE(buffer->bytes, positions);
    INSIDE(mesh->indices, indices);
    SAME(mesh->attributes[0]->buffer, "positions");
    SAME(mesh->index_buffer, "indices");

    FAILS(farfield_mesh_read(it.bytes, it.count, NULL, NULL, &mesh), FARFIELD_ERROR_NOT_FOUND,
          "buffer \"indices\": `find_buffer` is null");
    FAILS(farfield_mesh_read(it.bytes, it.count, find_buffer, &it, &mesh), FARFIELD_ERROR_LOAD,
          "buffer \"positions\": invalid buffer");
    FAILS(farfield_mesh_read(it.bytes, it.count, find_buffer, &indices, &mesh), FARFIELD_ERROR_LOAD,
          "Position");
}

static void a_material_has_its_factors_and_textures(void) {
    file it = load("material");
    const farfield_material *m, *plain;
    OK(farfield_material_read(it.bytes, it.count, &m));
    OK(farfield_material_default(&plain));
    FLOATS(m->base_color, 0.5f, 0.25f, 0.125f, 0.75f);
    FLOATS(m->emissive, 1, 0.5f, 0);
    CHECK(m->metallic == 0.25f && m->roughness == 0.75f && m->emissive_strength == 3);
    CHECK(m->normal_scale == 2 && m->occlusion_strength == 0.125f && m->alpha_cutoff == 0.375f);
    CHECK(m->alpha_mode == FARFIELD_ALPHA_MASK && m->double_sided && !m->unlit);
    const farfield_texture_use *color = m->base_color_texture, *glow = m->emissive_texture;
    SAME(color->texture, "color");
    SAME(m->metallic_roughness_texture->texture, "metal");
    SAME(m->normal_texture->texture, "bumps");
    SAME(glow->texture, "glow");
    CHECK(!m->occlusion_texture && color->uv_set == 1 && color->rotation == 0);
    CHECK(color->magnify == FARFIELD_FILTER_NEAREST && color->minify == FARFIELD_FILTER_LINEAR);
    CHECK(color->mip == FARFIELD_FILTER_NONE && glow->mip == FARFIELD_FILTER_LINEAR);
    CHECK(color->wrap_u == FARFIELD_WRAP_MIRROR && color->wrap_v == FARFIELD_WRAP_CLAMP);
    CHECK(glow->wrap_u == FARFIELD_WRAP_REPEAT);
    CHECK(color->uv_matrix[0][0] == 2 && color->uv_matrix[1][1] == 3);
    FLOATS(color->uv_matrix[2], 0.5f, 0.25f);
    FLOATS(color->offset, 0.5f, 0.25f);
    FLOATS(color->scale, 2, 3);
    FLOATS(plain->base_color, 1, 1, 1, 1);
    CHECK(plain->alpha_mode == FARFIELD_ALPHA_OPAQUE && !plain->base_color_texture);
}

static void a_texture_lends_its_mips_in_place(void) {
    file it = load("texture");
    const farfield_texture *t;
    OK(farfield_texture_read(it.bytes, it.count, &t));
    CHECK(t->format == FARFIELD_TEXTURE_RGBA8 && t->is_srgb && !t->ktx2);
    CHECK(t->width == 4 && t->height == 2 && t->mip_count == 3 && t->byte_count == 44);
    CHECK(t->mips[0].bytes == t->bytes && t->mips[1].width == 2 && t->mips[1].height == 1);
    CHECK(t->mips[2].byte_count == 4 && *(const unsigned char *)t->mips[2].bytes == 40);
    INSIDE(t->bytes, it);
    it = load("bc5");
    OK(farfield_texture_read(it.bytes, it.count, &t));
    CHECK(t->format == FARFIELD_TEXTURE_BC5 && !t->is_srgb && t->mips[1].byte_count == 16);
    CHECK(t->block_side == 4 && t->block_bytes == 16);
    it = load("ktx2");
    OK(farfield_texture_read(it.bytes, it.count, &t));
    CHECK(t->format == FARFIELD_TEXTURE_KTX2 && t->ktx2->is_uastc && t->ktx2->is_zstd);
    CHECK(memcmp(t->bytes, "\xabKTX 20", 7) == 0);
}

static void skins_morphs_and_clips_have_their_numbers(void) {
    file it = load("skin");
    const farfield_skin *skin;
    OK(farfield_skin_read(it.bytes, it.count, &skin));
    CHECK(skin->joint_count == 2 && skin->joints[0].target == 7 && skin->joints[1].target == 9);
    FLOATS(skin->joints[1].inverse_bind, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 4, 5, 6, 1);

    it = load("morph");
    const farfield_morph *morph;
    OK(farfield_morph_read(it.bytes, it.count, &morph));
    CHECK(morph->vertex_count == 3 && morph->target_count == 2);
    const farfield_morph_target *smile = morph->targets[0], *other = morph->targets[1];
    SAME(smile->name, "smile");
    SAME(other->name, "");
    CHECK(smile->positions[7] == 2 && !smile->normals && !smile->tangents);
    CHECK(other->normals[8] == 0.5f && !other->positions);
    INSIDE(smile->positions, it);

    it = load("clip");
    const farfield_clip *clip;
    OK(farfield_clip_read(it.bytes, it.count, &clip));
    SAME(clip->name, "walk");
    CHECK(clip->duration == 1.5f && clip->channel_count == 2);
    const farfield_channel *move = clip->channels[0], *blend = clip->channels[1];
    CHECK(move->target == 7 && move->animated == FARFIELD_ANIMATED_TRANSLATION);
    CHECK(move->interpolation == FARFIELD_INTERPOLATION_LINEAR && move->key_count == 2);
    FLOATS(move->times, 0, 1.5f);
    FLOATS(move->values, 1, 0, 0, 0, 2, 0);
    CHECK(blend->animated == FARFIELD_ANIMATED_WEIGHTS && blend->width == 2);
    CHECK(blend->interpolation == FARFIELD_INTERPOLATION_CUBIC && blend->value_count == 6);
    INSIDE(blend->values, it);
}

static const farfield_collision *shape(const char *name, farfield_collision_shape expected) {
    file it = load(name);
    const farfield_collision *collision;
    OK(farfield_collision_read(it.bytes, it.count, &collision));
    CHECK(collision->shape == expected);
    CHECK(collision->is_trigger == (expected == FARFIELD_COLLISION_SPHERE));
    if (collision->points) INSIDE(collision->points, it);
    return collision;
}

static void each_collision_shape_has_its_fields(void) {
    const farfield_collision *c = shape("box", FARFIELD_COLLISION_BOX);
    FLOATS(c->half_size, 0.5f, 1, 2);
    FLOATS(c->min, 0.5f, 1, 1);
    FLOATS(c->max, 1.5f, 3, 5);
    c = shape("sphere", FARFIELD_COLLISION_SPHERE);
    FLOATS(c->center, 1, 2, 3);
    CHECK(c->radius == 4 && !c->points);
    FLOATS(shape("capsule", FARFIELD_COLLISION_CAPSULE)->end_radii, 0.5f, 0.25f);
    FLOATS(shape("cylinder", FARFIELD_COLLISION_CYLINDER)->ends[1], 0, 2, 0);
    CHECK(shape("hull", FARFIELD_COLLISION_HULL)->point_count == 3);
    c = shape("surface", FARFIELD_COLLISION_MESH);
    CHECK(c->points[7] == 2 && c->triangle_count == 2 && c->triangles[3] == 2);
}

static void tiles_have_their_quads_frames_shapes_and_properties(void) {
    file it = load("chunk");
    const farfield_tile_chunk *chunk;
    OK(farfield_tile_chunk_read(it.bytes, it.count, &chunk));
    CHECK(chunk->run_count == 2 && !chunk->runs[0]->tileset);
    const farfield_tile_run *run = chunk->runs[1];
    SAME(run->texture, "sheet");
    SAME(run->tileset, "set");
    CHECK(run->depth == 0.5 && run->quad_count == 2 && run->quads[0].flags == 0);
    const farfield_tile_quad *quad = &run->quads[1];
    FLOATS(quad->corners, 0, 0, 1, 0, 1, 2, 0, 2);
    FLOATS(quad->region, 0, 0.25f, 0.5f, 1);
    CHECK(quad->tile == 8 && quad->cell[0] == 3 && quad->cell[1] == 4);
    CHECK(quad->flags == FARFIELD_TILE_ANIMATED);
    INSIDE(quad, it);

    it = load("tileset");
    const farfield_tileset *set;
    OK(farfield_tileset_read(it.bytes, it.count, &set));
    SAME(set->name, "terrain");
    SAME(set->class_name, "Outdoors");
    CHECK(set->property_count == 2 && set->properties[1].kind == FARFIELD_VALUE_NULL);
    CHECK(farfield_value_find(set->properties, 2, "wet")->boolean);
    CHECK(set->tile_count == 2 && set->tiles[0]->id == 2 && set->tiles[0]->frame_count == 0);
    const farfield_tile *water = set->tiles[1];
    SAME(water->class_name, "Water");
    SAME(farfield_value_find(water->properties, water->property_count, "sound")->text, "splash");
    CHECK(farfield_value_find(water->properties, water->property_count, "depth")->integer == -3);
    FLOATS(water->image.region, 0, 0.25f, 0.5f, 1);
    CHECK(water->frame_count == 1 && water->frames[0].tile == 2);
    CHECK(water->frames[0].milliseconds == 150 && water->shape_count == 1);
    SAME(water->frames[0].image.texture, "sheet");
    const farfield_tile_shape *shore = water->shapes[0];
    SAME(shore->name, "shore");
    SAME(shore->class_name, "Edge");
    CHECK(shore->kind == FARFIELD_TILE_SHAPE_POLYLINE && shore->point_count == 2);
    FLOATS(shore->points, 0, 0.5f, 1, 0.75f);
    CHECK(shore->property_count == 1 && shore->properties[0].real == 0.25);

    it = load("wordy");
    FAILS(farfield_tile_chunk_read(it.bytes, it.count, &chunk), FARFIELD_ERROR_LOAD, "64 MiB");
}

// Reads the last byte of a span, which the sanitizer checks.
static void touch(const void *bytes, size_t count) {
    if (bytes && count) (void)((const volatile unsigned char *)bytes)[count - 1];
}

// Reads a payload as `kind`, and touches all that it lends of it.
static farfield_status walk(farfield_kind kind, const void *bytes, size_t count) {
#define READ(type, call)                                                                           \
    const type *it = bytes;                                                                        \
    farfield_status status = (call);                                                               \
    CHECK((status == FARFIELD_OK) == (it != NULL));                                                \
    if (!it) return status
#define EACH(count) for (size_t i = 0; i < (count); i++)
    if (kind == FARFIELD_KIND_MODEL) {
        READ(farfield_model, farfield_model_read(bytes, count, &it));
    } else if (kind == FARFIELD_KIND_MESH) {
        READ(farfield_mesh, farfield_mesh_read(bytes, count, find_buffer, NULL, &it));
        touch(it->indices, it->element_count * it->index_size);
        EACH(it->attribute_count) {
            touch(it->attributes[i]->bytes, (size_t)it->vertex_count * it->attributes[i]->stride);
        }
    } else if (kind == FARFIELD_KIND_BUFFER) {
        READ(farfield_buffer, farfield_buffer_read(bytes, count, &it));
        touch(it->bytes, it->byte_count);
    } else if (kind == FARFIELD_KIND_MATERIAL) {
        READ(farfield_material, farfield_material_read(bytes, count, &it));
    } else if (kind == FARFIELD_KIND_TEXTURE) {
        READ(farfield_texture, farfield_texture_read(bytes, count, &it));
        EACH(it->mip_count) touch(it->mips[i].bytes, it->mips[i].byte_count);
    } else if (kind == FARFIELD_KIND_SKIN) {
        READ(farfield_skin, farfield_skin_read(bytes, count, &it));
    } else if (kind == FARFIELD_KIND_MORPH) {
        READ(farfield_morph, farfield_morph_read(bytes, count, &it));
        EACH(it->target_count) touch(it->targets[i]->positions, (size_t)it->vertex_count * 12);
    } else if (kind == FARFIELD_KIND_CLIP) {
        READ(farfield_clip, farfield_clip_read(bytes, count, &it));
        EACH(it->channel_count) touch(it->channels[i]->values, it->channels[i]->value_count * 4);
    } else if (kind == FARFIELD_KIND_COLLISION) {
        READ(farfield_collision, farfield_collision_read(bytes, count, &it));
        EACH(it->triangle_count * 3) touch(&it->points[it->triangles[i] * 3], 12);
    } else if (kind == FARFIELD_KIND_TILE_CHUNK) {
        READ(farfield_tile_chunk, farfield_tile_chunk_read(bytes, count, &it));
        EACH(it->run_count)
            touch(it->runs[i]->quads, it->runs[i]->quad_count * sizeof(farfield_tile_quad));
    } else {
        READ(farfield_tileset, farfield_tileset_read(bytes, count, &it));
        EACH(it->tile_count)
            for (size_t j = 0; j < it->tiles[i]->shape_count; j++)
                touch(it->tiles[i]->shapes[j]->points, it->tiles[i]->shapes[j]->point_count * 8);
    }
    return FARFIELD_OK;
}

static void damage_is_an_error_or_is_safe_to_read(const char *name, farfield_kind kind) {
    file it = load(name);
    for (size_t cut = 1; cut < it.count; cut++) {
        unsigned char *start = memcpy(malloc(cut), it.bytes, cut);
        FAILS(walk(kind, start, cut), FARFIELD_ERROR_LOAD, "invalid");
        free(start);
    }
    for (size_t at = 0; at < it.count; at++) {
        for (unsigned bits = 0x02; bits <= 0x80; bits *= 8) {
            it.bytes[at] ^= bits;
            farfield_status status = walk(kind, it.bytes, it.count);
            CHECK(status == FARFIELD_ERROR_LOAD || status == FARFIELD_ERROR_NOT_FOUND ||
                  status == FARFIELD_ERROR_UNSUPPORTED || status == FARFIELD_OK);
            it.bytes[at] ^= bits;
        }
    }
    it.bytes[4]++;
    FAILS(walk(kind, it.bytes, it.count), FARFIELD_ERROR_UNSUPPORTED, "newer");
    it.bytes[4]--;
    OK(walk(kind, it.bytes, it.count));
    farfield_kind other = kind == FARFIELD_KIND_SKIN ? FARFIELD_KIND_CLIP : FARFIELD_KIND_SKIN;
    FAILS(walk(other, it.bytes, it.count), FARFIELD_ERROR_LOAD, "it starts with");
    FAILS(walk(kind, NULL, 0), FARFIELD_ERROR_LOAD, "shorter than its header");
    FAILS(walk(kind, NULL, it.count), FARFIELD_ERROR_INVALID, "`bytes` is null");
}

static void bad_arguments_are_errors(void) {
    file it = load("model");
    const farfield_model *model;
    FAILS(farfield_model_read(it.bytes, it.count, NULL), FARFIELD_ERROR_INVALID, "`out_model`");
    FAILS(farfield_model_read(it.bytes + 1, 16, &model), FARFIELD_ERROR_INVALID, "multiple of 4");
    FAILS(farfield_model_read(it.bytes, SIZE_MAX, &model), FARFIELD_ERROR_INVALID, "no memory");
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    snprintf(folder, sizeof folder, "%s/payloads", argv[1]);
    indices = load("indices");
    positions = load("positions");

    kinds_are_those_of_the_format();
    a_model_names_its_parts();
    a_mesh_lends_its_streams_in_place();
    a_mesh_finds_the_buffers_that_it_shares();
    a_material_has_its_factors_and_textures();
    a_texture_lends_its_mips_in_place();
    skins_morphs_and_clips_have_their_numbers();
    each_collision_shape_has_its_fields();
    tiles_have_their_quads_frames_shapes_and_properties();
    bad_arguments_are_errors();

    const struct {
        const char *name;
        farfield_kind kind;
    } payloads[] = {
        {"model", FARFIELD_KIND_MODEL},       {"mesh", FARFIELD_KIND_MESH},
        {"sharing", FARFIELD_KIND_MESH},      {"positions", FARFIELD_KIND_BUFFER},
        {"material", FARFIELD_KIND_MATERIAL}, {"texture", FARFIELD_KIND_TEXTURE},
        {"skin", FARFIELD_KIND_SKIN},         {"morph", FARFIELD_KIND_MORPH},
        {"clip", FARFIELD_KIND_CLIP},         {"surface", FARFIELD_KIND_COLLISION},
        {"chunk", FARFIELD_KIND_TILE_CHUNK},  {"tileset", FARFIELD_KIND_TILESET},
    };
    EACH(sizeof payloads / sizeof *payloads)
        damage_is_an_error_or_is_safe_to_read(payloads[i].name, payloads[i].kind);

    EACH(loaded_count) free(loaded[i].bytes);
    return 0;
}
