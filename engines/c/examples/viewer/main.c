// Flies through any farfield archive. This file has the loop, scene.c follows the change stream,
// and gpu.c draws.

#include <raylib.h>
#include <raymath.h>
#include <rlgl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"
#include "scene.h"

static const char USAGE[] =
    "usage: viewer ARCHIVE [--map NAME] [--at X,Y,Z] [--look X,Y,Z] [--size WxH] [--cap MIB]\n"
    "                      [--screenshot FILE.png]";

// The time that a frame gives to streaming, in seconds. A loading screen can spare more.
static const double BUDGET = 0.002, LOADING_BUDGET = 0.1;

typedef struct {
    const char *archive, *map, *screenshot;
    Vector3 at, look;
    bool has_at, has_look;
    int width, height;
    unsigned cap_mib;
} Options;

static void fail(const char *message) {
    fprintf(stderr, "viewer: %s\n", message);
    exit(1);
}

static void check(farfield_status status) {
    if (status != FARFIELD_OK) fail(farfield_error_message());
}

static bool parse_point(const char *text, Vector3 *out) {
    return sscanf(text, "%f,%f,%f", &out->x, &out->y, &out->z) == 3;
}

static Options parse(int argc, char **argv) {
    if (argc % 2 != 0 || argv[1][0] == '-') fail(USAGE);
    Options it = {.archive = argv[1], .width = 1280, .height = 720};
    for (int i = 2; i < argc; i += 2) {
        const char *flag = argv[i], *value = argv[i + 1];
        bool is_good = true;
        if (!strcmp(flag, "--map")) it.map = value;
        else if (!strcmp(flag, "--screenshot")) it.screenshot = value;
        else if (!strcmp(flag, "--at")) is_good = it.has_at = parse_point(value, &it.at);
        else if (!strcmp(flag, "--look")) is_good = it.has_look = parse_point(value, &it.look);
        else if (!strcmp(flag, "--size"))
            is_good = sscanf(value, "%dx%d", &it.width, &it.height) == 2;
        else if (!strcmp(flag, "--cap")) is_good = sscanf(value, "%u", &it.cap_mib) == 1;
        else is_good = false;
        if (!is_good) fail(USAGE);
    }
    return it;
}

// Unless it is told otherwise, it is above everything, and faces the middle from the south.
static Camera3D first_camera(farfield_world world, const Options *options) {
    farfield_box box;
    if (farfield_world_bounds(world, &box) != FARFIELD_OK) box = (farfield_box){{0}, {0}};
    Vector3 min = {(float)box.min[0], (float)box.min[1], (float)box.min[2]};
    Vector3 max = {(float)box.max[0], (float)box.max[1], (float)box.max[2]};
    const farfield_world_info *info;
    check(farfield_world_describe(world, &info));
    float away = Clamp(Vector3Distance(min, max) * 0.7f, 2, (float)info->default_range * 0.3f);
    Vector3 look = options->has_look ? options->look : Vector3Lerp(min, max, 0.5f);
    Vector3 at = {look.x, fmaxf(look.y + away * 0.4f, max.y), look.z + away};
    if (options->has_at) at = options->at;
    if (!options->has_look) look.y = fmaxf(look.y, at.y - away * 0.4f);
    return (Camera3D){at, look, {0, 1, 0}, 60, CAMERA_PERSPECTIVE};
}

static void fly(Camera3D *camera) {
    float step = GetFrameTime() * (IsKeyDown(KEY_LEFT_SHIFT) ? 200.0f : 25.0f);
    Vector3 move = {(float)(IsKeyDown(KEY_W) - IsKeyDown(KEY_S)),
                    (float)(IsKeyDown(KEY_D) - IsKeyDown(KEY_A)),
                    (float)(IsKeyDown(KEY_E) - IsKeyDown(KEY_Q))};
    Vector2 turn = IsMouseButtonDown(MOUSE_BUTTON_LEFT) ? GetMouseDelta() : Vector2Zero();
    UpdateCameraPro(camera, Vector3Scale(move, step), (Vector3){turn.x * 0.2f, turn.y * 0.2f, 0},
                    0);
}

static farfield_viewer_desc viewer_at(Camera3D camera) {
    Vector3 at = camera.position, ahead = Vector3Subtract(camera.target, at);
    return (farfield_viewer_desc){.size = sizeof(farfield_viewer_desc),
                                  .position = {at.x, at.y, at.z},
                                  .direction = {ahead.x, ahead.y, ahead.z}};
}

static void apply_changes(farfield_runtime runtime) {
    const farfield_change *change;
    while (check(farfield_next_change(runtime, &change)), change) scene_apply(runtime, change);
}

static void draw_loading_screen(float progress) {
    int x = GetScreenWidth() / 4, y = GetScreenHeight() / 2;
    DrawText(TextFormat("Loading  %.0f%%", progress * 100), x, y - 30, 20, RAYWHITE);
    DrawRectangle(x, y, x * 2, 8, DARKGRAY);
    DrawRectangle(x, y, (int)((float)x * 2 * progress), 8, SKYBLUE);
}

static void draw_statistics(farfield_runtime runtime, Camera3D camera, Drawn drawn) {
    farfield_stats stats = {.size = sizeof stats};
    check(farfield_runtime_get_stats(runtime, &stats));
    const char *text = TextFormat(
        "%.0f ms a frame, %.2f of it streaming, at %.0f, %.0f, %.0f\n"
        "%d levels loaded, %d on their way, %.1f of %.0f MiB\n"
        "%d actors, %d draws, %ld triangles\n"
        "WASD, Q and E fly, Shift hurries, dragging turns",
        GetFrameTime() * 1000, stats.frame_seconds * 1000, camera.position.x, camera.position.y,
        camera.position.z, (int)(stats.levels_loaded - stats.levels_unloaded),
        (int)stats.levels_pending, (double)stats.total_bytes / (1 << 20),
        (double)stats.cap_bytes / (1 << 20), drawn.actors, drawn.draws, drawn.triangles);
    DrawRectangle(8, 8, MeasureText(text, 10) + 16, 60, Fade(BLACK, 0.5f));
    DrawText(text, 16, 15, 10, RAYWHITE);
}

static void save_screen(const char *path) {
    rlDrawRenderBatchActive();
    Image image = LoadImageFromScreen();
    if (!ExportImage(image, path)) fail(TextFormat("%s could not be written", path));
    UnloadImage(image);
}

int main(int argc, char **argv) {
    Options options = parse(argc, argv);
    farfield_runtime runtime;
    farfield_runtime_desc desc = {.size = sizeof desc,
                                  .path = options.archive,
                                  .memory_cap_bytes = (uint64_t)options.cap_mib << 20,
                                  .only_kinds = SCENE_KINDS,
                                  .only_kind_count = SCENE_KIND_COUNT};
    check(farfield_runtime_create(&desc, &runtime));
    farfield_world world;
    farfield_world_desc world_desc = {.size = sizeof world_desc, .map = options.map};
    check(farfield_world_open(runtime, &world_desc, &world));
    Camera3D camera = first_camera(world, &options);
    farfield_viewer viewer;
    farfield_viewer_desc viewer_desc = viewer_at(camera);
    check(farfield_viewer_add(world, &viewer_desc, &viewer));

    SetTraceLogLevel(LOG_WARNING);
    SetConfigFlags(FLAG_MSAA_4X_HINT | FLAG_VSYNC_HINT | FLAG_WINDOW_RESIZABLE);
    InitWindow(options.width, options.height, options.archive);
    if (!IsWindowReady()) fail("there is no window with OpenGL 3.3 to be had");
    gpu_start();

    bool is_loading = true, is_done = false;
    while (!is_done && !WindowShouldClose()) {
        if (!is_loading) fly(&camera);
        viewer_desc = viewer_at(camera);
        check(farfield_viewer_set(world, viewer, &viewer_desc));
        check(farfield_begin_frame(runtime, GetFrameTime(), is_loading ? LOADING_BUDGET : BUDGET));
        apply_changes(runtime);

        // Readiness fails if a level did, or does not fit. The rest is still worth seeing.
        float progress = 1;
        if (is_loading && farfield_readiness(world, NULL, &progress) != FARFIELD_OK) {
            if (options.screenshot) fail(farfield_error_message());
            progress = 1;
        }
        is_done = options.screenshot && !is_loading;
        is_loading = progress < 1;

        BeginDrawing();
        ClearBackground(BLACK);
        if (is_loading) draw_loading_screen(progress);
        else draw_statistics(runtime, camera, scene_draw(camera));
        if (is_done) save_screen(options.screenshot);
        EndDrawing();
    }

    check(farfield_begin_close(runtime));
    apply_changes(runtime);
    check(farfield_runtime_destroy(runtime));
    scene_free();
    gpu_stop();
    CloseWindow();
    return 0;
}
