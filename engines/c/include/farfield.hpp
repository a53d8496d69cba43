// C++17 over farfield.h: handles that free themselves, results, and range-for over changes.
//
// Nothing throws but `Result::value`, which with exceptions off prints the error and aborts. Every
// owner converts to its C handle, so `check` and `get` reach all functions that have no method.
#ifndef FARFIELD_HPP
#define FARFIELD_HPP

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <limits>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>

#include "farfield.h"

#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
#define FARFIELD_EXCEPTIONS 1
#else
#define FARFIELD_EXCEPTIONS 0
#endif

namespace farfield {

inline constexpr double forever = std::numeric_limits<double>::infinity();

// A status other than `FARFIELD_OK`, with its own copy of the message.
class Error : public std::exception {
public:
    Error(farfield_status status, std::string message)
        : status_(status), message_(std::move(message)) {}

    farfield_status status() const noexcept { return status_; }
    const char *what() const noexcept override { return message_.c_str(); }

private:
    farfield_status status_;
    std::string message_;
};

// A value or an error. `Result<>` has no value.
template <class T = void> class Result;

template <> class [[nodiscard]] Result<void> {
public:
    Result() = default;
    Result(Error error) : error_(std::move(error)) {}

    explicit operator bool() const noexcept { return !error_; }
    farfield_status status() const noexcept { return error_ ? error_->status() : FARFIELD_OK; }
    // Only for a failure.
    const Error &error() const { return error_.value(); }

    void value() const {
        if (!error_) return;
#if FARFIELD_EXCEPTIONS
        throw *error_;
#else
        std::fprintf(stderr, "farfield: %s\n", error_->what());
        std::abort();
#endif
    }

private:
    std::optional<Error> error_;
};

template <class T> class [[nodiscard]] Result : public Result<> {
public:
    Result(T value) : value_(std::move(value)) {}
    Result(Error error) : Result<>(std::move(error)) {}

    T &value() & { return Result<>::value(), *value_; }
    const T &value() const & { return Result<>::value(), *value_; }
    // By value, so that `for (auto &change : runtime.frame(...).value())` does not dangle.
    T value() && { return Result<>::value(), std::move(*value_); }

private:
    std::optional<T> value_;
};

// The outcome of the C call that has just returned `status`.
inline Result<> check(farfield_status status) {
    if (status == FARFIELD_OK) return {};
    return Error(status, farfield_error_message());
}

// A descriptor with its size set, and all else the default.
template <class Desc> constexpr Desc desc() {
    Desc it{};
    it.size = sizeof it;
    return it;
}

namespace detail {

template <class... Params>
using Output =
    std::remove_pointer_t<std::tuple_element_t<sizeof...(Params) - 1, std::tuple<Params...>>>;

template <class T> auto blank(int) -> decltype(void(T::size), T()) { return desc<T>(); }
template <class T> T blank(long) { return T(); }

} // namespace detail

// Calls a C function whose last parameter is its one output, and gives that as a `T`:
// `get(farfield_level_find, world, "cellar")`, or `get<Save>(farfield_save_take, world)`.
template <class T = void, class... Params, class... Args>
auto get(farfield_status (*function)(Params...), Args &&...args)
    -> Result<std::conditional_t<std::is_void_v<T>, detail::Output<Params...>, T>> {
    using Output = detail::Output<Params...>;
    Output output = detail::blank<Output>(0);
    if (Result<> result = check(function(std::forward<Args>(args)..., &output)); !result)
        return result.error();
    return std::conditional_t<std::is_void_v<T>, Output, T>(output);
}

// Runs the body of a callback, which returns a `Result<>`. No exception may pass into farfield, so
// this turns one into the status and the message.
template <class Body> farfield_status callback(Body &&body) noexcept {
#if FARFIELD_EXCEPTIONS
    try {
        Result<>(body()).value();
        return FARFIELD_OK;
    } catch (const Error &error) {
        return farfield_set_error(error.status(), error.what());
    } catch (const std::exception &error) {
        return farfield_set_error(FARFIELD_ERROR_OTHER, error.what());
    } catch (...) {
        return farfield_set_error(FARFIELD_ERROR_OTHER, "a callback threw");
    }
#else
    Result<> result = body();
    return result ? FARFIELD_OK : farfield_set_error(result.status(), result.error().what());
#endif
}

// An array that farfield lends: `for (auto *actor : Span(change.actors, change.actor_count))`.
template <class T> class Span {
public:
    Span(const T *items, size_t count) noexcept : items_(items), count_(count) {}

    const T *begin() const noexcept { return items_; }
    const T *end() const noexcept { return items_ + count_; }
    size_t size() const noexcept { return count_; }
    const T &operator[](size_t index) const noexcept { return items_[index]; }

private:
    const T *items_;
    size_t count_;
};

// Owns a handle, and ends it with `End`. One whose runtime or world has gone first ends harmlessly.
template <class Handle, auto End, class... Parent> class Owner {
public:
    Owner() = default;
    explicit Owner(Parent... parent, Handle handle) noexcept
        : parent_(parent...), handle_(handle) {}
    Owner(Owner &&other) noexcept : parent_(other.parent_), handle_(other.release()) {}
    Owner &operator=(Owner &&other) noexcept {
        Owner taken(std::move(other));
        std::swap(parent_, taken.parent_);
        std::swap(handle_, taken.handle_);
        return *this;
    }
    ~Owner() {
        if (handle_.id) std::apply([this](Parent... parent) { End(parent..., handle_); }, parent_);
    }

    operator Handle() const noexcept { return handle_; }
    const Handle &handle() const noexcept { return handle_; }
    // Leaves it to you to end.
    Handle release() noexcept { return std::exchange(handle_, Handle()); }

protected:
    std::tuple<Parent...> parent_{};
    Handle handle_{};
};

using Bytes = Owner<farfield_bytes, farfield_bytes_release>;
using Context = Owner<farfield_context, farfield_context_close>;
using Download = Owner<farfield_download, farfield_download_release>;
using Draft = Owner<farfield_draft, farfield_draft_destroy>;
using Hold = Owner<farfield_hold, farfield_hold_release, farfield_runtime>;
using Promise = Owner<farfield_promise, farfield_promise_release>;
using Save = Owner<farfield_save, farfield_save_destroy>;
using Tree = Owner<farfield_tree, farfield_tree_destroy>;
using Volume = Owner<farfield_volume, farfield_volume_remove, farfield_world>;
using Writer = Owner<farfield_writer, farfield_writer_destroy>;

namespace detail {

// Owns what a call has added to `parent`.
template <class T, class Parent, class Handle> Result<T> child(Parent parent, Result<Handle> made) {
    if (!made) return made.error();
    return T(parent, made.value());
}

} // namespace detail

// One load. Its package is valid for as long as it lives.
struct Ticket : Owner<farfield_ticket, farfield_ticket_release> {
    using Owner::Owner;

    // Its status is `FARFIELD_PENDING` until the load ends.
    Result<const farfield_package *> poll() const & { return get(farfield_ticket_poll, handle_); }
    Result<const farfield_package *> wait(double timeout_seconds = forever) const & {
        return get(farfield_ticket_wait, handle_, timeout_seconds);
    }
    // The package of a temporary would be gone before it could be read.
    void poll() const && = delete;
    void wait(double = forever) const && = delete;
};

struct Loader : Owner<farfield_loader, farfield_loader_destroy> {
    using Owner::Owner;

    static Result<Loader>
    create(const farfield_loader_desc &settings = desc<farfield_loader_desc>()) {
        return get<Loader>(farfield_loader_create, &settings);
    }
    Result<farfield_mount> mount(const char *path) {
        return get(farfield_loader_mount, handle_, path);
    }
    Result<farfield_mount> mount(const farfield_source_desc &source) {
        return get(farfield_loader_mount_source, handle_, &source);
    }
    Result<Ticket> load(const char *name) {
        auto request = desc<farfield_load_desc>();
        request.name = name;
        return get<Ticket>(farfield_loader_load, handle_, &request);
    }
};

// The changes of an open frame, to go through once. Each is valid until the next is taken.
class Frame {
public:
    struct End {};

    class Iterator {
    public:
        explicit Iterator(Frame &frame) : frame_(&frame), change_(frame.next()) {}

        const farfield_change &operator*() const noexcept { return *change_; }
        Iterator &operator++() { return change_ = frame_->next(), *this; }
        bool operator!=(End) const noexcept { return change_ != nullptr; }

    private:
        Frame *frame_;
        const farfield_change *change_;
    };

    // For the frame or the flush that the C call which returned `begun` has opened.
    static Result<Frame> open(farfield_status begun, farfield_runtime runtime, bool is_flush) {
        if (Result<> result = check(begun); !result) return result.error();
        return Frame(runtime, is_flush);
    }

    Iterator begin() { return Iterator(*this); }
    End end() const noexcept { return {}; }

    // After the loop: why it stopped early, or how a flush ended. A frame stops early only if its
    // runtime is gone or broken, which the next call would tell too.
    Result<> finish() const {
        return result_ && is_flush_ ? check(farfield_flush_result(runtime_)) : result_;
    }

private:
    Frame(farfield_runtime runtime, bool is_flush) : runtime_(runtime), is_flush_(is_flush) {}

    const farfield_change *next() {
        const farfield_change *change = nullptr;
        result_ = check(farfield_next_change(runtime_, &change));
        return change;
    }

    farfield_runtime runtime_;
    bool is_flush_;
    Result<> result_;
};

struct Viewer : Owner<farfield_viewer, farfield_viewer_remove, farfield_world> {
    using Owner::Owner;

    Result<> move(double x, double y, double z) {
        return check(farfield_viewer_move(std::get<0>(parent_), handle_, x, y, z));
    }
    Result<> set(const farfield_viewer_desc &settings) {
        return check(farfield_viewer_set(std::get<0>(parent_), handle_, &settings));
    }
};

// Destroying it closes the world, which the coming frames then despawn.
class World : public Owner<farfield_world, farfield_world_close> {
public:
    World() = default;
    World(farfield_runtime runtime, farfield_world world) : Owner(world), runtime_(runtime) {}

    Result<Viewer> add_viewer(const farfield_viewer_desc &settings = desc<farfield_viewer_desc>()) {
        return detail::child<Viewer>(handle_, get(farfield_viewer_add, handle_, &settings));
    }
    Result<Volume> add_volume(const farfield_volume_desc &settings) {
        return detail::child<Volume>(handle_, get(farfield_volume_add, handle_, &settings));
    }
    // From 0 to exactly 1.
    Result<float> readiness(const farfield_area_desc &area = desc<farfield_area_desc>()) const {
        return get(farfield_readiness, handle_, &area);
    }
    Result<Frame> flush(double timeout_seconds = forever,
                        const farfield_area_desc &area = desc<farfield_area_desc>()) {
        return Frame::open(farfield_begin_flush(handle_, &area, timeout_seconds), runtime_, true);
    }

private:
    farfield_runtime runtime_{};
};

// Destroying it sends no changes: go through `close()` first, to despawn and release everything.
struct Runtime : Owner<farfield_runtime, farfield_runtime_destroy> {
    using Owner::Owner;

    static Result<Runtime> create(const farfield_runtime_desc &settings) {
        return get<Runtime>(farfield_runtime_create, &settings);
    }
    static Result<Runtime> create(const char *path) {
        auto settings = desc<farfield_runtime_desc>();
        settings.path = path;
        return create(settings);
    }
    Result<World> open_world(const farfield_world_desc &settings = desc<farfield_world_desc>()) {
        return detail::child<World>(handle_, get(farfield_world_open, handle_, &settings));
    }
    Result<Hold> hold(const char *asset) {
        return detail::child<Hold>(handle_, get(farfield_hold_add, handle_, asset));
    }
    Result<Frame> frame(double dt_seconds, double budget_seconds) {
        return Frame::open(farfield_begin_frame(handle_, dt_seconds, budget_seconds), handle_,
                           false);
    }
    Result<Frame> close() { return Frame::open(farfield_begin_close(handle_), handle_, true); }
};

} // namespace farfield

#endif
