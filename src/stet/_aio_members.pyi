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
    verify = threaded(Audit.verify)
    head = threaded(Audit.head)
    entries = threaded(Audit.entries)

class _Erasure:
    plan = threaded(Erasure.plan)
    apply = threaded(Erasure.apply)
    finish = threaded(Erasure.finish)
    receipts = threaded(Erasure.receipts)

class _Guard:
    check = threaded(Guard.check)
    screen = threaded(Guard.screen)
    approve = threaded(Guard.approve)
    forbid = threaded(Guard.forbid)
    revoke = threaded(Guard.revoke)
    rules = threaded(Guard.rules)
    environment = threaded(Guard.environment)
    applicability = threaded(Guard.applicability)

class _Machines:
    sync = threaded(Machines.sync)
    status = threaded(Machines.status)
    list = threaded(Machines.list)
    retire = threaded(Machines.retire)
    leave_out = threaded(Machines.leave_out)
    include = threaded(Machines.include)
    stop = threaded(Machines.stop)

class _Projects:
    list = threaded(Projects.list)
    rename = threaded(Projects.rename)
    merge = threaded(Projects.merge)
    switch = threaded(Projects.switch)

class _Review:
    read = threaded(Review.read)
    conversations = threaded(Review.conversations)
    browse_conversations = threaded(Review.browse_conversations)
    transcript = threaded(Review.transcript)
    state = threaded(Review.state)
    changes = threaded(Review.changes)
    brief = threaded(Review.brief)
    conflicts = threaded(Review.conflicts)
    resolve = threaded(Review.resolve)
    undo = threaded(Review.undo)
    timelines = threaded(Review.timelines)
    unlink = threaded(Review.unlink)
    commitments = threaded(Review.commitments)
    close = threaded(Review.close)
    pin = threaded(Review.pin)
    browse = threaded(Review.browse)
    summary = threaded(Review.summary)
    replacements = threaded(Review.replacements)
    correct = threaded(Review.correct)
    notice = threaded(Review.notice)
    unreviewed = threaded(Review.unreviewed)
    queue = threaded(Review.queue)
    keep = threaded(Review.keep)
    drop = threaded(Review.drop)
    move = threaded(Review.move)
    share = threaded(Review.share)
    unshare = threaded(Review.unshare)
    quote = threaded(Review.quote)
    orient = threaded(Review.orient)
    injections = threaded(Review.injections)
    log_injection = threaded(Review.log_injection)

class _Shelf:
    put = threaded(Shelf.put)
    get = threaded(Shelf.get)
    list = threaded(Shelf.list)
    search = threaded(Shelf.search)
    erase = threaded(Shelf.erase)

class _Sources:
    sync = threaded(Sources.sync)
    watch = threaded(Sources.watch)
    last_scan = threaded(Sources.last_scan)
    load = threaded(Sources.load)
    batches = threaded(Sources.batches)
    undo = threaded(Sources.undo)
    check = threaded(Sources.check)
    present_text = threaded(Sources.present_text)
    reread = threaded(Sources.reread)

class _Upkeep:
    status = threaded(Upkeep.status)
    warm = threaded(Upkeep.warm)
    reindex = threaded(Upkeep.reindex)
    policy = threaded(Upkeep.policy)
    prune = threaded(Upkeep.prune)
    backup = threaded(Upkeep.backup)
    restore = threaded(Upkeep.restore)
    export = threaded(Upkeep.export)

class Members:
    remember = threaded(Memory.remember)
    capture = threaded(Memory.capture)
    add = threaded(Memory.add)
    recall = threaded(Memory.recall)
    context = threaded(Memory.context)
    history = threaded(Memory.history)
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
