// Archives at addresses, their headers, the disk cache and downloads; or, in a library that was
// built without them, the status that says so.

#include "engine.h"

#include "server.h"

static farfield_loader loader;
static const farfield_header password = {"Authorization", PASSWORD};

static void start_remote(farfield_remote_desc *remote) {
    remote->retries = FARFIELD_NONE;
    start(DESC(runtime_desc, .path = server.address, .remote = remote));
    OK(farfield_runtime_loader(engine.runtime, &loader));
}

static void stop_remote(void) {
    OK(farfield_loader_destroy(loader));
    stop();
}

static void a_refusal_shows_no_secret(void) {
    const farfield_header wrong = {"Authorization", "Bearer hidden"}, broken = {"a b", "hidden"};
    start_remote(DESC(remote_desc, .headers = &wrong, .header_count = 1));
    farfield_world world;
    FAILS(farfield_world_open(engine.runtime, NULL, &world), FARFIELD_ERROR_NETWORK, "town.pack");
    CHECK(!strstr(farfield_error_message(), "hidden"));
    CHECK(farfield_loader_set_header(loader, broken.name, broken.value) == FARFIELD_ERROR_INVALID);
    CHECK(!strstr(farfield_error_message(), "hidden"));
    OK(farfield_loader_renew_address(loader, server.address));
    stop_remote();
}

static void log_in(void *user) {
    (void)user;
    OK(farfield_loader_set_header(loader, password.name, password.value));
}

static void note_end(void *user) { __atomic_store_n((int *)user, 1, __ATOMIC_SEQ_CST); }

static void a_header_is_renewed_when_it_is_denied(void) {
    static int has_ended;
    start_remote(DESC(remote_desc, .user = &has_ended, .on_denied = log_in, .destroy = note_end));
    farfield_world world = open_map("arena");
    settle(world);
    CHECK(object_named("pillar") && SAME(asset_named("paint")->content, "white"));
    stop_remote();
    while (!__atomic_load_n(&has_ended, __ATOMIC_SEQ_CST)) poll(NULL, 0, 1);
}

static void a_runtime_that_cannot_be_made_leaves_user_with_the_host(void) {
    int has_ended = 0;
    FAILS(farfield_runtime_create(DESC(runtime_desc, .path = fixture("absent.pack"),
                                       .remote = DESC(remote_desc, .user = &has_ended, .destroy = note_end)),
                                  &engine.runtime),
          FARFIELD_ERROR_NOT_FOUND, "absent.pack");
    CHECK(!has_ended);
}

static void opening_in_the_background_outlasts_an_outage(void) {
    set_server_down(1);
    start_remote(DESC(remote_desc, .headers = &password, .header_count = 1));
    farfield_world world;
    OK(farfield_world_open(engine.runtime, DESC(world_desc, .in_background = true), &world));
    UNTIL(engine.notices[FARFIELD_NOTICE_OPEN_FAILED]);
    CHECK(engine.last_notice[FARFIELD_NOTICE_OPEN_FAILED].status == FARFIELD_ERROR_UNAVAILABLE);
    CHECK(farfield_world_status(world) == FARFIELD_PENDING);
    set_server_down(0);
    UNTIL(engine.notices[FARFIELD_NOTICE_OPENED]);
    stop_remote();
}

static void a_downloaded_region_works_offline(void) {
    char cache[4096];
    farfield_remote_desc *remote =
        DESC(remote_desc, .headers = &password, .header_count = 1,
             .cache_folder = strcpy(cache, fixture("cache")), .cache_bytes = 64 << 20);
    start_remote(remote);
    farfield_download download;
    farfield_download_progress progress = {.size = sizeof progress};
    OK(farfield_download_start(
        open_map(NULL), DESC(region_desc, .kind = FARFIELD_REGION_AROUND, .position = {5000, 0, 0}),
        &download));
    for (; progress.fraction < 1; poll(NULL, 0, 1)) OK(farfield_download_poll(download, &progress));
    CHECK(progress.total_bytes > 1 << 20 && progress.done_bytes == progress.total_bytes);
    OK(farfield_download_release(download));
    stop_remote();

    set_server_down(1);
    start_remote(remote);
    farfield_world world = open_map(NULL);
    viewer_at(world, 5000, 0, 0);
    settle(world);
    farfield_disk_stats stats = {.size = sizeof stats};
    OK(farfield_loader_get_disk_stats(loader, &stats));
    CHECK(object_named("tower") && stats.offline_opens == 1);
    CHECK(stats.hit_bytes > 1 << 20 && stats.fetched_bytes == 0);
    viewer_at(world, 0, 0, 0);
    FAILS(flush_area(world, NULL), FARFIELD_ERROR_UNAVAILABLE, "village");
    stop_remote();
}

static void a_library_without_the_feature_says_so(void) {
#define LACKS(call) FAILS(call, FARFIELD_ERROR_UNSUPPORTED, "`remote`")
    farfield_runtime runtime;
    farfield_download download;
    LACKS(farfield_runtime_create(DESC(runtime_desc, .path = server.address), &runtime));
    LACKS(farfield_loader_create(DESC(loader_desc, .remote = DESC(remote_desc, .retries = 1)), &loader));
    start(NULL);
    OK(farfield_runtime_loader(engine.runtime, &loader));
    LACKS(farfield_loader_set_header(loader, password.name, password.value));
    LACKS(farfield_download_start(open_map(NULL), NULL, &download));
    stop_remote();
}

int main(int argc, char **argv) {
    begin_test(argc, argv);
    start_server(fixture("town.pack"));
    if (!(farfield_features() & FARFIELD_FEATURE_REMOTE)) {
        a_library_without_the_feature_says_so();
        return 0;
    }
    a_refusal_shows_no_secret();
    a_header_is_renewed_when_it_is_denied();
    a_runtime_that_cannot_be_made_leaves_user_with_the_host();
    opening_in_the_background_outlasts_an_outage();
    a_downloaded_region_works_offline();
    return 0;
}
