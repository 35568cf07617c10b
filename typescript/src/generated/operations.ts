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
   *     **details: Its time, kind, source, tags and other `Details`.
   *
   * Returns:
   *     What became of it, and why.
   *
   * Raises:
   *     InvalidInputError: A memory in `replaces` has been replaced already, or is outside this project.
   *     NotFoundError: A memory in `replaces` or `derived_from` is not here.
   *     NotPermittedError: The caller is an agent, and sets `keep_secrets`.
   *
   * Needs the role agent.
   */
  remember(args: Schemas["remember.arguments"], options?: CallOptions): Promise<Schemas["remember.result"]>;
  /**
   * Store a statement as `remember` does, unless it is filler or a repeat.
   *
   * Args:
   *     text: The statement.
   *     key: A name for the fact. The next value under it replaces this one.
   *     derived_from: The ids of what it rests on.
   *     **details: Its time, kind, source, tags and other `Details`.
   *
   * Returns:
   *     What became of it. If it was skipped, `reason` says why.
   *
   * Raises:
   *     NotFoundError: A memory in `derived_from` is not here.
   *
   * Needs the role agent.
   */
  capture(args: Schemas["capture.arguments"], options?: CallOptions): Promise<Schemas["capture.result"]>;
  /**
   * Store the raw turns of a conversation, in order.
   *
   * Args:
   *     items: The turns. Each has a `text`, and may have a `role`, a `speaker` and `Details` of its own.
   *     conversation: The name of the conversation that they belong to.
   *     **details: `Details` for every turn that does not give its own.
   *
   * Returns:
   *     What became of each turn. One that is stored already is a `duplicate`.
   *
   * Raises:
   *     InvalidInputError: A turn is not a dict with a text, or it has a key.
   *
   * Needs the role agent.
   */
  add(args: Schemas["add.arguments"], options?: CallOptions): Promise<Schemas["add.result"]>;
  /**
   * Return the stored texts that best answer a query, each correction above what it corrects.
   *
   * Args:
   *     query: Any text.
   *     limit: The most hits.
   *     mode: Search by `keyword`, by `vector`, or by both (`hybrid`).
   *     now: The time from which phrases such as "last week" are counted. By default, the present.
   *     explain: Give each hit an `explanation` of its score.
   *     **only: Filters by kind, tags, source or time.
   *
   * Returns:
   *     The hits, best first, with a `confidence`. Without its model the search goes by keyword, and `degraded` says
   *     so.
   *
   * Needs the role reader.
   */
  recall(args: Schemas["recall.arguments"], options?: CallOptions): Promise<Schemas["recall.result"]>;
  /**
   * Return the answer to a query as text for a prompt: dated, cited and without repeats.
   *
   * Args:
   *     query: Any text.
   *     budget: The most tokens that the text may take.
   *     mode: How to search, as in `recall`.
   *     now: The time from which phrases such as "last week" are counted. By default, the present.
   *     **only: Filters by kind, tags, source or time.
   *
   * Needs the role reader.
   */
  context(args: Schemas["context.arguments"], options?: CallOptions): Promise<Schemas["context.result"]>;
  /**
   * Return every version of a memory, oldest first.
   *
   * Args:
   *     key_or_id: The memory's key, or the id of any of its versions.
   *
   * Raises:
   *     NotFoundError: No memory has that key or id here.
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
   *     NotFoundError: No memory has that key or id here.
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
  readonly audit: {
    /**
     * Check the stored memories against the audit chain, and the chain against itself.
     *
     * Args:
     *     head: A head or a receipt that was signed earlier. The chain must still contain it.
     *
     * Returns:
     *     Whether all is intact, and if not, the problem.
     *
     * Raises:
     *     InvalidInputError: `head` is not a signed head or receipt, or has been altered.
     *
     * Needs the role reader, for all projects.
     */
    verify(args?: Schemas["audit_verify.arguments"], options?: CallOptions): Promise<Schemas["audit_verify.result"]>;
    /**
     * Return the chain's latest entry, signed.
     *
     * Kept elsewhere, it exposes a chain that is later rebuilt or shortened.
     *
     * Raises:
     *     NotFoundError: The chain is empty.
     *
     * Needs the role reader, for all projects.
     */
    head(args?: Schemas["audit_head.arguments"], options?: CallOptions): Promise<Schemas["audit_head.result"]>;
    /**
     * Return entries of the audit chain, oldest first.
     *
     * Args:
     *     after: The number of the entry after which to begin. Left out, the latest entries are returned.
     *     limit: The most entries.
     *
     * Needs the role reader, for all projects.
     */
    entries(args?: Schemas["audit_entries.arguments"], options?: CallOptions): Promise<Schemas["audit_entries.result"]>;
  };
  readonly erasure: {
    /**
     * Return what would be erased, without erasing it. A target meets every criterion that is given.
     *
     * Args:
     *     ids: The ids of memories.
     *     containing: Text that they hold literally.
     *     subject: Whom they are about.
     *     matching: A query that they match by meaning.
     *     source: Where they came from.
     *     project: The name of their project.
     *     before: A time before which they were said.
     *     limit: The most memories that `matching` picks.
     *     everywhere: Look in all of the tenant's projects.
     *     alone: Do not let a noticed or quoted statement and its turn take each other along.
     *
     * Returns:
     *     The targets, and their likely copies, which `apply` erases only if told to.
     *
     * Raises:
     *     InvalidInputError: No criterion was given.
     *     NotFoundError: One of `ids`, or the project, is not here.
     *     NotPermittedError: The caller is an agent, and looks beyond its project or in one that is switched off.
     *
     * Needs the role agent.
     */
    plan(args?: Schemas["erasure_plan.arguments"], options?: CallOptions): Promise<Schemas["erasure_plan.result"]>;
    /**
     * Erase a plan's targets. It cannot be undone.
     *
     * Args:
     *     plan: What `plan` returned.
     *     copies: Erase the plan's copies too.
     *
     * Returns:
     *     A signed receipt, which also names what the erasure could not reach.
     *
     * Raises:
     *     NotFoundError: The plan has nothing to erase.
     *     NotPermittedError: The caller is an agent, and the plan holds a rule that the user set.
     *     StalePlanError: The store has changed, and the plan would now find other memories.
     *
     * Send the plan as it was returned. It is made again, and carried out only if it comes to the same.
     *
     * Needs the role agent.
     */
    apply(args: Schemas["erasure_apply.arguments"], options?: CallOptions): Promise<Schemas["erasure_apply.result"]>;
    /**
     * Try again to clear an erasure's bytes from the store's files, and return its receipt as it now stands.
     *
     * Args:
     *     receipt: A receipt of this store. Its `state` goes from `removed` to `scrubbed` once the bytes are gone.
     *
     * Raises:
     *     InvalidInputError: The receipt is not of this store and tenant.
     *     NotFoundError: The store is a copy from before that erasure.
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
  readonly guard: {
    /**
     * Decide whether an action may go ahead, and record the decision in the audit chain.
     *
     * Args:
     *     action: The command, or a description of the action.
     *     use: What is at stake: `planning`, `answer`, `external` or `destructive`. The last two need an approval.
     *     environment: Facts such as the branch, which override those that Stet sees for itself.
     *     dry_run: Do not use up a one-off approval.
     *
     * Returns:
     *     `allow`, `ask` or `deny`, with the reason and the evidence.
     *
     * Needs the role agent.
     */
    check(args: Schemas["guard_check.arguments"], options?: CallOptions): Promise<Schemas["guard_check.result"]>;
    /**
     * Look for a rule against an action. Unlike `check`, it never allows and records no decision.
     *
     * Args:
     *     action: The command, or a description of the action.
     *     environment: Facts such as the branch, which override those that Stet sees for itself.
     *
     * Returns:
     *     A `deny` or an `ask` if a rule stands against the action, and otherwise `None`.
     *
     * Needs the role reader.
     */
    screen(args: Schemas["guard_screen.arguments"], options?: CallOptions): Promise<Schemas["guard_screen.result"]>;
    /**
     * Store an approval of an action, and return it. Call this only on a person's word.
     *
     * Args:
     *     action: The action. A `*` stands for a part of one argument.
     *     expires_in: How long the approval lasts. By default, an hour.
     *     once: The first `check` that it allows uses it up.
     *     exact: Take a `*` literally.
     *     everywhere: Let it hold in every project.
     *     binding: The environment in which it holds, such as `{"branch": "main"}`.
     *     source: Where the approval was given.
     *     derived_from: The ids of what it rests on.
     *
     * Raises:
     *     InvalidInputError: The action begins with a wildcard, or holds a credential or private text.
     *     NotFoundError: A memory in `derived_from` is not here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    approve(args: Schemas["guard_approve.arguments"], options?: CallOptions): Promise<Schemas["guard_approve.result"]>;
    /**
     * Store a prohibition, and return it.
     *
     * Args:
     *     rule: A pattern, which denies what it matches, or a rule in plain words, which makes the guard ask.
     *     expires_in: How long the prohibition lasts. By default, until it is revoked.
     *     everywhere: Let it hold in every project.
     *     binding: The environment in which it holds, such as `{"branch": "main"}`.
     *
     * Raises:
     *     InvalidInputError: The rule holds a credential or private text.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    forbid(args: Schemas["guard_forbid.arguments"], options?: CallOptions): Promise<Schemas["guard_forbid.result"]>;
    /**
     * End an approval or a prohibition, and return it.
     *
     * Args:
     *     id: The rule's id.
     *
     * Raises:
     *     InvalidInputError: That memory is not an approval or a prohibition.
     *     NotFoundError: No rule has that id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    revoke(args: Schemas["guard_revoke.arguments"], options?: CallOptions): Promise<Schemas["guard_revoke.result"]>;
    /**
     * Return the prohibitions, and then the approvals, that are in force here.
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
     * Return whether a memory may drive an action here and now, with the reasons if it may not.
     *
     * Args:
     *     key_or_id: The memory.
     *     environment: Facts such as the branch, which override those that Stet sees for itself.
     *
     * Raises:
     *     NotFoundError: No memory has that key or id here.
     *
     * Needs the role reader.
     */
    applicability(args: Schemas["guard_applicability.arguments"], options?: CallOptions): Promise<Schemas["guard_applicability.result"]>;
  };
  readonly machines: {
    /**
     * Return the sync folder, its machines, the projects that are left out, and the last sync's problems.
     *
     * Needs the role reader, for all projects.
     */
    status(args?: Schemas["machines_status.arguments"], options?: CallOptions): Promise<Schemas["machines_status.result"]>;
    /**
     * Return the machines that share the sync folder, this one first. It is empty if the store does not sync.
     *
     * Needs the role reader, for all projects.
     */
    list(args?: Schemas["machines_list.arguments"], options?: CallOptions): Promise<Schemas["machines_list.result"]>;
  };
  readonly projects: {
    /**
     * Return the tenant's projects by name, each with its count of memories and its folders.
     *
     * Needs the role reader.
     */
    list(args?: Schemas["projects_list.arguments"], options?: CallOptions): Promise<Schemas["projects_list.result"]>;
    /**
     * Give a project another name.
     *
     * Args:
     *     name: Its present name.
     *     new: Its new name.
     *
     * Raises:
     *     InvalidInputError: Another project has the new name.
     *     NotFoundError: There is no project of the present name.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner, for all projects.
     */
    rename(args: Schemas["projects_rename.arguments"], options?: CallOptions): Promise<Schemas["projects_rename.result"]>;
    /**
     * Merge one project into another.
     *
     * Where both have a value for one key, the later holds, unless it is an agent's against a rule of the user's.
     *
     * Args:
     *     name: The project whose name goes.
     *     into: The project whose name stays.
     *
     * Raises:
     *     InvalidInputError: The two are the same.
     *     NotFoundError: One of them does not exist.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner, for all projects.
     */
    merge(args: Schemas["projects_merge.arguments"], options?: CallOptions): Promise<Schemas["projects_merge.result"]>;
    /**
     * Switch a project on or off. While it is off, nothing is stored or recalled in it.
     *
     * Args:
     *     name: The project. By default, this one.
     *     enabled: True for on.
     *
     * Raises:
     *     InvalidInputError: No name is given, and this is the global scope.
     *     NotFoundError: There is no project of that name.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner, for all projects.
     */
    switch(args: Schemas["projects_switch.arguments"], options?: CallOptions): Promise<Schemas["projects_switch.result"]>;
  };
  readonly review: {
    /**
     * Return one memory with its history, its links and its neighbours, or a whole conversation by its id.
     *
     * Args:
     *     key_or_id: A memory's key or id, or a conversation's id.
     *     around: How many neighbouring turns or passages to give on each side.
     *
     * Raises:
     *     NotFoundError: No memory or conversation has that key or id here.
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
     * Return one page of the conversations, the latest first.
     *
     * Args:
     *     agent: Only those that ended on this agent.
     *     branch: Only those that ended on this branch.
     *     offset: How many to skip.
     *     limit: The most conversations.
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
     * Return the statements that hold, by kind: pinned ones first, then the newest.
     *
     * Args:
     *     limit: The most of each kind.
     *     **only: Filters by kind, tags, source or time.
     *
     * Needs the role reader.
     */
    state(args?: Schemas["review_state.arguments"], options?: CallOptions): Promise<Schemas["review_state.result"]>;
    /**
     * Return what was stated, replaced or closed, newest first.
     *
     * Args:
     *     since: The time from which to look.
     *     limit: The most changes.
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
     * Return the pairs of memories that disagree, and wait for a person to `resolve` them.
     *
     * Needs the role reader.
     */
    conflicts(args?: Schemas["review_conflicts.arguments"], options?: CallOptions): Promise<Schemas["review_conflicts.result"]>;
    /**
     * Return beliefs, each as its versions, oldest first.
     *
     * Args:
     *     key_or_id: A key gives one for each project that uses it. Left out, they are those last corrected.
     *     limit: At most so many.
     *
     * Raises:
     *     NotFoundError: No memory has that key or id here.
     *
     * Needs the role reader.
     */
    timelines(args?: Schemas["review_timelines.arguments"], options?: CallOptions): Promise<Schemas["review_timelines.result"]>;
    /**
     * Return the open commitments: pinned ones first, then the newest.
     *
     * Args:
     *     limit: The most commitments.
     *
     * Needs the role reader.
     */
    commitments(args?: Schemas["review_commitments.arguments"], options?: CallOptions): Promise<Schemas["review_commitments.result"]>;
    /**
     * Return one page of the memories, or of the 100 that best match a query.
     *
     * Args:
     *     query: What to search for. Its last word may be unfinished.
     *     order: `relevance`, `newest`, `oldest` or `importance`.
     *     form: Only a `statement`, a `turn` or a `passage`.
     *     status: Only what is `current`, `outdated` or `superseded`.
     *     pinned: Only what is pinned, or only what is not.
     *     offset: How many to skip.
     *     limit: The most memories.
     *     **only: Filters by kind, tags, source or time.
     *
     * Needs the role reader.
     */
    browse(args?: Schemas["review_browse.arguments"], options?: CallOptions): Promise<Schemas["review_browse.result"]>;
    /**
     * Return counts of the memories, 30 days of activity, and the split by kind, source, project and age.
     *
     * Args:
     *     now: The end of those 30 days, in the time zone to count them in. By default, the present.
     *
     * Needs the role reader.
     */
    summary(args?: Schemas["review_summary.arguments"], options?: CallOptions): Promise<Schemas["review_summary.result"]>;
    /**
     * Return the replacements that Stet made by itself, with their reasons, newest first. `revert` undoes one.
     *
     * Args:
     *     limit: The most replacements.
     *
     * Needs the role reader.
     */
    replacements(args?: Schemas["review_replacements.arguments"], options?: CallOptions): Promise<Schemas["review_replacements.result"]>;
    /**
     * Return the statements that an agent quoted from the user, and then the noticed ones, each newest first.
     *
     * Args:
     *     limit: The most statements.
     *
     * Needs the role reader.
     */
    unreviewed(args?: Schemas["review_unreviewed.arguments"], options?: CallOptions): Promise<Schemas["review_unreviewed.result"]>;
    /**
     * Return one page of `unreviewed`, each statement among its turn's words and with where it can go.
     *
     * Args:
     *     offset: How many to skip.
     *     limit: The most statements.
     *
     * Needs the role reader.
     */
    queue(args?: Schemas["review_queue.arguments"], options?: CallOptions): Promise<Schemas["review_queue.result"]>;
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
     * Return what hooks have put before a model in the last 30 days, newest first.
     *
     * Args:
     *     conversation: Only what was put into this conversation.
     *     offset: How many to skip.
     *     limit: The most injections.
     *
     * Needs the role reader.
     */
    injections(args?: Schemas["review_injections.arguments"], options?: CallOptions): Promise<Schemas["review_injections.result"]>;
    /**
     * Let this memory stand, and retire those that it conflicts with.
     *
     * Args:
     *     id: The memory that is right.
     *     keep_both: The others are right too, and stay.
     *     other: Settle only the conflict with this memory.
     *
     * Returns:
     *     The outcome. `related` has the ids of the others.
     *
     * Raises:
     *     InvalidInputError: There is no such conflict, or it has been settled.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    resolve(args: Schemas["review_resolve.arguments"], options?: CallOptions): Promise<Schemas["review_resolve.result"]>;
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
     *     NotFoundError: The chain has no such entry, or a memory of that change is erased or in another project.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    undo(args: Schemas["review_undo.arguments"], options?: CallOptions): Promise<Schemas["review_undo.result"]>;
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
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    unlink(args: Schemas["review_unlink.arguments"], options?: CallOptions): Promise<Schemas["review_unlink.result"]>;
    /**
     * Mark a commitment as met, and return it.
     *
     * Args:
     *     key_or_id: The commitment.
     *     closed: False opens it again.
     *
     * Raises:
     *     InvalidInputError: The memory is not a commitment, or no longer holds.
     *     NotFoundError: No memory has that key or id here.
     *
     * Needs the role agent.
     */
    close(args: Schemas["review_close.arguments"], options?: CallOptions): Promise<Schemas["review_close.result"]>;
    /**
     * Pin a memory, and return it. It then ranks higher, is never evicted, and cannot be replaced by an agent.
     *
     * Args:
     *     key_or_id: The memory.
     *     pinned: False unpins it.
     *
     * Raises:
     *     InvalidInputError: The memory no longer holds.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    pin(args: Schemas["review_pin.arguments"], options?: CallOptions): Promise<Schemas["review_pin.result"]>;
    /**
     * Replace one memory with new words, whether or not it has a key.
     *
     * Args:
     *     key_or_id: The memory that is wrong.
     *     text: What holds in its place.
     *
     * Returns:
     *     The outcome, with the id of the new version.
     *
     * Raises:
     *     InvalidInputError: The memory no longer holds, or is a rule of the guard.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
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
     *     InvalidInputError: The memory is not a statement, or has since been replaced or corrected.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    keep(args: Schemas["review_keep.arguments"], options?: CallOptions): Promise<Schemas["review_keep.result"]>;
    /**
     * Retire a noticed statement for good, or undo a quoted one. Nothing is erased, and its turn stays.
     *
     * Args:
     *     id: The statement.
     *
     * Returns:
     *     The outcome. If the statement had replaced another, `related` has the id under which that holds again.
     *
     * Raises:
     *     InvalidInputError: The statement is confirmed.
     *     NotFoundError: No memory has that key or id here.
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
     *     InvalidInputError: The memory is not a statement that holds, or no project is in use to move it to.
     *     NotFoundError: No memory has that key or id here.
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
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    share(args: Schemas["review_share.arguments"], options?: CallOptions): Promise<Schemas["review_share.result"]>;
    /**
     * Take back `share`, and return the file. It is removed, or has the version that it had before.
     *
     * Args:
     *     key_or_id: The statement.
     *
     * Raises:
     *     InvalidInputError: No repository is in use, or the file has been edited since.
     *     NotFoundError: No memory has that key or id here.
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
     *     key: A name for the fact. The next value under it replaces this one.
     *     kind: Its kind. By default it is told from the wording.
     *     tags: Labels to filter by.
     *     provenance: How the agent knows it: `action`, `observation` or `plan`.
     *     source: Where it came from.
     *     derived_from: The ids of what it rests on.
     *     reaffirm: Go back to a value that was corrected.
     *
     * Returns:
     *     What became of it, and why.
     *
     * Raises:
     *     InvalidInputError: A memory in `replaces` has been replaced already, or is a rule of the guard.
     *     NotFoundError: A memory in `replaces` or `derived_from` is not here.
     *
     * Needs the role agent.
     */
    quote(args: Schemas["review_quote.arguments"], options?: CallOptions): Promise<Schemas["review_quote.result"]>;
    /**
     * Record that memories were put before a model. No text is kept.
     *
     * Args:
     *     ids: The memories.
     *     client: The agent, by its hooks' name.
     *     event: The hook event that called for them.
     *     conversation: The conversation's name, of which only a hash is kept.
     *     at: When it happened. By default, now.
     *
     * Needs the role agent.
     */
    logInjection(args: Schemas["review_log_injection.arguments"], options?: CallOptions): Promise<Schemas["review_log_injection.result"]>;
  };
  readonly shelf: {
    /**
     * Store items, and return how many were stored.
     *
     * Args:
     *     items: Dicts with a `key`, which is a path, and a JSON `value`. One that also has a `turn` can be found by
     *         `search`.
     *     overwrite: Erase what stands under the same key. If false, that stays and the new item is skipped.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent, or the project is switched off.
     *
     * Needs the role owner.
     */
    put(args: Schemas["shelf_put.arguments"], options?: CallOptions): Promise<Schemas["shelf_put.result"]>;
    /**
     * Return the item under a key, or `None` if there is none.
     *
     * Args:
     *     key: The item's path.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    get(args: Schemas["shelf_get.arguments"], options?: CallOptions): Promise<Schemas["shelf_get.result"]>;
    /**
     * Return the items at any depth below a folder, in the order in which they were put.
     *
     * Args:
     *     folder: The leading part of their keys. By default, all items.
     *     last: Only the latest so many.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    list(args?: Schemas["shelf_list.arguments"], options?: CallOptions): Promise<Schemas["shelf_list.result"]>;
    /**
     * Return the items whose `turn` best answers a query, each correction above what it corrects.
     *
     * Args:
     *     query: Any text.
     *     folder: Search only below this folder.
     *     limit: The most matches.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    search(args: Schemas["shelf_search.arguments"], options?: CallOptions): Promise<Schemas["shelf_search.result"]>;
    /**
     * Erase items, with their turns. It cannot be undone.
     *
     * Args:
     *     keys: The items' paths.
     *     folders: Folders, below which every item is erased.
     *
     * Returns:
     *     A signed receipt, or `None` if there was nothing to erase.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner.
     */
    erase(args?: Schemas["shelf_erase.arguments"], options?: CallOptions): Promise<Schemas["shelf_erase.result"]>;
  };
  readonly sources: {
    /**
     * Import transcripts, rule files, notes, exports, or another tool's store. Only what is new is stored.
     *
     * Args:
     *     file: A file, a folder or a ZIP.
     *     dry_run: Count what would be stored, and store nothing.
     *     format: The format. By default it is detected.
     *     here: Store it all in this project, and not in the projects that it came from.
     *     dates: Whether 01/02/2024 has its day first (`dmy`) or its month (`mdy`).
     *     progress: Told how much is done, and of how much.
     *
     * Returns:
     *     Counts of what was stored and skipped, any problems, and the batch that `undo` takes.
     *
     * Raises:
     *     InvalidInputError: The file cannot be read, or is in no known format.
     *     NotPermittedError: The caller is an agent.
     *
     * Send the records that you read from the files, in parts that all have the same `batch`.
     *
     * Needs the role owner.
     */
    load(args: Schemas["sources_load.arguments"], options?: CallOptions): Promise<Schemas["sources_load.result"]>;
    /**
     * Return the tenant's imports, oldest first.
     *
     * Needs the role reader, for all projects.
     */
    batches(args?: Schemas["sources_batches.arguments"], options?: CallOptions): Promise<Schemas["sources_batches.result"]>;
    /**
     * Remove what an import stored, and bring back what it superseded.
     *
     * Args:
     *     batch: The import, as `batches` names it. By default, the last.
     *
     * Returns:
     *     What was removed and brought back.
     *
     * Raises:
     *     NotFoundError: There is no such import.
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner, for all projects.
     */
    undo(args?: Schemas["sources_undo.arguments"], options?: CallOptions): Promise<Schemas["sources_undo.result"]>;
    /**
     * Read each memory's source again, and return which sources have changed or are gone.
     *
     * Needs the role reader.
     */
    check(args?: Schemas["sources_check.arguments"], options?: CallOptions): Promise<Schemas["sources_check.result"]>;
    /**
     * Return what a memory's file now says in its place, or `None` if it says nothing like it.
     *
     * Args:
     *     key_or_id: The memory.
     *
     * Raises:
     *     InvalidInputError: The memory has no file, or that cannot be read.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The store is on a team's server, which reads no files.
     *
     * Needs the role owner.
     */
    presentText(args: Schemas["sources_present_text.arguments"], options?: CallOptions): Promise<Schemas["sources_present_text.result"]>;
    /**
     * Sync the note that this passage came from, and return whether that changed anything.
     *
     * Args:
     *     id: The passage.
     *
     * Raises:
     *     InvalidInputError: The memory is no passage, or its file cannot be read.
     *     NotFoundError: No memory has that key or id here.
     *     NotPermittedError: The caller is an agent, or the store is on a team's server.
     *
     * Needs the role owner.
     */
    reread(args: Schemas["sources_reread.arguments"], options?: CallOptions): Promise<Schemas["sources_reread.result"]>;
  };
  readonly upkeep: {
    /**
     * Return the store's location, its counts, its embedder, and anything that weakens recall.
     *
     * It loads no model.
     *
     * Give the store's location as `server`, and not the real one.
     *
     * Needs the role reader.
     */
    status(args?: Schemas["upkeep_status.arguments"], options?: CallOptions): Promise<Schemas["upkeep_status.result"]>;
    /**
     * Mend a damaged index, and embed every memory that lacks a vector.
     *
     * Args:
     *     embedder: Switch to this embedder, as `stet.open` takes it. By default the store keeps its own.
     *     progress: Told how many memories are done, and of how many.
     *
     * Returns:
     *     How many memories were embedded.
     *
     * Raises:
     *     ModelError: The embedder cannot be loaded or run.
     *     NotPermittedError: The caller is an agent.
     *
     * Keep the store's embedder: a token cannot choose a model.
     *
     * Needs the role owner, for all projects.
     */
    reindex(args?: Schemas["upkeep_reindex.arguments"], options?: CallOptions): Promise<Schemas["upkeep_reindex.result"]>;
    /**
     * Return the tenant's policy, after making any changes to it.
     *
     * Args:
     *     **changes: New values for `revision`, `judge`, `max_records` or `expire_after`.
     *
     * Raises:
     *     InvalidInputError: The policy has no such field.
     *     NotPermittedError: The caller is an agent, and gives changes.
     *
     * Needs the role reader.
     */
    policy(args?: Schemas["upkeep_policy.arguments"], options?: CallOptions): Promise<Schemas["upkeep_policy.result"]>;
    /**
     * Erase what has expired, and then the least valuable memories beyond the cap, in all of the tenant's projects.
     *
     * Args:
     *     max_records: The cap. By default, the policy's.
     *     dry_run: Erase nothing.
     *
     * Returns:
     *     The memories that were erased, or would be.
     *
     * Raises:
     *     NotPermittedError: The caller is an agent.
     *
     * Needs the role owner, for all projects.
     */
    prune(args?: Schemas["upkeep_prune.arguments"], options?: CallOptions): Promise<Schemas["upkeep_prune.result"]>;
    /**
     * Write out all of this tenant's memories, or only those of the scope that is open.
     *
     * Args:
     *     out: An open text file.
     *     format: `jsonl` imports back whole, and `markdown` is for reading.
     *     everywhere: False gives only this project, or the global scope.
     *
     * Raises:
     *     InvalidInputError: `out` is not an open file.
     *     NotFoundError: Only this project was asked for, and there is none of its name.
     *     NotPermittedError: The caller is an agent.
     *
     * Return the export whole. If it were streamed, a slow reader would hold the tenant's index.
     *
     * Needs the role owner, for all projects.
     */
    export(args?: Schemas["upkeep_export.arguments"], options?: CallOptions): Promise<Schemas["upkeep_export.result"]>;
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
  {"group":"audit","name":"verify","method":"POST","path":"/v1/audit/verify","takesKey":false,"isWrapped":false},
  {"group":"audit","name":"head","method":"POST","path":"/v1/audit/head","takesKey":false,"isWrapped":false},
  {"group":"audit","name":"entries","method":"POST","path":"/v1/audit/entries","takesKey":false,"isWrapped":true},
  {"group":"erasure","name":"plan","method":"POST","path":"/v1/erasure/plan","takesKey":false,"isWrapped":false},
  {"group":"erasure","name":"apply","method":"POST","path":"/v1/erasure/apply","takesKey":true,"isWrapped":false},
  {"group":"erasure","name":"finish","method":"POST","path":"/v1/erasure/finish","takesKey":false,"isWrapped":false},
  {"group":"erasure","name":"receipts","method":"POST","path":"/v1/erasure/receipts","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"check","method":"POST","path":"/v1/guard/check","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"screen","method":"POST","path":"/v1/guard/screen","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"approve","method":"POST","path":"/v1/guard/approve","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"forbid","method":"POST","path":"/v1/guard/forbid","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"revoke","method":"POST","path":"/v1/guard/revoke","takesKey":true,"isWrapped":false},
  {"group":"guard","name":"rules","method":"POST","path":"/v1/guard/rules","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"environment","method":"POST","path":"/v1/guard/environment","takesKey":false,"isWrapped":true},
  {"group":"guard","name":"applicability","method":"POST","path":"/v1/guard/applicability","takesKey":false,"isWrapped":false},
  {"group":"machines","name":"status","method":"POST","path":"/v1/machines/status","takesKey":false,"isWrapped":false},
  {"group":"machines","name":"list","method":"POST","path":"/v1/machines/list","takesKey":false,"isWrapped":true},
  {"group":"projects","name":"list","method":"POST","path":"/v1/projects/list","takesKey":false,"isWrapped":true},
  {"group":"projects","name":"rename","method":"POST","path":"/v1/projects/rename","takesKey":true,"isWrapped":true},
  {"group":"projects","name":"merge","method":"POST","path":"/v1/projects/merge","takesKey":true,"isWrapped":true},
  {"group":"projects","name":"switch","method":"POST","path":"/v1/projects/switch","takesKey":true,"isWrapped":true},
  {"group":"review","name":"read","method":"POST","path":"/v1/review/read","takesKey":false,"isWrapped":false},
  {"group":"review","name":"conversations","method":"POST","path":"/v1/review/conversations","takesKey":false,"isWrapped":true},
  {"group":"review","name":"browseConversations","method":"POST","path":"/v1/review/browse_conversations","takesKey":false,"isWrapped":false},
  {"group":"review","name":"transcript","method":"POST","path":"/v1/review/transcript","takesKey":false,"isWrapped":false},
  {"group":"review","name":"state","method":"POST","path":"/v1/review/state","takesKey":false,"isWrapped":true},
  {"group":"review","name":"changes","method":"POST","path":"/v1/review/changes","takesKey":false,"isWrapped":true},
  {"group":"review","name":"brief","method":"POST","path":"/v1/review/brief","takesKey":false,"isWrapped":true},
  {"group":"review","name":"conflicts","method":"POST","path":"/v1/review/conflicts","takesKey":false,"isWrapped":true},
  {"group":"review","name":"timelines","method":"POST","path":"/v1/review/timelines","takesKey":false,"isWrapped":true},
  {"group":"review","name":"commitments","method":"POST","path":"/v1/review/commitments","takesKey":false,"isWrapped":true},
  {"group":"review","name":"browse","method":"POST","path":"/v1/review/browse","takesKey":false,"isWrapped":false},
  {"group":"review","name":"summary","method":"POST","path":"/v1/review/summary","takesKey":false,"isWrapped":false},
  {"group":"review","name":"replacements","method":"POST","path":"/v1/review/replacements","takesKey":false,"isWrapped":true},
  {"group":"review","name":"unreviewed","method":"POST","path":"/v1/review/unreviewed","takesKey":false,"isWrapped":true},
  {"group":"review","name":"queue","method":"POST","path":"/v1/review/queue","takesKey":false,"isWrapped":false},
  {"group":"review","name":"orient","method":"POST","path":"/v1/review/orient","takesKey":false,"isWrapped":false},
  {"group":"review","name":"injections","method":"POST","path":"/v1/review/injections","takesKey":false,"isWrapped":true},
  {"group":"review","name":"resolve","method":"POST","path":"/v1/review/resolve","takesKey":true,"isWrapped":false},
  {"group":"review","name":"undo","method":"POST","path":"/v1/review/undo","takesKey":true,"isWrapped":false},
  {"group":"review","name":"unlink","method":"POST","path":"/v1/review/unlink","takesKey":true,"isWrapped":false},
  {"group":"review","name":"close","method":"POST","path":"/v1/review/close","takesKey":true,"isWrapped":false},
  {"group":"review","name":"pin","method":"POST","path":"/v1/review/pin","takesKey":true,"isWrapped":false},
  {"group":"review","name":"correct","method":"POST","path":"/v1/review/correct","takesKey":true,"isWrapped":false},
  {"group":"review","name":"notice","method":"POST","path":"/v1/review/notice","takesKey":false,"isWrapped":true},
  {"group":"review","name":"keep","method":"POST","path":"/v1/review/keep","takesKey":true,"isWrapped":false},
  {"group":"review","name":"drop","method":"POST","path":"/v1/review/drop","takesKey":true,"isWrapped":false},
  {"group":"review","name":"move","method":"POST","path":"/v1/review/move","takesKey":true,"isWrapped":false},
  {"group":"review","name":"share","method":"POST","path":"/v1/review/share","takesKey":false,"isWrapped":false},
  {"group":"review","name":"unshare","method":"POST","path":"/v1/review/unshare","takesKey":false,"isWrapped":false},
  {"group":"review","name":"quote","method":"POST","path":"/v1/review/quote","takesKey":true,"isWrapped":false},
  {"group":"review","name":"logInjection","method":"POST","path":"/v1/review/log_injection","takesKey":true,"isWrapped":true},
  {"group":"shelf","name":"put","method":"POST","path":"/v1/shelf/put","takesKey":true,"isWrapped":true},
  {"group":"shelf","name":"get","method":"POST","path":"/v1/shelf/get","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"list","method":"POST","path":"/v1/shelf/list","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"search","method":"POST","path":"/v1/shelf/search","takesKey":false,"isWrapped":true},
  {"group":"shelf","name":"erase","method":"POST","path":"/v1/shelf/erase","takesKey":true,"isWrapped":true},
  {"group":"sources","name":"load","method":"POST","path":"/v1/sources/load","takesKey":false,"isWrapped":false},
  {"group":"sources","name":"batches","method":"POST","path":"/v1/sources/batches","takesKey":false,"isWrapped":true},
  {"group":"sources","name":"undo","method":"POST","path":"/v1/sources/undo","takesKey":true,"isWrapped":false},
  {"group":"sources","name":"check","method":"POST","path":"/v1/sources/check","takesKey":false,"isWrapped":false},
  {"group":"sources","name":"presentText","method":"POST","path":"/v1/sources/present_text","takesKey":false,"isWrapped":true},
  {"group":"sources","name":"reread","method":"POST","path":"/v1/sources/reread","takesKey":true,"isWrapped":false},
  {"group":"upkeep","name":"status","method":"POST","path":"/v1/upkeep/status","takesKey":false,"isWrapped":false},
  {"group":"upkeep","name":"reindex","method":"POST","path":"/v1/upkeep/reindex","takesKey":false,"isWrapped":true},
  {"group":"upkeep","name":"policy","method":"POST","path":"/v1/upkeep/policy","takesKey":false,"isWrapped":false},
  {"group":"upkeep","name":"prune","method":"POST","path":"/v1/upkeep/prune","takesKey":true,"isWrapped":true},
  {"group":"upkeep","name":"export","method":"POST","path":"/v1/upkeep/export","takesKey":false,"isWrapped":true},
  {"name":"whoami","method":"GET","path":"/v1/whoami","takesKey":false,"isWrapped":false},
  {"name":"health","method":"GET","path":"/health","takesKey":false,"isWrapped":false},
];
