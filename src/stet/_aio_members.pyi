# Made by `python -m tests.surface`. Do not edit.

from stet.aio import threaded
from stet.facades.governance import Audit, Erasure, Guard
from stet.facades.machines import Machines
from stet.facades.review import Review
from stet.facades.shelf import Shelf
from stet.facades.sources import Sources
from stet.facades.upkeep import Projects, Upkeep
from stet.memory import Memory

class _Audit:
    entries = threaded(Audit.entries)
    head = threaded(Audit.head)
    verify = threaded(Audit.verify)

class _Erasure:
    apply = threaded(Erasure.apply)
    finish = threaded(Erasure.finish)
    plan = threaded(Erasure.plan)
    receipts = threaded(Erasure.receipts)

class _Guard:
    applicability = threaded(Guard.applicability)
    approve = threaded(Guard.approve)
    check = threaded(Guard.check)
    environment = threaded(Guard.environment)
    forbid = threaded(Guard.forbid)
    revoke = threaded(Guard.revoke)
    rules = threaded(Guard.rules)
    screen = threaded(Guard.screen)

class _Machines:
    include = threaded(Machines.include)
    leave_out = threaded(Machines.leave_out)
    list = threaded(Machines.list)
    retire = threaded(Machines.retire)
    status = threaded(Machines.status)
    stop = threaded(Machines.stop)
    sync = threaded(Machines.sync)

class _Projects:
    list = threaded(Projects.list)
    merge = threaded(Projects.merge)
    rename = threaded(Projects.rename)
    switch = threaded(Projects.switch)

class _Review:
    brief = threaded(Review.brief)
    browse = threaded(Review.browse)
    browse_conversations = threaded(Review.browse_conversations)
    changes = threaded(Review.changes)
    close = threaded(Review.close)
    commitments = threaded(Review.commitments)
    conflicts = threaded(Review.conflicts)
    conversations = threaded(Review.conversations)
    correct = threaded(Review.correct)
    drop = threaded(Review.drop)
    injections = threaded(Review.injections)
    keep = threaded(Review.keep)
    log_injection = threaded(Review.log_injection)
    move = threaded(Review.move)
    notice = threaded(Review.notice)
    orient = threaded(Review.orient)
    pin = threaded(Review.pin)
    queue = threaded(Review.queue)
    quote = threaded(Review.quote)
    read = threaded(Review.read)
    replacements = threaded(Review.replacements)
    resolve = threaded(Review.resolve)
    share = threaded(Review.share)
    state = threaded(Review.state)
    summary = threaded(Review.summary)
    timelines = threaded(Review.timelines)
    transcript = threaded(Review.transcript)
    undo = threaded(Review.undo)
    unlink = threaded(Review.unlink)
    unreviewed = threaded(Review.unreviewed)
    unshare = threaded(Review.unshare)

class _Shelf:
    erase = threaded(Shelf.erase)
    get = threaded(Shelf.get)
    list = threaded(Shelf.list)
    put = threaded(Shelf.put)
    search = threaded(Shelf.search)

class _Sources:
    batches = threaded(Sources.batches)
    check = threaded(Sources.check)
    last_scan = threaded(Sources.last_scan)
    load = threaded(Sources.load)
    present_text = threaded(Sources.present_text)
    reread = threaded(Sources.reread)
    sync = threaded(Sources.sync)
    undo = threaded(Sources.undo)
    watch = threaded(Sources.watch)

class _Upkeep:
    backup = threaded(Upkeep.backup)
    export = threaded(Upkeep.export)
    policy = threaded(Upkeep.policy)
    prune = threaded(Upkeep.prune)
    reindex = threaded(Upkeep.reindex)
    restore = threaded(Upkeep.restore)
    status = threaded(Upkeep.status)
    warm = threaded(Upkeep.warm)

class Members:
    add = threaded(Memory.add)
    capture = threaded(Memory.capture)
    context = threaded(Memory.context)
    history = threaded(Memory.history)
    recall = threaded(Memory.recall)
    remember = threaded(Memory.remember)
    revert = threaded(Memory.revert)
    close = threaded(Memory.close)
    audit: _Audit
    erasure: _Erasure
    guard: _Guard
    machines: _Machines
    projects: _Projects
    review: _Review
    shelf: _Shelf
    sources: _Sources
    upkeep: _Upkeep
