// An engine builds and streams its own format through its own file, jobs, decoders and heap, while
// the kernel sees to it that farfield starts no thread and opens no file.

#include <fcntl.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <farfield.hpp>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <thread>

#include "check.h"
#include "confine.h"

using farfield::check, farfield::desc, farfield::get, farfield::Result, farfield::Span;

namespace {

constexpr farfield_kind HEIGHTS = FARFIELD_KIND('H', 'G', 'H', 'T');
constexpr farfield_kind PALETTE = FARFIELD_KIND('P', 'A', 'L', 'T');
constexpr int HILLS = 40, SAMPLES = 20000;
constexpr double SPACING = 100, RANGE = 250;

// The engine's threads. They are all running before anything is banned.
class Jobs {
public:
    Jobs() {
        for (auto &thread : threads_) thread = std::thread([this] { work(); });
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return idle_ == std::size(threads_); });
    }
    ~Jobs() {
        for (size_t i = 0; i < std::size(threads_); i++) add(nullptr);
        for (auto &thread : threads_) thread.join();
    }
    void add(std::function<void()> job) {
        std::lock_guard lock(mutex_);
        queue_.push_back(std::move(job));
        changed_.notify_all();
    }
    void wait() {
        std::unique_lock lock(mutex_);
        changed_.wait(lock, [this] { return queue_.empty() && idle_ == std::size(threads_); });
    }

private:
    void work() {
        for (std::unique_lock lock(mutex_);;) {
            idle_++;
            changed_.notify_all();
            changed_.wait(lock, [this] { return !queue_.empty(); });
            idle_--;
            auto job = std::move(queue_.front());
            queue_.pop_front();
            if (!job) return;
            lock.unlock();
            job();
            lock.lock();
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<std::function<void()>> queue_;
    size_t idle_ = 0;
    std::thread threads_[3];
};

// What a file of heights becomes: in it, each is a step from the one before.
struct Hill {
    static inline std::atomic<int> alive;
    long summit = 0;

    explicit Hill(Span<signed char> steps) {
        alive++;
        for (signed char step : steps) summit += step;
    }
    ~Hill() { alive--; }
};

struct Engine {
    explicit Engine(const std::string &path)
        : file(open(path.c_str(), O_RDWR | O_CREAT | O_TRUNC, 0600)) {
        CHECK(file >= 0);
    }
    ~Engine() { close(file); }

    int file;
    std::thread::id main_thread = std::this_thread::get_id();
    std::atomic<uint64_t> loader_id{0};
    std::atomic<long> heap_bytes{0}, allocations{0}, reads{0}, palettes{0}, in_jobs{0};
    std::string scratch;
    std::map<uint64_t, std::unique_ptr<Hill>> hills;
    std::map<uint64_t, int> standing;
    int uploads = 0;
    Jobs jobs;
};

Engine &engine_of(void *user) { return *static_cast<Engine *>(user); }

farfield_status provide(void *user, const char *name, farfield_asset_desc *out) {
    static const char *const needs[] = {"palette"};
    std::string &bytes = engine_of(user).scratch;
    int hill;
    bool is_hill = std::sscanf(name, "hills/%d", &hill) == 1;
    bytes = is_hill ? std::string(SAMPLES, static_cast<char>(hill)) : "moss,rock,snow";
    out->kind = is_hill ? HEIGHTS : PALETTE;
    out->bytes = bytes.data();
    out->byte_count = bytes.size();
    out->dependencies = needs;
    out->dependency_count = is_hill;
    return FARFIELD_OK;
}

void build(Engine &engine) {
    auto sink = desc<farfield_sink_desc>();
    sink.user = &engine;
    sink.write = [](void *user, uint64_t offset, const void *bytes,
                    size_t count) -> farfield_status {
        CHECK(pwrite(engine_of(user).file, bytes, count, off_t(offset)) == ssize_t(count));
        return FARFIELD_OK;
    };
    sink.truncate = [](void *user, uint64_t count) -> farfield_status {
        CHECK(ftruncate(engine_of(user).file, off_t(count)) == 0);
        return FARFIELD_OK;
    };
    auto output = desc<farfield_writer_desc>();
    output.sink = &sink;
    output.codec = FARFIELD_CODEC_ZSTD;
    output.user = &engine;
    output.provide_asset = provide;
    output.run_tasks = [](void *user, farfield_task task, void *context, size_t count) {
        for (size_t i = 0; i < count; i++) engine_of(user).jobs.add([=] { OK(task(context, i)); });
        engine_of(user).jobs.wait();
    };
    auto writer = get<farfield::Writer>(farfield_writer_create, &output).value();

    auto settings = desc<farfield_settings_desc>();
    settings.default_range = RANGE;
    auto map = desc<farfield_draft_desc>();
    map.name = "ridge";
    map.cell_size = SPACING;
    map.settings = &settings;
    auto draft = get<farfield::Draft>(farfield_draft_create, &map).value();
    for (int hill = 0; hill < HILLS; hill++) {
        std::string name = "hills/" + std::to_string(hill);
        const char *asset = name.c_str();
        farfield_value number{};
        number.key = "number";
        number.kind = FARFIELD_VALUE_INTEGER;
        number.integer = hill;
        auto actor = desc<farfield_actor_desc>();
        actor.name = asset;
        actor.assets = &asset;
        actor.properties = &number;
        actor.asset_count = actor.property_count = 1;
        actor.transform.translation[0] = hill * SPACING;
        actor.bounds = {{hill * SPACING, 0, 0}, {hill * SPACING + 10, 10, 10}};
        check(farfield_draft_add_actors(draft, &actor, 1)).value();
    }
    CHECK(get(farfield_writer_add_map, writer, draft).value().levels == HILLS + 1);
    CHECK(get(farfield_writer_finish, writer).value().stored_bytes < HILLS * SAMPLES / 10);
}

farfield::Loader start_loader(Engine &engine, int workers) {
    auto heap = desc<farfield_allocator_desc>();
    heap.user = &engine;
    heap.allocate = [](void *user, size_t count, size_t alignment) {
        engine_of(user).allocations++;
        engine_of(user).heap_bytes += long(count);
        void *bytes;
        return posix_memalign(&bytes, alignment, count) == 0 ? bytes : nullptr;
    };
    heap.deallocate = [](void *user, void *bytes, size_t count) {
        engine_of(user).heap_bytes -= long(count);
        std::free(bytes);
    };
    auto decoder = desc<farfield_decoder_desc>();
    decoder.kind = PALETTE;
    decoder.user = &engine;
    decoder.decode = [](void *user, const farfield_package *package, void **out, uint64_t *) {
        return farfield::callback([&]() -> Result<> {
            engine_of(user).palettes++;
            *out = new std::string(static_cast<const char *>(package->bytes), package->byte_count);
            return {};
        });
    };
    decoder.discard = [](void *user, void *value) {
        engine_of(user).palettes--;
        delete static_cast<std::string *>(value);
    };
    auto settings = desc<farfield_loader_desc>();
    settings.workers = workers;
    settings.allocator = &heap;
    settings.decoders = &decoder;
    settings.decoder_count = 1;
    settings.user = &engine;
    settings.on_work = [](void *user) {
        engine_of(user).jobs.add([user] {
            // A job that comes after the loader has ended finds its handle stale.
            farfield_loader loader{engine_of(user).loader_id};
            for (bool ran = true; ran;) farfield_loader_run_job(loader, &ran);
        });
    };
    auto loader = farfield::Loader::create(settings).value();
    engine.loader_id = loader.handle().id;

    auto source = desc<farfield_source_desc>();
    source.name = "the engine's file";
    source.user = &engine;
    source.submit = [](void *user, const farfield_read *wanted) {
        engine_of(user).jobs.add([&engine = engine_of(user), read = *wanted] {
            engine.reads++;
            ssize_t count = pread(engine.file, read.buffer, read.byte_count, off_t(read.offset));
            OK(farfield_read_complete(read.handle, size_t(count)));
        });
    };
    loader.mount(source).value();
    return loader;
}

farfield::Runtime start_runtime(Engine &engine, const farfield::Loader &loader) {
    auto preparer = desc<farfield_preparer_desc>();
    preparer.kind = HEIGHTS;
    preparer.user = &engine;
    preparer.prepare = [](void *user, const farfield_package *package, void **out) {
        return farfield::callback([&]() -> Result<> {
            if (std::this_thread::get_id() != engine_of(user).main_thread)
                engine_of(user).in_jobs++;
            *out =
                new Hill({static_cast<const signed char *>(package->bytes), package->byte_count});
            return {};
        });
    };
    preparer.discard = [](void *, void *value) { delete static_cast<Hill *>(value); };
    auto settings = desc<farfield_runtime_desc>();
    settings.loader = loader;
    settings.preparers = &preparer;
    settings.preparer_count = 1;
    return farfield::Runtime::create(settings).value();
}

void apply(Engine &engine, const farfield_change &change) {
    if (change.kind == FARFIELD_CHANGE_UPLOAD || change.kind == FARFIELD_CHANGE_RELEASE)
        engine.uploads += change.kind == FARFIELD_CHANGE_UPLOAD ? 1 : -1;
    if (change.prepared) engine.hills[change.asset.id].reset(static_cast<Hill *>(change.prepared));
    if (change.kind == FARFIELD_CHANGE_RELEASE) engine.hills.erase(change.asset.id);
    for (const farfield_actor *actor : Span(change.actors, change.actor_count)) {
        auto *number = farfield_value_find(actor->properties, actor->property_count, "number");
        if (!number) continue;
        CHECK(engine.hills.at(actor->assets[0].id)->summit == number->integer * SAMPLES);
        if (change.kind == FARFIELD_CHANGE_DESPAWN) CHECK(engine.standing.erase(actor->handle.id));
        else CHECK(engine.standing.emplace(actor->handle.id, int(number->integer)).second);
    }
}

// Runs frames until the hills that stand are exactly those in range of `x`.
void settle(Engine &engine, farfield::Runtime &runtime, double x) {
    std::set<int> wanted, seen{-1};
    for (int hill = 0; hill < HILLS; hill++)
        if (hill * SPACING - RANGE <= x && x <= hill * SPACING + 10 + RANGE) wanted.insert(hill);
    for (int frames = 0; seen != wanted; frames++) {
        CHECK(frames < 100000);
        for (const farfield_change &change : runtime.frame(0.1, 0.002).value())
            apply(engine, change);
        seen.clear();
        for (auto [handle, hill] : engine.standing) seen.insert(hill);
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
}

void play(const std::string &path, Ban ban, int workers) {
    Engine engine(path);
    confine(ban);
    build(engine);
    {
        farfield::Loader loader = start_loader(engine, workers);
        farfield::Ticket ticket = loader.load("palette").value();
        CHECK(*static_cast<std::string *>(ticket.wait().value()->decoded) == "moss,rock,snow");

        farfield::Runtime runtime = start_runtime(engine, loader);
        farfield::World world = runtime.open_world().value();
        farfield::Viewer camera = world.add_viewer().value();
        for (double x : {5.0, 1005.0, 2005.0, 3905.0, 1005.0}) {
            camera.move(x, 0, 0).value();
            settle(engine, runtime, x);
            CHECK(engine.standing.size() >= 3 && engine.heap_bytes > 0);
        }
        farfield::Frame closing = runtime.close().value();
        for (const farfield_change &change : closing) apply(engine, change);
        closing.finish().value();
        CHECK(engine.standing.empty() && engine.hills.empty() && engine.uploads == 0);
    }
    engine.jobs.wait();
    CHECK(engine.reads > 5 && engine.allocations > 5 && engine.in_jobs >= 16);
    CHECK(engine.heap_bytes == 0 && engine.palettes == 0 && Hill::alive == 0);
}

void mount_by_path(const std::string &path, Ban ban) {
    confine(ban);
    auto settings = desc<farfield_loader_desc>();
    settings.workers = FARFIELD_NONE;
    farfield::Loader::create(settings).value().mount(path.c_str()).value();
}

} // namespace

int main(int argc, char **argv) {
    CHECK(argc == 2);
    std::string path = std::string(argv[1]) + "/ridge.pack";
    CHECK(signal_that_ends([&] { play(path, BAN_BOTH, FARFIELD_NONE); }) == 0);

    // Each ban kills the process for what it bans, and for nothing else.
    CHECK(signal_that_ends([&] { mount_by_path(path, BAN_FILES); }) == SIGSYS);
    CHECK(signal_that_ends([&] { mount_by_path(path, BAN_THREADS); }) == 0);
    CHECK(signal_that_ends([&] { play(path, BAN_THREADS, 1); }) == SIGSYS);

    // Again with no ban, so that the sanitizer can look for leaks.
    play(path, BAN_NOTHING, FARFIELD_NONE);
}
