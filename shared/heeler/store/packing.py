"""Compresses an item's data for the table. DynamoDB charges by the KB, and most records then fit one."""

import zlib

PACKED_FROM = 256
"""Shorter data stays text, since it would gain little."""

_DAMAGED = "damaged:"

# Text that the most frequent records share, which zlib then need not store with each.
# Stored data depends on every byte of it, so it must never change. zlib's header names the dictionary
# by its checksum, so a later version can add a second one.
_DICTIONARY = (
    b'{"repo":"","number":1,"runs":1,"title":"","url":"https://github.com//pull/","agent":"codex","tasks":['
    b'{"number":1,"key":"","text":"","section":"tasks","pinned":true,"source":"body","listed":true,'
    b'"ticked":false,"ever_ticked":false,"reported_in":null,"ticked_in":null}],"numbered":1,"ticks":0,'
    b'"left_for_people":[],"dropped_from_plan":[],"asked_rounds":null,"asked_failures":null,"attempts":['
    b'{"round":1,"attempt":1,"trace":"","head":"","ticks":0,"agent":"claude","reason":"next-tasks",'
    b'"comment_id":null,"comment_url":"#issuecomment-","posted_at":"","dispatch":"none","numbered":true,'
    b'"answered":true,"commit":"","reported":[],"outcome":"progress","ended_at":null,"reviews":[],'
    b'"threads":[],"for_bots":false,"diff_before":{"findings":[],"code":"","prose":"","restores":false},'
    b'"reserved_at":"","last_event":0,"status_id":null,"moved":true,"said":null,"said_at":null,'
    b'"claims_work":false,"link":""}],"taken_up":null,"forgiven":0,"granted_after":0,"events_seen":0,'
    b'"head":"","head_seen_at":"","head_pushed_at":"","expected":[{"name":"test","workflow":"",'
    b'"run_name":"","passed":true,"heads":1,"is_whole_run":false}],"active_at":"","finished_through":null,'
    b'"started":null,"summoned_at":null,"refusal":null,"causes":{},"queued":null,"reruns":[],"sync":null,'
    b'"tick_tried":"","findings":[],"checked":[],"accepted":[],"standing":{"reason":"agent-working",'
    b'"message":"Round 1 is with the agent.","advice":"","since":""},"escalation":null,"problem":null,'
    b'"at_rest":null,"pinned_every_box":false,"history":[{"at":"","reason":"'
    b"<!-- keepalive-round: 1 -->\\n<!-- keepalive-attempt: 1 -->\\n<!-- codex-keepalive-marker -->\\n"
    b"<!-- keepalive-trace:  -->\\n\\n### Tasks\\n\\n- [x] 1. \\n- [ ] 2. \\n\\n### Do this first\\n\\n"
    b"### How to report\\n\\nCommit your work and push it to this pull request's branch, . Work that is not "
    b"pushed does not count.\\n\\nFor each item that you finish, check off its box in the description, or "
    b"put a line like this in your reply:\\n\\n```\\n Completed: <its number>\\n```\\n\\nLeave the list as "
    b"it is otherwise. If something blocks you, say what.\\n\\n<!-- heeler-memory:v1 <!-- heeler-baseline: "
    b"<!-- keepalive-loop-summary -->\\n### Keepalive: waiting (`agent-working`)\\n\\n| Rounds | Tasks done "
    b"| Without progress |\\n|---|---|---|\\n| \\n\\n<sub>Posted by Heeler, which keeps this comment up to "
    b'date.</sub>","comment":null'
    b'{"place":"github:","id":"","kind":"keepalive.status","args":{"repo":"","number":1,"body":""},'
    b'"card":{"title":": Update the status comment","fields":[],"body":"","subject":"","trace":"",'
    b'"risk":"low"},"proposer":"tree","proposed_by":"run:","proposed_at":0,"decide_by":0,"waiter":{"run":'
    b'{"id":"","place":"github:"},"request":""},"callback":null,"quorum":1,"owners_only":false,"votes":[],'
    b'"listed":0,"state":"executed","approval":{"args_hash":"","expires_at":0,"grant":"watch@github:"},'
    b'"lease_ends":null,"blind_since":null,"result":null,"error":null,"entries":4,"last_entry":""}'
    b'{"place":"","entries":[{"action":"","number":1,"at":0,"event":"proposed","actor":"conveyor",'
    b'"event":"approved","actor":"operator","detail":"By the standing approval watch@github:",'
    b'"event":"executing","kind":"keepalive.instruct","place":"github:","subject":"","trace":"",'
    b'"args_hash":"","previous":""}],"manifest":[["","key":"","signature":""}'
    b'{"id":"","etag":"W/\\"","stamp":null,"only_for":null,"packed":"eJ'
    b'{"run":"","number":1,"at":0,"definition":"","state":{"nodes":{"repeater/sequence/selector/sequence/'
    b'selector/sequence/for_each/write":0,"repeater/sequence/selector/sequence/selector/sequence/rest":'
    b'"repeater/sequence/selector/sequence":1,"repeater/sequence/selector":0,"repeater/sequence":0,'
    b'"repeater":[0,true]},"requests":{"repeater/sequence/selector/sequence/look":["effect"]},'
    b'"activations":1},"slots":{"pull":{"value":{"repo":"","number":1},"blob":null,"is_list":false,'
    b'"added":null},"plan":{"value":{"decision":"wait","over":false,"reason":"","retry":30.0,"wait":null,'
    b'"writes":[]},"write":{"value":{"args":{"body":"error":{"value":null,"blob":null,"is_list":false,'
    b'"added":null}},"added":{},"events":[{"type":"tree.tick.start"},{"type":"tree.node.completed",'
    b'"node":"repeater/sequence/goes on","status":"success"},{"type":"tree.node.started","node":"'
    b'{"type":"blackboard.key.changed","key":"plan","scope":"tree"},{"type":"tree.tick.complete",'
    b'"status":"running"}],"steps":0,"woke_at":null,"interrupted":null}'
)

_SMALL = 4096
_FOR_SMALL = zlib.compressobj(wbits=13, memLevel=5, zdict=_DICTIONARY)
"""Only its copies are used. It has read the dictionary already, and takes a quarter of the usual memory."""


def pack(data: str) -> str | bytes:
    """Returns the text itself unless packing makes it smaller."""
    if len(data) < PACKED_FROM:
        return data
    plain = data.encode()
    packer = _FOR_SMALL.copy() if len(plain) <= _SMALL else zlib.compressobj(zdict=_DICTIONARY)
    packed = packer.compress(plain) + packer.flush()
    return packed if len(packed) < len(plain) else data


def unpack(stored: str | bytes) -> str:
    """Damaged bytes come back as text that no record parses, so that only their own record is unreadable."""
    if isinstance(stored, str):
        return stored
    unpacker = zlib.decompressobj(zdict=_DICTIONARY)
    try:
        text = unpacker.decompress(stored).decode()
    except (zlib.error, UnicodeDecodeError):
        text = ""
    return text if text and unpacker.eof else _DAMAGED + stored.hex()
