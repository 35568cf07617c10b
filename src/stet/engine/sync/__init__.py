"""Keeping several stores alike through a folder that something else carries.

A record's content never changes, so stores only have to agree on which records exist, on their state and on their
links. A file holds whole records with timestamped state (`entries`), and merging one in (`receiving`) is commutative
and idempotent. Files may therefore arrive late, twice and in any order. What no machine could decide alone, such as two
values for one key, is decided after the merge (`reconciling`) and sent on as ordinary changes. `running` has the order
of the steps.

The folder's format, version 1
------------------------------

Each file is called `<32 random hex digits>.stet`, is written by one machine, and never changes. Other files in the
folder are left alone. A file of a later version is reported and not read. Its bytes are:

    8 + 1     `STETSYNC`, and the version.
    16        The salt. scrypt (N = 2**17, r = 8, p = 1) of the passphrase in NFC gives 64 bytes, of which the first 32
              are the key.
    16        The start of the SHA-256 of the other 32, which tells another passphrase from damage.
    12        A random nonce.
    the rest  AES-256-GCM of a JSON header, a newline, and a zlib-compressed JSON body. The first 41 bytes and the 32
              digits of the name are authenticated with it.

Times are microseconds since 1970. The header's `kind` is `card` or `records`.

Each machine keeps one `card`, and deletes it when it has written the next. It has the `machine`'s random id, its host
`name`, a `serial`, the time `at`, and the machine's own `files`. `through` is the last entry of its chain that those
cover, `has_read` the same number for each other machine whose files it has all merged, and `retired` the last serial of
each retired machine. The body is empty.

The header of `records` has the `machine`, the time `at`, the `count` of records, the files that this one `replaces`,
which anyone deletes, and the `root`: the name of the file that it is a scrubbed copy of, or its own. The body has the
embedder's `fingerprint`, the `projects` (each with `ids`, `name`, `first` commit and `remote`) and about 2,000
`records` at most. A record has the fields of a memory that never change, and:

    state    A register for each of `status` (with its end), `pinned`, `closed` and `lines` that is not as in a new
             memory.
    links    A register for each link that leads to it, under "SOURCE_ID relation": the reason, or null once it is
             removed. The source is in the same file, so no file needs another.
    project  A key of `projects`.
    origin   For a statement, the machine that stored it first.
    rank     That it has a place in its source, and which among the turns of one time and role.
    vectors  `spans` of the text, and their int8 `codes` in base64.
    erased   In place of all content and state: the linked records that the erasure `spared`, whether an import was
             `undone`, and whether it went `with_project`.

A register is `[timestamp, value]`. A change takes its time, or one more than the timestamp that it replaces if that is
greater. The greater timestamp wins, and between equals the greater JSON. An erasure beats any. What a machine decides
between changes made apart takes one more than the timestamp that it replaces, so it loses to anything that somebody
did.
"""
