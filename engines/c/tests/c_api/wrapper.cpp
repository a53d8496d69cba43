// The C++ header's owners, results and frames. It is built with exceptions, and without.

#include <farfield.hpp>
#include <stdexcept>

#include "check.h"
#include "confine.h"

using namespace farfield;

static_assert(!std::is_copy_constructible_v<Runtime> && !std::is_copy_assignable_v<Viewer>);
static_assert(std::is_nothrow_move_constructible_v<World> && std::is_move_assignable_v<Ticket>);

template <class T, class = void> constexpr bool can_wait = false;
template <class T> constexpr bool can_wait<T, decltype(void(std::declval<T>().wait()))> = true;
static_assert(can_wait<const Ticket &> && !can_wait<Ticket>);

static bool says(const Result<> &result, farfield_status status, const char *words) {
    return !result && result.status() == status && strstr(result.error().what(), words);
}

static void an_error_keeps_its_message(const std::string &absent) {
    Result<Runtime> runtime = Runtime::create(absent.c_str());
    CHECK(says(check(farfield_runtime_destroy({})), FARFIELD_ERROR_STALE, "zero"));
    CHECK(says(runtime, FARFIELD_ERROR_NOT_FOUND, "absent.pack"));
#if FARFIELD_EXCEPTIONS
    try {
        runtime.value();
        CHECK(false);
    } catch (const Error &error) {
        CHECK(says(error, FARFIELD_ERROR_NOT_FOUND, "absent.pack"));
    }
#else
    CHECK(signal_that_ends([&] { runtime.value(); }) == SIGABRT);
#endif
}

static void a_callback_fails_with_a_status() {
    OK(callback([] { return Result<>(); }));
    FAILS(callback([] { return Error(FARFIELD_ERROR_LOAD, "torn"); }), FARFIELD_ERROR_LOAD, "torn");
#if FARFIELD_EXCEPTIONS
    FAILS(callback([]() -> Result<> { throw std::range_error("far"); }), FARFIELD_ERROR_OTHER,
          "far");
    FAILS(callback([]() -> Result<> { throw 7; }), FARFIELD_ERROR_OTHER, "threw");
#endif
}

static void an_owner_ends_its_handle_once() {
    auto create = [] { return get<Writer>(farfield_writer_create, nullptr).value(); };
    auto is_alive = [](farfield_writer it) { return farfield_writer_allow_external(it, "a") == 0; };
    farfield_writer first, second, kept = create().release();
    {
        Writer one = create(), other = create();
        first = one, second = other;
        Writer moved = std::move(one);
        CHECK(one.handle().id == 0 && is_alive(first));
        moved = std::move(other);
        CHECK(!is_alive(first) && is_alive(second));
    }
    CHECK(!is_alive(second) && is_alive(kept));
    OK(farfield_writer_destroy(kept));
}

static int spawned_by(Frame frame) {
    int count = 0;
    for (const farfield_change &change : frame) {
        if (change.kind == FARFIELD_CHANGE_SPAWN) count += int(change.actor_count);
        if (change.kind == FARFIELD_CHANGE_DESPAWN) count -= int(change.actor_count);
    }
    frame.finish().value();
    return count;
}

static void frames_are_ranges_and_owners_may_outlive_the_runtime(const std::string &valley) {
    Runtime runtime = Runtime::create(valley.c_str()).value();
    World world = runtime.open_world().value();
    CHECK(strcmp(get(farfield_world_describe, world).value()->map, "valley") == 0);
    CHECK(says(get(farfield_level_find, world, "attic"), FARFIELD_ERROR_NOT_FOUND, "attic"));
    CHECK(says(runtime.frame(-1, 0), FARFIELD_ERROR_INVALID, "dt_seconds"));

    CHECK(get(farfield_origin_get, world).value().z == 0);

    Viewer viewer = world.add_viewer().value();
    auto there = desc<farfield_viewer_desc>();
    there.position[0] = 250;
    viewer.set(there).value();
    Hold music = runtime.hold("music").value();
    auto shape = desc<farfield_shape_desc>();
    shape.kind = FARFIELD_SHAPE_SPHERE;
    shape.radius = 1;
    auto region = desc<farfield_volume_desc>();
    region.shape = &shape;
    Volume volume = world.add_volume(region).value();
    int actors = spawned_by(world.flush().value());
    CHECK(actors > 50 && world.readiness().value() == 1);
    CHECK(get(farfield_runtime_get_stats, runtime).value().actors_spawned >= uint64_t(actors));

    Save save = get<Save>(farfield_save_take, world).value();
    Bytes bytes = get<Bytes>(farfield_save_encode, save).value();
    CHECK(get<Save>(farfield_save_decode, bytes.handle().data, bytes.handle().count));
    farfield_viewer removed = world.add_viewer().value();
    FAILS(farfield_viewer_move(world, removed, 0, 0, 0), FARFIELD_ERROR_STALE, "viewer");
    CHECK(spawned_by(runtime.close().value()) == -actors);

    Frame orphan = runtime.frame(0, 0).value();
    runtime = Runtime();
    CHECK(!(orphan.begin() != orphan.end()));
    CHECK(says(orphan.finish(), FARFIELD_ERROR_STALE, "runtime"));
}

static void a_ticket_gives_its_package(const std::string &valley) {
    Loader loader = Loader::create().value();
    loader.mount(valley.c_str()).value();
    Ticket ticket = loader.load("oak").value();
    const farfield_package *oak = ticket.wait().value();
    Span needs(oak->needs, oak->need_count);
    CHECK(needs.size() == 1 && strcmp(needs[0], "bark") == 0);
    CHECK(ticket.poll().value()->bytes == oak->bytes);
    Ticket elm = loader.load("elm").value();
    CHECK(says(elm.wait(), FARFIELD_ERROR_NOT_FOUND, "elm"));
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    std::string folder = argv[1];
    an_error_keeps_its_message(folder + "/absent.pack");
    a_callback_fails_with_a_status();
    an_owner_ends_its_handle_once();
    frames_are_ranges_and_owners_may_outlive_the_runtime(folder + "/valley.pack");
    a_ticket_gives_its_package(folder + "/valley.pack");
}
