import { execFile } from "node:child_process";

const PATIENCE = 14_000; // milliseconds. OpenClaw blocks a tool whose hook takes 15 seconds

/** Run `stet-hook` on one event, and return its answer. If the hook fails, the answer is empty. */
function ask(event, fields) {
  return new Promise((resolve) => {
    const [program, ...options] = COMMAND;
    const child = execFile(program, options, { timeout: PATIENCE, windowsHide: true }, (_, output) => {
      resolve(output);
    });
    child.stdin.on("error", () => {});
    child.stdin.end(JSON.stringify({ hook_event_name: event, ...fields }));
  })
    .then((output) => JSON.parse(output).hookSpecificOutput ?? {})
    .catch(() => ({}));
}

/** Return what these answers have for the model, as one text. */
function contextOf(...answers) {
  return answers.map((answer) => answer?.additionalContext).filter(Boolean).join("\n");
}
