// Turns farfield's meshes, textures and materials into OpenGL's, and draws them.
#pragma once

#include <farfield.h>
#include <raylib.h>

enum { STREAM_POSITION, STREAM_NORMAL, STREAM_COLOR, STREAM_UV0, STREAM_UV1, STREAM_COUNT };

typedef struct {
    unsigned array, streams[STREAM_COUNT], indices;
    unsigned primitive, index_type;
    int element_count, triangle_count;
    Vector3 center;
    float radius;
} Geometry;

// A texture, and the rows of the matrix that its coordinates go through.
typedef struct {
    unsigned texture;
    Vector4 u, v; // The last number of `u` picks the set of coordinates.
} Map;

typedef struct {
    Map color_map, glow_map;
    Vector4 color;
    Vector3 glow;
    float cutoff;
    bool blended, double_sided, unlit;
} Look;

void gpu_start(void);
void gpu_stop(void);

Geometry gpu_load_mesh(const farfield_mesh *mesh);
Geometry gpu_load_quads(const farfield_tile_run *run);
void gpu_unload_geometry(const Geometry *geometry);

// Gives 0, which is drawn white, for a format that would need transcoding.
unsigned gpu_load_texture(const farfield_texture *texture);
Look gpu_material_look(const farfield_material *material, unsigned color, unsigned glow);
Look gpu_tile_look(unsigned texture);

// Draws the sky, and gives the matrix from the world to the screen.
Matrix gpu_begin(Camera3D camera);
void gpu_draw(const Geometry *geometry, const Look *look, Matrix model, Vector4 tint);
void gpu_end(void);
