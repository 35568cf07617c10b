// Generated from the server's OpenAPI document by `.ci/typescript generate`. Do not edit.

import type { CallOptions, Route, Schemas } from "../types.js";

export interface Operations {
  /**
   * Store a statement, which may correct others.
   *
   * Args:
   *     text: One self-contained statement.
   *     key: A name for the fact. The next value under it replaces this one.
   *     replaces: The ids or keys of memories that this one ends, whatever their words.
   *     derived_from: The ids of what it rests on.
   *     reaffirm: Go back to a value that was corrected.
   *     keep_secrets: Leave credentials in it unmasked.
   *
   * Returns:
   *     What became of it, and why.
   *
   * Raises:
   *     NotFoundError: A memory in `replaces` or `derived_from` is not here.
   *     InvalidInputError: A memory in `replaces` has been replaced already, or is outside this project.
   *
   * Needs the role agent.
   */
  remember(args: Schemas["remember.arguments"], options?: CallOptions): Promise<Schemas["remember.result"]>;
  /**
   * Like `remember`, but filler and repeats are skipped, with the reason.
   *
   * Needs the role agent.
   */
  capture(args: Schemas["capture.arguments"], options?: CallOptions): Promise<Schemas["capture.result"]>;
  /**
   * Store raw turns in order. Each has a `text`, and may have a `role`, a `speaker` and details of its own.
   *
   * Needs the role agent.
   */
  add(args: Schemas["add.arguments"], options?: CallOptions): Promise<Schemas["add.result"]>;
  /**
   * The stored texts that best answer a query, each correction above what it corrects.
   *
   * Needs the role reader.
   */
  recall(args: Schemas["recall.arguments"], options?: CallOptions): Promise<Schemas["recall.result"]>;
  /**
   * The answer as text for a prompt: dated, cited, without repeats, and within so many tokens.
   *
   * Needs the role reader.
   */
  context(args: Schemas["context.arguments"], options?: CallOptions): Promise<Schemas["context.result"]>;
  /**
   * Every version, oldest first.
   *
   * Needs the role reader.
   */
  history(args: Schemas["history.arguments"], options?: CallOptions): Promise<Schemas["history.result"]>;
  /**
   * Undo the last correction, or go back to a version. Asked again, it changes nothing.
   *
   * Args:
   *     key_or_id: Any version of the memory.
   *     to: The id of the version that is to hold.
   *     keep_both: Let the version that holds now stay too.
   *     shown: The ids of the versions that the caller saw as current. No other is retired.
   *
   * Returns:
   *     The outcome, with the id of what holds now.
   *
   * Raises:
   *     InvalidInputError: There is nothing to go back to, or another version holds than was shown.
   *     NotPermittedError: The caller is an agent.
   *
   * Needs the role owner.
   */
  revert(args: Schemas["revert.arguments"], options?: CallOptions): Promise<Schemas["revert.result"]>;
  /**
   * What this token allows.
   */
  whoami(options?: CallOptions): Promise<Schemas["whoami.result"]>;
  /**
   * Whether the server can reach its store.
   */
  health(options?: CallOptions): Promise<Schemas["health.result"]>;
  readonly review: {
    /**
     * Return one memory with its history, its links and its neighbours, or a whole conversation by its id.
     *
     * Needs the role reader.
     */
    read(args: Schemas["review_read.arguments"], options?: CallOptions): Promise<Schemas["review_read.result"]>;
    /**
     * Return the conversations, the latest first. `read` takes the id of one.
     *
     * Args:
     *     since: Only those with a turn from then on.
     *     until: Only those with a turn before then.
     *     limit: At most so many.
     *
     * Raises:
     *     InvalidInputError: A time is no `datetime`, or the limit is out of range.
     *
     * Needs the role reader.
     */
    conversations(args?: Schemas["review_conversations.arguments"], options?: CallOptions): Promise<Schemas["review_conversations.result"]>;
    /**
     * Return one page of the conversations, the latest first, or of those that ended on an agent or a branch.
     *
     * Needs the role reader.
     */
    browseConversations(args?: Schemas["review_browse_conversations.arguments"], options?: CallOptions): Promise<Schemas["review_browse_conversations.result"]>;
    /**
     * Return one page of a conversation's exchanges, with what was noticed and injected in each.
     *
     * Args:
     *     id: The conversation, or any of its turns.
     *     offset: The exchanges to skip. Left out, the page is the one that has that turn.
     *     limit: The most exchanges.
     *
     * Raises:
     *     NotFoundError: No conversation or turn has that id here.
     *
     * Needs the role reader.
     */
    transcript(args: Schemas["review_transcript.arguments"], options?: CallOptions): Promise<Schemas["review_transcript.result"]>;
    /**
     * The statements that hold, up to `limit` of each kind: pinned ones first, then the newest.
     *
     * Needs the role reader.
     */
    state(args?: Schemas["review_state.arguments"], options?: CallOptions): Promise<Schemas["review_state.result"]>;
    /**
     * What was stated, replaced or closed since then, newest first.
     *
     * Needs the role reader.
     */
    changes(args: Schemas["review_changes.arguments"], options?: CallOptions): Promise<Schemas["review_changes.result"]>;
    /**
     * Return what someone who resumes the work must know: rules first, and how the last conversation ended.
     *
     * Args:
     *     budget: The most tokens that the text may take.
     *
     * Needs the role reader.
     */
    brief(args?: Schemas["review_brief.arguments"], options?: CallOptions): Promise<Schemas["review_brief.result"]>;
    /**
     * The memories that disagree, and wait for a person.
     *
     * Needs the role reader.
     */
    conflicts(args?: Schemas["review_conflicts.arguments"], options?: CallOptions): Promise<Schemas["review_conflicts.result"]>;
    /**
     * Let this memory stand, and retire those that it conflicts with.
     *
     * Args:
     *     id: The memory that is right.
     *     keep_both: The others are right too, and stay.
     *     other: Settle only the conflict with this memory.
     *
     * Raises:
     *     InvalidInputError: There is no such conflict, or it has been settled.
     *
     * Needs the role owner.
     */
    resolve(args: Schemas["review_resolve.arguments"], options?: CallOptions): Promise<Schemas["review_resolve.result"]>;
    /**
     * Remove the links between two memories, whatever made them.
     *
     * Args:
     *     id: The id or key of one memory.
     *     other: The id or key of the other. The order does not matter.
     *
     * Returns:
     *     The outcome. A statement that the link had retired holds again, under the id given here.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    unlink(args: Schemas["review_unlink.arguments"], options?: CallOptions): Promise<Schemas["review_unlink.result"]>;
    /**
     * Undo changes exactly: what they retired holds again, with its links, and what they stored is retired.
     *
     * Args:
     *     changes: For each, the number of any of its entries in the audit chain.
     *
     * Returns:
     *     The outcome. `related` has the ids of the memories concerned.
     *
     * Raises:
     *     InvalidInputError: One of those has changed again since, or the change erased or imported memories.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    undo(args: Schemas["review_undo.arguments"], options?: CallOptions): Promise<Schemas["review_undo.result"]>;
    /**
     * Return beliefs, each as its versions, oldest first.
     *
     * Args:
     *     key_or_id: A key gives one for each project that uses it. Left out, they are those last corrected.
     *     limit: At most so many.
     *
     * Needs the role reader.
     */
    timelines(args?: Schemas["review_timelines.arguments"], options?: CallOptions): Promise<Schemas["review_timelines.result"]>;
    /**
     * Those that are open.
     *
     * Needs the role reader.
     */
    commitments(args?: Schemas["review_commitments.arguments"], options?: CallOptions): Promise<Schemas["review_commitments.result"]>;
    /**
     * Mark a commitment as met.
     *
     * Needs the role agent.
     */
    close(args: Schemas["review_close.arguments"], options?: CallOptions): Promise<Schemas["review_close.result"]>;
    /**
     * A pinned memory ranks higher, is never evicted, and cannot be replaced by an agent.
     *
     * Needs the role owner.
     */
    pin(args: Schemas["review_pin.arguments"], options?: CallOptions): Promise<Schemas["review_pin.result"]>;
    /**
     * One page of the memories, or of the 100 that best match a query which may still be being typed.
     *
     * Needs the role reader.
     */
    browse(args?: Schemas["review_browse.arguments"], options?: CallOptions): Promise<Schemas["review_browse.result"]>;
    /**
     * Counts, 30 days of activity in the time zone of `now`, and the split by kind, source, project and age.
     *
     * Needs the role reader.
     */
    summary(args?: Schemas["review_summary.arguments"], options?: CallOptions): Promise<Schemas["review_summary.result"]>;
    /**
     * What the rules replaced, with their reasons, newest first. `revert` undoes one.
     *
     * Needs the role reader.
     */
    replacements(args?: Schemas["review_replacements.arguments"], options?: CallOptions): Promise<Schemas["review_replacements.result"]>;
    /**
     * Replace that very memory with these words, whether or not it has a key.
     *
     * Needs the role owner.
     */
    correct(args: Schemas["review_correct.arguments"], options?: CallOptions): Promise<Schemas["review_correct.result"]>;
    /**
     * Keep the lasting sentences of stored turns as noticed statements. Asked again, it adds nothing.
     *
     * Args:
     *     ids: The turns. All but the user's own are ignored. Left out, they are the turns that had to wait for
     *         the classifier.
     *
     * Returns:
     *     What became of each stretch that was picked. Without the classifier the turns wait, and `degraded` says why.
     *
     * Needs the role agent.
     */
    notice(args?: Schemas["review_notice.arguments"], options?: CallOptions): Promise<Schemas["review_notice.result"]>;
    /**
     * Return the statements that an agent quoted from the user, and then the noticed ones, each newest first.
     *
     * Needs the role reader.
     */
    unreviewed(args?: Schemas["review_unreviewed.arguments"], options?: CallOptions): Promise<Schemas["review_unreviewed.result"]>;
    /**
     * Return one page of `unreviewed`, each statement among its turn's words and with where it can go.
     *
     * Needs the role reader.
     */
    queue(args?: Schemas["review_queue.arguments"], options?: CallOptions): Promise<Schemas["review_queue.result"]>;
    /**
     * Confirm a noticed or quoted statement, also one that was dropped.
     *
     * Args:
     *     id: The statement.
     *     kind: Its kind, in place of the one that its wording tells.
     *     everywhere: Also move it to the global scope.
     *
     * Returns:
     *     The outcome, with the id of the confirmed version.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    keep(args: Schemas["review_keep.arguments"], options?: CallOptions): Promise<Schemas["review_keep.result"]>;
    /**
     * Retire a noticed statement for good, or undo a quoted one. Nothing is erased, and its turn stays.
     *
     * Returns:
     *     The outcome. If the statement had replaced another, `related` has the id under which that holds again.
     *
     * Raises:
     *     InvalidInputError: The statement is confirmed.
     *     NotPermittedError: The caller is an agent, and the statement is the user's word.
     *
     * Needs the role agent.
     */
    drop(args: Schemas["review_drop.arguments"], options?: CallOptions): Promise<Schemas["review_drop.result"]>;
    /**
     * Move a statement between this project and the global scope, with its history, key, pin and links.
     *
     * Args:
     *     key_or_id: The statement.
     *     to: `global` or `project`. Left out, it is the one that the statement is not in.
     *
     * Returns:
     *     The outcome, with the statement's new id. It replaces what had the same key at the destination.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    move(args: Schemas["review_move.arguments"], options?: CallOptions): Promise<Schemas["review_move.result"]>;
    /**
     * Write a statement as Markdown under `.stet/` in the repository, for the team. Stet never commits it.
     *
     * Args:
     *     key_or_id: The statement. If an earlier version of it was shared, that file is rewritten.
     *
     * Returns:
     *     The file, and whether it changed.
     *
     * Raises:
     *     InvalidInputError: No repository is in use, or the memory is retired, no statement, or holds a credential.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    share(args: Schemas["review_share.arguments"], options?: CallOptions): Promise<Schemas["review_share.result"]>;
    /**
     * Take back `share`, and return the file. It is removed, or has the version that it had before.
     *
     * Raises:
     *     InvalidInputError: No repository is in use, or the file has been edited since.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    unshare(args: Schemas["review_unshare.arguments"], options?: CallOptions): Promise<Schemas["review_unshare.result"]>;
    /**
     * Store what an agent wants remembered: as the user's word if the user typed it, and else as the agent's.
     *
     * Args:
     *     text: It is the user's word if it is whole sentences that they typed in this project in the last 24 hours.
     *         It then takes that turn's time and source, and waits in `unreviewed`.
     *     replaces: The ids or keys of memories that it ends. A pin or a prohibition makes a conflict instead.
     *     scope: `project` or `global`. Left out, it is the project, unless all that it replaces is global.
     *
     * Returns:
     *     What became of it. The other arguments are those of `remember`.
     *
     * Needs the role agent.
     */
    quote(args: Schemas["review_quote.arguments"], options?: CallOptions): Promise<Schemas["review_quote.result"]>;
    /**
     * Return the evidence that a turn calls for, or nothing if no memory plainly bears on it.
     *
     * Args:
     *     turn: The user's words. With none, the result is the brief.
     *     budget: The most tokens that the text may take.
     *     limit: The most memories, not counting the later words that come with them.
     *     mode: How to search, as in `recall`.
     *     known: The ids that the reader has already, which are left out.
     *     naming: If the turn is a command or an edit, its files and programs.
     *     conversation: The conversation in hand, whose turns are left out.
     *     branch: The reader's git branch. By default, that of the project's folder.
     *     worktree: The reader's worktree. By default, the project's folder.
     *     client: The agent, by its hooks' name. The rules that it loads by itself are left out.
     *     files: In place of a turn, paths from the top of the checkout. The result is the rules for those files.
     *     handover: Whether the brief tells how the last conversation ended. A subagent has no use for that.
     *
     * Raises:
     *     InvalidInputError: An argument is of the wrong type, or out of range.
     *
     * Needs the role reader.
     */
    orient(args?: Schemas["review_orient.arguments"], options?: CallOptions): Promise<Schemas["review_orient.result"]>;
    /**
     * What hooks have put before a model in the last 30 days, newest first.
     *
     * Needs the role reader.
     */
    injections(args?: Schemas["review_injections.arguments"], options?: CallOptions): Promise<Schemas["review_injections.result"]>;
    /**
     * Note that these memories were put before a model. No text is kept, and of the conversation only a hash.
     *
     * Needs the role agent.
     */
    logInjection(args: Schemas["review_log_injection.arguments"], options?: CallOptions): Promise<Schemas["review_log_injection.result"]>;
  };
  readonly erasure: {
    /**
     * What would go, if all of these hold. `containing` is literal; `matching` is by meaning, up to `limit`.
     *
     * A noticed or quoted statement and its turn take each other along, unless `alone` is set.
     *
     * Needs the role agent.
     */
    plan(args?: Schemas["erasure_plan.arguments"], options?: CallOptions): Promise<Schemas["erasure_plan.result"]>;
    /**
     * Erase the plan's targets, and its copies too if so told. It cannot be undone.
     *
     * Planned again, and carried out only if that comes to what the caller was shown.
     *
     * Needs the role agent.
     */
    apply(args: Schemas["erasure_apply.arguments"], options?: CallOptions): Promise<Schemas["erasure_apply.result"]>;
    /**
     * For a receipt that says `removed`, one that says `scrubbed`, once that is so.
     *
     * Needs the role agent.
     */
    finish(args: Schemas["erasure_finish.arguments"], options?: CallOptions): Promise<Schemas["erasure_finish.result"]>;
    /**
     * Return the receipts of earlier erasures, newest first, each signed as things stand now.
     *
     * Args:
     *     offset: How many of the newest to pass over.
     *     limit: At most so many.
     *
     * Needs the role reader.
     */
    receipts(args?: Schemas["erasure_receipts.arguments"], options?: CallOptions): Promise<Schemas["erasure_receipts.result"]>;
  };
  readonly audit: {
    /**
     * Hold the tables against the chain, and the chain against a head or a receipt that was signed earlier.
     *
     * Needs the role reader, for all projects.
     */
    verify(args?: Schemas["audit_verify.arguments"], options?: CallOptions): Promise<Schemas["audit_verify.result"]>;
    /**
     * Keep it elsewhere: it exposes a chain that is later rebuilt or shortened.
     *
     * Needs the role reader, for all projects.
     */
    head(args?: Schemas["audit_head.arguments"], options?: CallOptions): Promise<Schemas["audit_head.result"]>;
    /**
     * The latest, or those after that entry, oldest first.
     *
     * Needs the role reader, for all projects.
     */
    entries(args?: Schemas["audit_entries.arguments"], options?: CallOptions): Promise<Schemas["audit_entries.result"]>;
  };
  readonly guard: {
    /**
     * Whether to go ahead. Unless it is a `dry_run`, an `allow` uses up a one-off approval.
     *
     * Needs the role agent.
     */
    check(args: Schemas["guard_check.arguments"], options?: CallOptions): Promise<Schemas["guard_check.result"]>;
    /**
     * A `deny` or an `ask` if a rule stands against the action. It never allows, writes or waits for a lock.
     *
     * Needs the role reader.
     */
    screen(args: Schemas["guard_screen.arguments"], options?: CallOptions): Promise<Schemas["guard_screen.result"]>;
    /**
     * Call this only on a person's word. Unless it is `exact`, a `*` stands for a part of one argument.
     *
     * Needs the role owner.
     */
    approve(args: Schemas["guard_approve.arguments"], options?: CallOptions): Promise<Schemas["guard_approve.result"]>;
    /**
     * A pattern, which denies what it matches, or a rule in plain words, which makes the guard ask.
     *
     * Needs the role owner.
     */
    forbid(args: Schemas["guard_forbid.arguments"], options?: CallOptions): Promise<Schemas["guard_forbid.result"]>;
    /**
     * End an approval or a prohibition.
     *
     * Needs the role owner.
     */
    revoke(args: Schemas["guard_revoke.arguments"], options?: CallOptions): Promise<Schemas["guard_revoke.result"]>;
    /**
     * The prohibitions and the approvals that are in force here.
     *
     * Needs the role reader.
     */
    rules(args?: Schemas["guard_rules.arguments"], options?: CallOptions): Promise<Schemas["guard_rules.result"]>;
    /**
     * Return the branch, commit and other facts that `check` would see in this project's folder.
     *
     * Needs the role reader.
     */
    environment(args?: Schemas["guard_environment.arguments"], options?: CallOptions): Promise<Schemas["guard_environment.result"]>;
    /**
     * Whether a memory may drive an action here and now.
     *
     * Needs the role reader.
     */
    applicability(args: Schemas["guard_applicability.arguments"], options?: CallOptions): Promise<Schemas["guard_applicability.result"]>;
  };
  readonly sources: {
    /**
     * Read each memory's origin again.
     *
     * Needs the role reader.
     */
    check(args?: Schemas["sources_check.arguments"], options?: CallOptions): Promise<Schemas["sources_check.result"]>;
    /**
     * Return what a memory's file now says in its place, or `None` if it says nothing like it.
     *
     * Raises:
     *     InvalidInputError: The memory has no file, or that cannot be read.
     *     NotPermittedError: The store is on a team's server, which reads no files.
     *
     * Needs the role owner.
     */
    presentText(args: Schemas["sources_present_text.arguments"], options?: CallOptions): Promise<Schemas["sources_present_text.result"]>;
    /**
     * Sync the note that this passage came from, and return whether that changed anything.
     *
     * Raises:
     *     InvalidInputError: The memory is no passage, or its file cannot be read.
     *     NotPermittedError: The caller is an agent, or the store is on a team's server.
     *
     * Needs the role owner.
     */
    reread(args: Schemas["sources_reread.arguments"], options?: CallOptions): Promise<Schemas["sources_reread.result"]>;
    /**
     * Import a file, a folder or a ZIP: transcripts, rule files, notes, exports, or another tool's store.
     *
     * Only what is new is stored. It goes to the project that it came from, unless `here` is set. `dates` says
     * whether 01/02/2024 has its day first (`dmy`) or its month (`mdy`).
     *
     * The client reads the files, and sends what they say in parts, each with the same `batch`.
     *
     * Needs the role owner.
     */
    load(args: Schemas["sources_load.arguments"], options?: CallOptions): Promise<Schemas["sources_load.result"]>;
    /**
     * The tenant's imports, oldest first.
     *
     * Needs the role reader, for all projects.
     */
    batches(args?: Schemas["sources_batches.arguments"], options?: CallOptions): Promise<Schemas["sources_batches.result"]>;
    /**
     * Remove what an import stored, by default the last, and bring back what it superseded.
     *
     * Needs the role owner, for all projects.
     */
    undo(args?: Schemas["sources_undo.arguments"], options?: CallOptions): Promise<Schemas["sources_undo.result"]>;
  };
  readonly projects: {
    /**
     * Needs the role reader.
     */
    list(args?: Schemas["projects_list.arguments"], options?: CallOptions): Promise<Schemas["projects_list.result"]>;
    /**
     * Needs the role owner, for all projects.
     */
    rename(args: Schemas["projects_rename.arguments"], options?: CallOptions): Promise<Schemas["projects_rename.result"]>;
    /**
     * Needs the role owner, for all projects.
     */
    merge(args: Schemas["projects_merge.arguments"], options?: CallOptions): Promise<Schemas["projects_merge.result"]>;
    /**
     * While a project, by default this one, is off, nothing is stored or recalled in it.
     *
     * Needs the role owner, for all projects.
     */
    switch(args: Schemas["projects_switch.arguments"], options?: CallOptions): Promise<Schemas["projects_switch.result"]>;
  };
  readonly shelf: {
    /**
     * Store each `value` under its `key`, a path, and erase what stood there. Returns how many were stored.
     *
     * Needs the role owner.
     */
    put(args: Schemas["shelf_put.arguments"], options?: CallOptions): Promise<Schemas["shelf_put.result"]>;
    /**
     * The item under that key, if there is one.
     *
     * Needs the role owner.
     */
    get(args: Schemas["shelf_get.arguments"], options?: CallOptions): Promise<Schemas["shelf_get.result"]>;
    /**
     * The items at any depth below a folder, or only the `last` so many, in the order in which they were put.
     *
     * Needs the role owner.
     */
    list(args?: Schemas["shelf_list.arguments"], options?: CallOptions): Promise<Schemas["shelf_list.result"]>;
    /**
     * Recall among the items that were put with a `turn`, each correction above what it corrects.
     *
     * Needs the role owner.
     */
    search(args: Schemas["shelf_search.arguments"], options?: CallOptions): Promise<Schemas["shelf_search.result"]>;
    /**
     * Erase these items, and all below these folders, with their turns. `None` if there was nothing to erase.
     *
     * Needs the role owner.
     */
    erase(args?: Schemas["shelf_erase.arguments"], options?: CallOptions): Promise<Schemas["shelf_erase.result"]>;
  };
  readonly machines: {
    /**
     * Return the machines that share the sync folder, this one first. It is empty if the store does not sync.
     *
     * Needs the role reader, for all projects.
     */
    list(args?: Schemas["machines_list.arguments"], options?: CallOptions): Promise<Schemas["machines_list.result"]>;
    /**
     * Return the sync folder, its machines, the projects that are left out, and the last sync's problems.
     *
     * Needs the role reader, for all projects.
     */
    status(args?: Schemas["machines_status.arguments"], options?: CallOptions): Promise<Schemas["machines_status.result"]>;
  };
  readonly upkeep: {
    /**
     * Where the store lies is the server's own affair.
     *
     * Needs the role reader.
     */
    status(args?: Schemas["upkeep_status.arguments"], options?: CallOptions): Promise<Schemas["upkeep_status.result"]>;
    /**
     * The tenant's policy, after any changes to `revision`, `judge`, `max_records` or `expire_after`.
     *
     * Needs the role reader.
     */
    policy(args?: Schemas["upkeep_policy.arguments"], options?: CallOptions): Promise<Schemas["upkeep_policy.result"]>;
    /**
     * Erase what has expired, then the least valuable beyond the cap. Returns what went, or would go.
     *
     * Needs the role owner, for all projects.
     */
    prune(args?: Schemas["upkeep_prune.arguments"], options?: CallOptions): Promise<Schemas["upkeep_prune.result"]>;
    /**
     * Write out the memories of the project that was opened by its name, or else all of this tenant's.
     *
     * Args:
     *     out: An open text file.
     *     format: `jsonl` imports back whole, and `markdown` is for reading.
     *     everywhere: True for all of the tenant, or False for only this project or the global scope.
     *
     * Raises:
     *     NotFoundError: There is no project of that name.
     *
     * Not streamed, or a slow reader would hold the tenant's index.
     *
     * Needs the role owner, for all projects.
     */
    export(args?: Schemas["upkeep_export.arguments"], options?: CallOptions): Promise<Schemas["upkeep_export.result"]>;
    /**
     * Switch embedder, mend a damaged index, and embed all that lacks a vector. Returns how many that was.
     *
     * Needs the role owner, for all projects.
     */
    reindex(args?: Schemas["upkeep_reindex.arguments"], options?: CallOptions): Promise<Schemas["upkeep_reindex.result"]>;
  };
}

export const ROUTES: readonly Route[] = [
  {"name":"remember","method":"POST","path":"/v1/memories","takesKey":true,"isWrapped":false},
  {"name":"capture","method":"POST","path":"/v1/capture","takesKey":true,"isWrapped":false},
  {"name":"add","method":"POST","path":"/v1/turns","takesKey":true,"isWrapped":true},
  {"name":"recall","method":"POST","path":"/v1/recall","takesKey":false,"isWrapped":false},
  {"name":"context","method":"POST","path":"/v1/context","takesKey":false,"isWrapped":true},
  {"name":"history","method":"POST","path":"/v1/history","takesKey":false,"isWrapped":true},
  {"name":"revert","method":"POST","path":"/v1/revert","takesKey":true,"isWrapped":false},
  {"group":"review","name":"read","method":"POST","path":"/v1/review/read","takesKey":false,"isWrapped":false},
  {"group":"review","name":"conversations","method":"POST","path":"/v1/review/conversations","takesKey":false,"isWrapped":true},
  {"group":"review","name":"browseConversations","method":"POST","path":"/v1/review/browse_conversations","takesKey":false,"isWrapped":false},
  {"group":"review","name":"transcript","method":"POST","path":"/v1/review/transcript","takesKey":false,"isWrapped":false},
  {"group":"review","name":"state","method":"POST","path":"/v1/review/state","takesKey":false,"isWrapped":true},
  {"group":"review","name":"changes","method":"POST","path":"/v1/review/changes","takesKey":false,"isWrapped":true},
  {"group":"review","name":"brief","method":"POST","path":"/v1/review/brief","takesKey":false,"isWrapped":true},
  {"group":"review","name":"conflicts","method":"POST","path":"/v1/review/conflicts","takesKey":false,"isWrapped":true},
  {"group":"review","name":"resolve","method":"POST","path":"/v1/review/resolve","takesKey":true,"isWrapped":false},
  {"group":"review","name":"unlink","method":"POST","path":"/v1/review/unlink","takesKey":true,"isWrapped":false},
  {"group":"review","name":"undo","method":"POST","path":"/v1/review/undo","takesKey":true,"isWrapped":false},
  {"group":"review","name":"timelines","method":"POST","path":"/v1/review/timelines","takesKey":false,"isWrapped":true},
  {"group":"review","name":"commitments","method":"POST","path":"/v1/review/commitments","takesKey":false,"isWrapped":true},
  {"group":"review","name":"close","method":"POST","path":"/v1/review/close","takesKey":true,"isWrapped":false},
  {"group":"review","name":"pin","method":"POST","path":"/v1/review/pin","takesKey":true,"isWrapped":false},
  {"group":"review","name":"browse","method":"POST","path":"/v1/review/browse","takesKey":false,"isWrapped":false},
  {"group":"review","name":"summary","method":"POST","path":"/v1/review/summary","takesKey":false,"isWrapped":false},
  {"group":"review","name":"replacements","method":"POST","path":"/v1/review/replacements","takesKey":false,"isWrapped":true},
  {"group":"review","name":"correct","method":"POST","path":"/v1/review/correct","takesKey":true,"isWrapped":false},
  {"group":"review","name":"notice","method":"POST","path":"/v1/review/notice","takesKey":false,"isWrapped":true},
  {"group":"review","name":"unreviewed","method":"POST","path":"/v1/review/unreviewed","takesKey":false,"isWrapped":true},
  {"group":"review","name":"queue","method":"POST","path":"/v1/review/queue","takesKey":false,"isWrapped":false},
  {"group":"review","name":"keep","method":"POST","path":"/v1/review/keep","takesKey":true,"isWrapped":false},
  {"group":"review","name":"drop","method":"POST","path":"/v1/review/drop","takesKey":true,"isWrapped":false},
  {"group":"review","name":"move","method":"POST","path":"/v1/review/move","takesKey":true,"isWrapped":false},
  {"group":"review","name":"share","method":"POST","path":"/v1/review/share","takesKey":false,"isWrapped":false},
  {"group":"review","name":"unshare","method":"POST","path":"/v1/review/unshare","takesKey":false,"isWrapped":false},
  {"group":"review","name":"quote","method":"POST","path":"/v1/review/quote","takesKey":true,"isWrapped":false},
  {"group":"review","name":"orient","method":"POST","path":"/v1/review/orient","takesKey":false,"isWrapped":false},
  {"group":"review","name":"injections","method":"POST","path":"/v1/review/injections","takesKey":false,"isWrapped":true},
  {"group":"review","name":"logInjection","method":"POST","path":"/v1/review/log_injection","takesKey":true,"isWrapped":true},
  {"group":"erasure","name":"plan","method":"POST","path":"/v1/erasure/plan","takesKey":false,"isWrapped":false},
  {"group":"erasure","name":"apply","method":"POST","path":"/v1/erasure/apply","takesKey":true,"isWrapped":false},
  {"group":"erasure","name":"finish","method":"POST","path":"/v1/erasure/finish","takesKey":false,"isWrapped":false},
  {"group":"erasure","name":"receipts","method":"POST","path":"/v1/erasure/receipts","takesKey":false,"isWrapped":true},
  {"group":"audit","name":"verify","method":"POST","path":"/v1/audit/verify","takesKey":false,"isWrapped":false},
  {"group":"audit","name":"head","method":"POST","path":"/v1/audit/head","takesKey":false,"isWrapped":false},
  {"group":"audit","name":"entries","method":"POST","path":"/v1/audit/entries","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"check","method":"POST","path":"/v1/guard/check","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"screen","method":"POST","path":"/v1/guard/screen","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"approve","method":"POST","path":"/v1/guard/approve","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"forbid","method":"POST","path":"/v1/guard/forbid","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"revoke","method":"POST","path":"/v1/guard/revoke","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"rules","method":"POST","path":"/v1/guard/rules","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"environment","method":"POST","path":"/v1/guard/environment","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"applicability","method":"POST","path":"/v1/guard/applicability","takesKey":false,"isWrapped":false},
  {"group":"sources","name":"check","method":"POST","path":"/v1/sources/check","takesKey":false,"isWrapped":false},
  {"group":"sources","name":"presentText","method":"POST","path":"/v1/sources/present_text","takesKey":false,"isWrapped":true},
  {"group":"sources","name":"reread","method":"POST","path":"/v1/sources/reread","takesKey":true,"isWrapped":false},
  {"group":"sources","name":"load","method":"POST","path":"/v1/sources/load","takesKey":false,"isWrapped":false},
  {"group":"sources","name":"batches","method":"POST","path":"/v1/sources/batches","takesKey":false,"isWrapped":true},
  {"group":"sources","name":"undo","method":"POST","path":"/v1/sources/undo","takesKey":true,"isWrapped":false},
  {"group":"projects","name":"list","method":"POST","path":"/v1/projects/list","takesKey":false,"isWrapped":true},
  {"group":"projects","name":"rename","method":"POST","path":"/v1/projects/rename","takesKey":true,"isWrapped":true},
  {"group":"projects","name":"merge","method":"POST","path":"/v1/projects/merge","takesKey":true,"isWrapped":true},
  {"group":"projects","name":"switch","method":"POST","path":"/v1/projects/switch","takesKey":true,"isWrapped":true},
  {"group":"shelf","name":"put","method":"POST","path":"/v1/shelf/put","takesKey":true,"isWrapped":true},
  {"group":"shelf","name":"get","method":"POST","path":"/v1/shelf/get","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"list","method":"POST","path":"/v1/shelf/list","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"search","method":"POST","path":"/v1/shelf/search","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"erase","method":"POST","path":"/v1/shelf/erase","takesKey":true,"isWrapped":true},
  {"group":"machines","name":"list","method":"POST","path":"/v1/machines/list","takesKey":false,"isWrapped":true},
  {"group":"machines","name":"status","method":"POST","path":"/v1/machines/status","takesKey":false,"isWrapped":false},
  {"group":"upkeep","name":"status","method":"POST","path":"/v1/upkeep/status","takesKey":false,"isWrapped":false},
  {"group":"upkeep","name":"policy","method":"POST","path":"/v1/upkeep/policy","takesKey":false,"isWrapped":false},
  {"group":"upkeep","name":"prune","method":"POST","path":"/v1/upkeep/prune","takesKey":true,"isWrapped":true},
  {"group":"upkeep","name":"export","method":"POST","path":"/v1/upkeep/export","takesKey":false,"isWrapped":true},
  {"group":"upkeep","name":"reindex","method":"POST","path":"/v1/upkeep/reindex","takesKey":false,"isWrapped":true},
  {"name":"whoami","method":"GET","path":"/v1/whoami","takesKey":false,"isWrapped":false},
  {"name":"health","method":"GET","path":"/health","takesKey":false,"isWrapped":false},
];
