import { resolve as resolvePath } from "node:path";

/** Tell whether only the owner speaks and reads in this run. Anybody may be behind a message from a chat channel. */
function isPrivate(run, config) {
  if (/:(group|channel):/.test(run.sessionKey ?? "")) return false;
  if (!run.senderId) return true;
  const owners = (config?.commands?.ownerAllowFrom ?? []).map(String);
  return owners.includes(run.senderId) || owners.includes(`${run.channel ?? run.messageProvider}:${run.senderId}`);
}

/** Tell whether a person wrote the prompt, and not a timer, a heartbeat or another session. */
function isTyped(run) {
  return (run.trigger ?? "user") === "user" && (run.inputProvenance?.kind ?? "external_user") === "external_user";
}

function textOf(content) {
  if (!Array.isArray(content)) return typeof content === "string" ? content : "";
  return content.filter((block) => block.type === "text").map((block) => block.text).join("\n");
}

export default {
  id: "stet",
  name: "Stet",
  register(api) {
    // By key, what a session's latest prompt told. OpenClaw loads a plugin several times, and all copies must know.
    const sessions = (globalThis[Symbol.for("stet.sessions")] ??= new Map());
    const keyOf = (run) => run.sessionKey ?? run.sessionId;

    function about(run) {
      const cwd = run.workspaceDir ?? sessions.get(keyOf(run))?.cwd ?? api.config?.agents?.defaults?.workspace;
      const subagent = keyOf(run)?.includes(":subagent:") ? { agent_id: keyOf(run) } : {};
      return { session_id: run.sessionId ?? run.sessionKey, cwd, ...subagent };
    }

    function step({ toolName, params, toolCallId }, run) {
      const session = about(run);
      const cwd = typeof params?.workdir === "string" ? resolvePath(session.cwd ?? "", params.workdir) : session.cwd;
      return { ...session, cwd, tool_name: toolName, tool_input: params, tool_use_id: toolCallId };
    }

    api.on("before_prompt_build", async (event, run) => {
      const sender = sessions.get(run.inputProvenance?.sourceSessionKey);
      const isShared = !isPrivate(run, api.config) || sender?.isShared === true;
      sessions.set(keyOf(run), { cwd: run.workspaceDir, isShared, keepsReply: !isShared && isTyped(run) });
      if (isShared) return undefined;
      // OpenClaw leaves a turn's added context out of later turns, so each turn is told afresh.
      const opening = await ask("SessionStart", { ...about(run), source: "clear" });
      const recalled = await ask("UserPromptSubmit", {
        ...about(run),
        prompt: event.currentUserMessage ?? event.prompt,
        prompt_id: event.currentUserMessageId ?? run.runId,
        source: isTyped(run) ? "user" : "system",
      });
      return { prependContext: contextOf(opening, recalled) || undefined };
    });

    api.on("before_tool_call", async (event, run) => {
      const { permissionDecision: decision, permissionDecisionReason: reason } = await ask("PreToolUse", step(event, run));
      if (decision === "deny") return { block: true, blockReason: reason };
      if (decision === "ask") return { requireApproval: { title: "Stet", description: reason, timeoutBehavior: "deny" } };
      return undefined;
    });

    api.on("after_tool_call", async (event, run) => {
      if (sessions.get(keyOf(run))?.isShared !== false) return;
      const code = event.result?.details?.exitCode;
      if (event.error && code === undefined) return; // it was blocked, or did not start
      const response = { output: textOf(event.result?.content), exit_code: code };
      await ask("PostToolUse", { ...step(event, run), tool_response: response });
    });

    api.on("agent_end", async (event, run) => {
      const last = event.messages.at(-1);
      if (sessions.get(keyOf(run))?.keepsReply && last?.role === "assistant") {
        const id = run.runId && `${run.runId}-reply`;
        await ask("Stop", { ...about(run), last_assistant_message: textOf(last.content), reply_id: id });
      }
    });
  },
};
