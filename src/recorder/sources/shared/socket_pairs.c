#include "recorder/sources/shared/socket_pairs.h"

#include "base/units.h"
#include "recorder/sources/shared/sockets.h"
#include "wire/channels.h"

/* A connection has no other end until the server accepts it. */
static const int64_t ASK_AGAIN_NS = 100 * MILLISECOND;

enum { MAX_SOCKETS = 1 << 14 };

static uint32_t peer_of(struct socket_pairs *pairs, uint32_t inode, int64_t time_ns) {
    uint32_t peer = (uint32_t)map_get(&pairs->peers, inode);
    int64_t missed_ns = peer ? 0 : (int64_t)map_get(&pairs->missed_ns, inode);
    if (peer || (missed_ns && time_ns < missed_ns + ASK_AGAIN_NS))
        return peer;
    if (pairs->peers.count + pairs->missed_ns.count > MAX_SOCKETS)
        socket_pairs_free(pairs);
    peer = unix_peer_inode(inode);
    if (peer) {
        map_put(&pairs->peers, inode, peer);
        map_put(&pairs->peers, peer, inode);
    } else {
        map_put(&pairs->missed_ns, inode, (uint64_t)time_ns);
    }
    return peer;
}

uint64_t socket_pairs_resolve(struct socket_pairs *pairs, uint64_t object, int64_t time_ns) {
    if (!jd_object_is_unpaired(object))
        return object;
    uint32_t inode = (uint32_t)(object >> JD_UNPAIRED_INODE_SHIFT);
    uint32_t peer = peer_of(pairs, inode, time_ns);
    uint64_t room_bit = object & 1;
    return peer ? jd_channel_object(jd_channel_between(inode, peer), object & JD_UNPAIRED_OUTGOING) | room_bit : 0;
}

void socket_pairs_free(struct socket_pairs *pairs) {
    map_free(&pairs->peers);
    map_free(&pairs->missed_ns);
}
