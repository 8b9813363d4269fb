// An echo server and a player in one program, on loopback. The server's context has a thread of
// its own, and the player's is driven from a frame loop. docs/c-api.md says how to build it.

#define _POSIX_C_SOURCE 200809L

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "thintcp.h"

enum { GAME_PORT = 7000, MESSAGES = 20, MESSAGE_SIZE = 100, MOST_FRAMES = 6000 };

// Whether the call was done. Exits if it failed.
static bool done(thintcp_result result) {
    if (result != THINTCP_RESULT_OK && result != THINTCP_RESULT_WOULD_BLOCK) {
        fprintf(stderr, "error: %s\n", thintcp_result_text(result));
        exit(EXIT_FAILURE);
    }
    return result == THINTCP_RESULT_OK;
}

typedef struct {
    thintcp_context *context;
    thintcp_socket listener, player;
    // Received, and not yet sent back.
    char held[1024];
    size_t held_size;
} server;

static void serve(server *s) {
    if (s->listener && done(thintcp_accept(s->context, s->listener, &s->player))) {
        done(thintcp_close(s->context, s->listener));
        s->listener = 0;
    }
    if (!s->player) return;

    if (s->held_size == 0) {
        thintcp_result result =
            thintcp_receive(s->context, s->player, s->held, sizeof s->held, &s->held_size);
        if (result == THINTCP_RESULT_END_OF_STREAM) {
            done(thintcp_close(s->context, s->player));
            s->player = 0;
            return;
        }
        done(result);
    }
    size_t sent;
    done(thintcp_send(s->context, s->player, s->held, s->held_size, &sent));
    s->held_size -= sent;
    memmove(s->held, s->held + sent, s->held_size);
}

typedef struct {
    thintcp_context *context;
    thintcp_socket connection;
    char moves[MESSAGES * MESSAGE_SIZE], echo[MESSAGES * MESSAGE_SIZE];
    size_t sent, received;
} player;

static void play(player *p) {
    done(thintcp_poll(p->context));
    if (!p->connection || !done(thintcp_status(p->context, p->connection))) return;

    size_t count, left = sizeof p->moves - p->sent;
    size_t size = left < MESSAGE_SIZE ? left : MESSAGE_SIZE;
    done(thintcp_send(p->context, p->connection, p->moves + p->sent, size, &count));
    p->sent += count;

    left = sizeof p->echo - p->received;
    done(thintcp_receive(p->context, p->connection, p->echo + p->received, left, &count));
    p->received += count;
    if (p->received < sizeof p->echo) return;

    thintcp_statistics statistics;
    done(thintcp_get_statistics(p->context, p->connection, &statistics));
    printf("%" PRIu64 " bytes came back from %s; RTT %" PRIu64 " us, %" PRIu64 " losses repaired\n",
           statistics.bytes_received, statistics.peer, statistics.rtt_us,
           statistics.losses_repaired);
    done(thintcp_close(p->context, p->connection));
    p->connection = 0;
}

int main(void) {
    server s = {0};
    uint16_t carrier_port;
    done(thintcp_new(true, &s.context));
    done(thintcp_listen(s.context, "127.0.0.1", GAME_PORT, 0, &s.listener));
    done(thintcp_carrier_port(s.context, s.listener, &carrier_port));

    player p = {0};
    for (size_t i = 0; i < sizeof p.moves; i++) p.moves[i] = (char)(i % 101);
    done(thintcp_new(false, &p.context));
    done(thintcp_connect(p.context, "127.0.0.1", GAME_PORT, carrier_port, 0, &p.connection));

    bool finished = false;
    for (int frame = 0; frame < MOST_FRAMES && !finished; frame++) {
        play(&p);
        serve(&s);
        finished = done(thintcp_finished(p.context)) && done(thintcp_finished(s.context));
        nanosleep(&(struct timespec){.tv_nsec = 5 * 1000 * 1000}, NULL);
    }
    thintcp_free(p.context);
    thintcp_free(s.context);

    if (!finished || memcmp(p.moves, p.echo, sizeof p.moves) != 0) {
        fprintf(stderr, "error: the echo is incomplete or wrong\n");
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
