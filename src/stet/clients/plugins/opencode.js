import { resolve as resolvePath } from "node:path";

export const Stet = async ({ client, directory }) => {
  const parents = new Map(); // for each session, the one that spawned it, if any
  const briefed = new Set();
  const compacted = new Set(); // sessions whose context was emptied since their last brief
  const compacting = new Set(); // the text that these are writing is a summary, and no reply
  const commanded = new Set(); // the next message of these is a command's template, which nobody typed
  const pending = new Map(); // by tool call, the answer whose context goes with its result

  /** Return the fields that name a session. A subagent's belongs to the conversation that spawned it. */
  async function about(id) {
    if (!parents.has(id)) {
      const session = await client.session.get({ path: { id } }).catch(() => undefined);
      parents.set(id, session?.data?.parentID);
    }
    const parent = parents.get(id);
    return parent ? { ...(await about(parent)), agent_id: id } : { session_id: id, cwd: directory };
  }

  /** Return the answer that holds the brief, if the session's context lacks it. */
  async function brief(id) {
    if (briefed.has(id)) return undefined;
    briefed.add(id);
    return ask("SessionStart", { ...(await about(id)), source: compacted.delete(id) ? "compact" : "resume" });
  }

  async function step({ sessionID, tool, callID }, args) {
    const session = await about(sessionID);
    const cwd = typeof args?.workdir === "string" ? resolvePath(directory, args.workdir) : directory;
    return { ...session, cwd, tool_name: tool, tool_input: args, tool_use_id: callID };
  }

  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      compacting.delete(sessionID);
      const typed = parts.filter((part) => part.type === "text" && !part.synthetic);
      const opening = await brief(sessionID);
      const recalled = await ask("UserPromptSubmit", {
        ...(await about(sessionID)),
        prompt: typed.map((part) => part.text).join("\n"),
        prompt_id: message.id,
        source: commanded.delete(sessionID) ? "command" : "user",
      });
      const text = contextOf(opening, recalled);
      if (text) {
        const id = `${message.id.replace(/^msg/, "prt")}stet`;
        parts.unshift({ id, sessionID, messageID: message.id, type: "text", text, synthetic: true });
      }
    },

    "command.execute.before": async ({ sessionID }) => {
      commanded.add(sessionID);
    },

    "tool.execute.before": async (call, { args }) => {
      const answer = await ask("PreToolUse", await step(call, args));
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason);
      if (answer.additionalContext) pending.set(call.callID, answer);
    },

    "tool.execute.after": async (call, result) => {
      const response = { output: result?.output, exit_code: result?.metadata?.exit };
      await ask("PostToolUse", { ...(await step(call, call.args)), tool_response: response });
      if (typeof result?.output !== "string") return;
      const text = contextOf(await brief(call.sessionID), pending.get(call.callID));
      pending.delete(call.callID);
      if (text) result.output += `\n\n${text}`;
    },

    "experimental.text.complete": async ({ sessionID, partID }, { text }) => {
      if (compacting.has(sessionID)) return;
      await ask("Stop", { ...(await about(sessionID)), last_assistant_message: text, reply_id: partID });
    },

    "experimental.session.compacting": async ({ sessionID }) => {
      compacting.add(sessionID);
    },

    event: async ({ event }) => {
      if (event.type !== "session.compacted") return;
      const id = event.properties.sessionID;
      compacting.delete(id);
      briefed.delete(id);
      compacted.add(id);
    },
  };
};
