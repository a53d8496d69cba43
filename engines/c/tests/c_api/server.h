// A static host on loopback, which serves ranges of one file to requests that have the password.

#include <arpa/inet.h>
#include <pthread.h>
#include <sys/socket.h>

#define PASSWORD "Bearer sesame"

static struct {
    file served;
    int listener;
    pthread_t thread;
    char address[96];
    // While it is set, every connection is closed unanswered.
    int is_down;
} server;

static inline void answer(int connection) {
    char request[4096] = "", head[256];
    for (size_t have = 0; !strstr(request, "\r\n\r\n");) {
        const ssize_t got = recv(connection, request + have, sizeof request - 1 - have, 0);
        if (got <= 0) return;
        have += (size_t)got;
    }
    size_t first = 0, last = 0, count = 0;
    if (__atomic_load_n(&server.is_down, __ATOMIC_SEQ_CST)) return;
    if (strstr(request, PASSWORD)) {
        const char *range = strstr(request, "bytes=");
        CHECK(range && sscanf(range, "bytes=%zu-%zu", &first, &last) == 2);
        if (last >= server.served.count) last = server.served.count - 1;
        count = last + 1 - first;
    }
    snprintf(head, sizeof head,
             "HTTP/1.1 %s\r\nConnection: close\r\nContent-Length: %zu\r\n"
             "Content-Range: bytes %zu-%zu/%zu\r\n\r\n",
             count ? "206 Partial Content" : "403 Forbidden", count, first, last, server.served.count);
    send(connection, head, strlen(head), MSG_NOSIGNAL);
    send(connection, server.served.bytes + first, count, MSG_NOSIGNAL);
}

static inline void *converse(void *connection) {
    answer((int)(intptr_t)connection);
    close((int)(intptr_t)connection);
    return NULL;
}

// A client may connect long before it asks, so each connection has a thread.
static inline void *serve(void *unused) {
    for (int connection; (connection = accept(server.listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        CHECK(pthread_create(&thread, NULL, converse, (void *)(intptr_t)connection) == 0);
        pthread_detach(thread);
    }
    return unused;
}

static inline void set_server_down(int is_down) {
    __atomic_store_n(&server.is_down, is_down, __ATOMIC_SEQ_CST);
}

// It lasts as long as the program.
static inline void start_server(const char *path) {
    struct sockaddr_in at = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    socklen_t length = sizeof at;
    server.served = read_file(path);
    server.listener = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(bind(server.listener, (struct sockaddr *)&at, length) == 0 && listen(server.listener, 64) == 0);
    CHECK(getsockname(server.listener, (struct sockaddr *)&at, &length) == 0);
    snprintf(server.address, sizeof server.address, "http://127.0.0.1:%d/town.pack?signature=hidden",
             ntohs(at.sin_port));
    CHECK(pthread_create(&server.thread, NULL, serve, NULL) == 0 && pthread_detach(server.thread) == 0);
}
