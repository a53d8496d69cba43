#include "gpu.h"

#include <raymath.h>
#include <rlgl.h>
#include <stdlib.h>

#include "shaders.h"

// raylib's meshes are triangles with 16-bit indices, and its textures are never sRGB or BC7. With
// these calls of OpenGL's own, every stream and mip goes to the GPU as it was cooked.
static void (*draw_arrays)(unsigned primitive, int first, int count);
static void (*draw_elements)(unsigned primitive, int count, unsigned type, const void *offset);
static void (*set_texture_parameter)(unsigned target, unsigned name, int value);
static void (*set_texels)(unsigned target, int mip, int stored, int width, int height, int border,
                          unsigned format, unsigned type, const void *bytes);
static void (*set_blocks)(unsigned target, int mip, unsigned format, int width, int height,
                          int border, int byte_count, const void *bytes);

enum {
    GL_POINTS = 0x0000,
    GL_UNSIGNED_SHORT = 0x1403,
    GL_UNSIGNED_INT = 0x1405,
    GL_RGBA = 0x1908,
    GL_TEXTURE_2D = 0x0de1,
    GL_TEXTURE_MAX_LEVEL = 0x813d,
    GL_RGBA8 = 0x8058,
    GL_RGBA8_SRGB = 0x8c43,
    GL_BC1 = 0x83f0,
    GL_BC1_SRGB = 0x8c4c,
    GL_BC3_SRGB = 0x8c4f,
    GL_BC5 = 0x8dbd,
    GL_BC7 = 0x8e8c,
    GL_BC7_SRGB = 0x8e8d,
};

static Shader surface, sky;
static struct {
    int model, tint, uv_rows, glow, cutoff, lit;
} uniforms;
static const Look *bound;

void gpu_start(void) {
    *(void **)&draw_arrays = rlGetProcAddress("glDrawArrays");
    *(void **)&draw_elements = rlGetProcAddress("glDrawElements");
    *(void **)&set_texture_parameter = rlGetProcAddress("glTexParameteri");
    *(void **)&set_texels = rlGetProcAddress("glTexImage2D");
    *(void **)&set_blocks = rlGetProcAddress("glCompressedTexImage2D");

    sky = LoadShaderFromMemory(NULL, SKY_FRAGMENT);
    surface = LoadShaderFromMemory(SURFACE_VERTEX, SURFACE_FRAGMENT);
    uniforms.model = GetShaderLocation(surface, "model");
    uniforms.tint = GetShaderLocation(surface, "tint");
    uniforms.uv_rows = GetShaderLocation(surface, "uv_rows");
    uniforms.glow = GetShaderLocation(surface, "glow");
    uniforms.cutoff = GetShaderLocation(surface, "cutoff");
    uniforms.lit = GetShaderLocation(surface, "lit");
    SetShaderValue(surface, GetShaderLocation(surface, "glow_map"), &(int){1}, SHADER_UNIFORM_INT);
    rlSetClipPlanes(0.5, 10000);
}

void gpu_stop(void) {
    UnloadShader(surface);
    UnloadShader(sky);
}

// Where the shader takes an attribute, or -1.
static int stream_of(const farfield_attribute *attribute) {
    switch (attribute->semantic) {
    case FARFIELD_SEMANTIC_POSITION: return STREAM_POSITION;
    case FARFIELD_SEMANTIC_NORMAL: return STREAM_NORMAL;
    case FARFIELD_SEMANTIC_COLOR: return attribute->set == 0 ? STREAM_COLOR : -1;
    case FARFIELD_SEMANTIC_UV: return attribute->set < 2 ? STREAM_UV0 + (int)attribute->set : -1;
    default: return -1;
    }
}

Geometry gpu_load_mesh(const farfield_mesh *mesh) {
    Vector3 min = {mesh->min[0], mesh->min[1], mesh->min[2]};
    Vector3 max = {mesh->max[0], mesh->max[1], mesh->max[2]};
    bool triangles = mesh->topology == FARFIELD_TOPOLOGY_TRIANGLES;
    bool lines = mesh->topology == FARFIELD_TOPOLOGY_LINES;
    Geometry it = {
        .array = rlLoadVertexArray(),
        .primitive = triangles ? RL_TRIANGLES
                     : lines   ? RL_LINES
                               : GL_POINTS,
        .index_type = mesh->index_size == 4 ? GL_UNSIGNED_INT : GL_UNSIGNED_SHORT,
        .element_count = (int)mesh->element_count,
        .triangle_count = triangles ? (int)(mesh->element_count / 3) : 0,
        .center = Vector3Lerp(min, max, 0.5f),
        .radius = Vector3Distance(min, max) / 2,
    };
    rlEnableVertexArray(it.array);
    for (size_t i = 0; i < mesh->attribute_count; i++) {
        const farfield_attribute *attribute = mesh->attributes[i];
        int stream = stream_of(attribute);
        if (stream < 0) continue;
        int type = attribute->format == FARFIELD_VERTEX_UNORM8X4    ? RL_UNSIGNED_BYTE
                   : attribute->format == FARFIELD_VERTEX_UNORM16X4 ? GL_UNSIGNED_SHORT
                                                                    : RL_FLOAT;
        int width = type == RL_FLOAT ? (int)attribute->stride / 4 : 4;
        it.streams[stream] =
            rlLoadVertexBuffer(attribute->bytes, (int)attribute->byte_count, false);
        rlSetVertexAttribute(stream, width, type, type != RL_FLOAT, 0, 0);
        rlEnableVertexAttribute(stream);
    }
    int index_bytes = (int)(mesh->element_count * mesh->index_size);
    if (mesh->indices) it.indices = rlLoadVertexBufferElement(mesh->indices, index_bytes, false);
    rlDisableVertexArray();
    return it;
}

Geometry gpu_load_quads(const farfield_tile_run *run) {
    size_t count = run->quad_count * 6;
    Vector3 *points = malloc(count * sizeof *points), min = {INFINITY, 0, INFINITY};
    Vector3 max = Vector3Negate(min);
    Vector2 *uvs = malloc(count * sizeof *uvs);
    for (size_t i = 0; i < count; i++) {
        const farfield_tile_quad *quad = &run->quads[i / 6];
        int corner = (int[]){0, 1, 2, 0, 2, 3}[i % 6];
        points[i] = (Vector3){quad->corners[corner][0], 0, quad->corners[corner][1]};
        uvs[i] = (Vector2){quad->region[corner % 3 ? 2 : 0], quad->region[corner < 2 ? 1 : 3]};
        min = Vector3Min(min, points[i]);
        max = Vector3Max(max, points[i]);
    }
    const farfield_attribute *attributes[] = {
        &(farfield_attribute){.semantic = FARFIELD_SEMANTIC_POSITION,
                              .stride = sizeof *points,
                              .bytes = points,
                              .byte_count = count * sizeof *points},
        &(farfield_attribute){.semantic = FARFIELD_SEMANTIC_UV,
                              .stride = sizeof *uvs,
                              .bytes = uvs,
                              .byte_count = count * sizeof *uvs},
    };
    Geometry it = gpu_load_mesh(&(farfield_mesh){.topology = FARFIELD_TOPOLOGY_TRIANGLES,
                                                 .element_count = (uint32_t)count,
                                                 .attributes = attributes,
                                                 .attribute_count = 2,
                                                 .min = {min.x, 0, min.z},
                                                 .max = {max.x, 0, max.z}});
    free(points);
    free(uvs);
    return it;
}

void gpu_unload_geometry(const Geometry *geometry) {
    rlUnloadVertexArray(geometry->array);
    rlUnloadVertexBuffer(geometry->indices);
    for (int i = 0; i < STREAM_COUNT; i++) rlUnloadVertexBuffer(geometry->streams[i]);
}

unsigned gpu_load_texture(const farfield_texture *texture) {
    bool srgb = texture->is_srgb;
    unsigned format;
    switch (texture->format) {
    case FARFIELD_TEXTURE_RGBA8: format = srgb ? GL_RGBA8_SRGB : GL_RGBA8; break;
    case FARFIELD_TEXTURE_BC1: format = srgb ? GL_BC1_SRGB : GL_BC1; break;
    case FARFIELD_TEXTURE_BC3: format = GL_BC3_SRGB; break;
    case FARFIELD_TEXTURE_BC5: format = GL_BC5; break;
    case FARFIELD_TEXTURE_BC7: format = srgb ? GL_BC7_SRGB : GL_BC7; break;
    default: return 0;
    }
    unsigned id = rlLoadTexture(NULL, 1, 1, PIXELFORMAT_UNCOMPRESSED_R8G8B8A8, 1);
    rlEnableTexture(id);
    for (int i = 0; i < (int)texture->mip_count; i++) {
        const farfield_mip *mip = &texture->mips[i];
        int width = (int)mip->width, height = (int)mip->height;
        if (texture->block_side > 1)
            set_blocks(GL_TEXTURE_2D, i, format, width, height, 0, (int)mip->byte_count,
                       mip->bytes);
        else
            set_texels(GL_TEXTURE_2D, i, (int)format, width, height, 0, GL_RGBA, RL_UNSIGNED_BYTE,
                       mip->bytes);
    }
    set_texture_parameter(GL_TEXTURE_2D, GL_TEXTURE_MAX_LEVEL, (int)texture->mip_count - 1);
    rlDisableTexture();
    return id;
}

// The sampler is set on the texture, so of several materials that share one, the last decides.
static Map map_of(const farfield_texture_use *use, unsigned texture) {
    if (!texture) return (Map){.texture = rlGetTextureIdDefault()};
    static const int WRAPS[] = {[FARFIELD_WRAP_REPEAT] = RL_TEXTURE_WRAP_REPEAT,
                                [FARFIELD_WRAP_MIRROR] = RL_TEXTURE_WRAP_MIRROR_REPEAT,
                                [FARFIELD_WRAP_CLAMP] = RL_TEXTURE_WRAP_CLAMP};
    static const int FILTERS[3][2] = {
        {RL_TEXTURE_FILTER_NEAREST, RL_TEXTURE_FILTER_LINEAR},
        {RL_TEXTURE_FILTER_MIP_NEAREST, RL_TEXTURE_FILTER_LINEAR_MIP_NEAREST},
        {RL_TEXTURE_FILTER_NEAREST_MIP_LINEAR, RL_TEXTURE_FILTER_MIP_LINEAR}};
    rlTextureParameters(texture, RL_TEXTURE_WRAP_S, WRAPS[use->wrap_u]);
    rlTextureParameters(texture, RL_TEXTURE_WRAP_T, WRAPS[use->wrap_v]);
    rlTextureParameters(texture, RL_TEXTURE_MAG_FILTER, FILTERS[0][use->magnify - 1]);
    rlTextureParameters(texture, RL_TEXTURE_MIN_FILTER, FILTERS[use->mip][use->minify - 1]);
    const float (*m)[2] = use->uv_matrix;
    return (Map){
        texture, {m[0][0], m[1][0], m[2][0], (float)use->uv_set}, {m[0][1], m[1][1], m[2][1], 0}};
}

Look gpu_material_look(const farfield_material *material, unsigned color, unsigned glow) {
    const float *base = material->base_color, *emissive = material->emissive;
    return (Look){
        .color_map = map_of(material->base_color_texture, color),
        .glow_map = map_of(material->emissive_texture, glow),
        .color = {base[0], base[1], base[2], base[3]},
        .glow = Vector3Scale((Vector3){emissive[0], emissive[1], emissive[2]},
                             material->emissive_strength),
        .cutoff = material->alpha_mode == FARFIELD_ALPHA_MASK ? material->alpha_cutoff : 0,
        .blended = material->alpha_mode == FARFIELD_ALPHA_BLEND,
        .double_sided = material->double_sided,
        .unlit = material->unlit,
    };
}

// A texture starts with the nearest texel as its filter, which is what tiles want.
Look gpu_tile_look(unsigned texture) {
    return (Look){.color_map = {texture, {1, 0, 0, 0}, {0, 1, 0, 0}},
                  .color = {1, 1, 1, 1},
                  .blended = true,
                  .double_sided = true,
                  .unlit = true};
}

Matrix gpu_begin(Camera3D camera) {
    Rectangle screen = {0, 0, (float)GetScreenWidth(), (float)GetScreenHeight()};
    Matrix lens = MatrixPerspective(camera.fovy * DEG2RAD, screen.width / screen.height,
                                    rlGetCullDistanceNear(), rlGetCullDistanceFar());
    Vector3 forward = Vector3Subtract(camera.target, camera.position);
    Matrix to_ray =
        MatrixInvert(MatrixMultiply(MatrixLookAt(Vector3Zero(), forward, camera.up), lens));
    SetShaderValueMatrix(sky, GetShaderLocation(sky, "to_ray"), to_ray);
    BeginShaderMode(sky);
    Texture2D white = {rlGetTextureIdDefault(), 1, 1, 1, PIXELFORMAT_UNCOMPRESSED_R8G8B8A8};
    DrawTexturePro(white, (Rectangle){0, 0, 1, 1}, screen, Vector2Zero(), 0, WHITE);
    EndShaderMode();

    Matrix to_screen = MatrixMultiply(GetCameraMatrix(camera), lens);
    SetShaderValueMatrix(surface, GetShaderLocation(surface, "to_screen"), to_screen);
    SetShaderValue(surface, GetShaderLocation(surface, "eye"), &camera.position,
                   SHADER_UNIFORM_VEC3);
    rlEnableShader(surface.id);
    rlEnableDepthTest();
    // These stand in for the streams that a mesh lacks.
    rlSetVertexAttributeDefault(STREAM_NORMAL, &(Vector3){0, 0, 0}, SHADER_ATTRIB_VEC3, 3);
    rlSetVertexAttributeDefault(STREAM_COLOR, &(Vector4){1, 1, 1, 1}, SHADER_ATTRIB_VEC4, 4);
    bound = NULL;
    return to_screen;
}

static void bind(const Look *look) {
    const Map *color = &look->color_map, *glow = &look->glow_map;
    rlActiveTextureSlot(1);
    rlEnableTexture(glow->texture);
    rlActiveTextureSlot(0);
    rlEnableTexture(color->texture);
    rlSetUniform(uniforms.uv_rows, (Vector4[]){color->u, color->v, glow->u, glow->v},
                 SHADER_UNIFORM_VEC4, 4);
    rlSetUniform(uniforms.glow, &look->glow, SHADER_UNIFORM_VEC3, 1);
    rlSetUniform(uniforms.cutoff, &look->cutoff, SHADER_UNIFORM_FLOAT, 1);
    look->blended ? rlEnableColorBlend() : rlDisableColorBlend();
    look->blended ? rlDisableDepthMask() : rlEnableDepthMask();
    look->double_sided ? rlDisableBackfaceCulling() : rlEnableBackfaceCulling();
    bound = look;
}

void gpu_draw(const Geometry *geometry, const Look *look, Matrix model, Vector4 tint) {
    if (look != bound) bind(look);
    float lit = !look->unlit && geometry->triangle_count > 0;
    tint = Vector4Multiply(tint, look->color);
    rlSetUniform(uniforms.lit, &lit, SHADER_UNIFORM_FLOAT, 1);
    rlSetUniform(uniforms.tint, &tint, SHADER_UNIFORM_VEC4, 1);
    rlSetUniformMatrix(uniforms.model, model);
    // A transform that mirrors turns faces inside out.
    rlSetCullFace(MatrixDeterminant(model) < 0 ? RL_CULL_FACE_FRONT : RL_CULL_FACE_BACK);
    rlEnableVertexArray(geometry->array);
    if (geometry->indices)
        draw_elements(geometry->primitive, geometry->element_count, geometry->index_type, NULL);
    else draw_arrays(geometry->primitive, 0, geometry->element_count);
}

// Leaves OpenGL as raylib's own drawing expects it.
void gpu_end(void) {
    rlDisableVertexArray();
    rlDisableShader();
    rlDisableDepthTest();
    rlEnableDepthMask();
    rlEnableColorBlend();
    rlEnableBackfaceCulling();
    rlSetCullFace(RL_CULL_FACE_BACK);
}
