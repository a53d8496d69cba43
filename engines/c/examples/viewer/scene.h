// The engine's side of the change stream: its copies of assets, and the actors that draw them.
#pragma once

#include <farfield.h>
#include <raylib.h>

// The kinds that it draws. No other is read from the archive.
enum { SCENE_KIND_COUNT = 6 };
extern const farfield_kind SCENE_KINDS[SCENE_KIND_COUNT];

typedef struct {
    int actors, draws;
    long triangles;
} Drawn;

void scene_apply(farfield_runtime runtime, const farfield_change *change);
Drawn scene_draw(Camera3D camera);

// Once the runtime has closed, and so has despawned and released everything.
void scene_free(void);
