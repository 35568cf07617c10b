"""Run by Hermes's interpreter: its own search over the turns on standard input. It prints the refs that were found."""

import json
import sys

from hermes_state import SessionDB
from tools.session_search_tool import session_search


def main() -> None:
    task, db, refs = json.load(sys.stdin), SessionDB(), {}
    for name in dict.fromkeys(turn["conversation"] for turn in task["turns"]):
        db.create_session(name, "cli")
    for turn in task["turns"]:
        refs[db.append_message(turn["conversation"], turn["role"], turn["text"], timestamp=turn["at"])] = turn["ref"]

    def found(forms: dict[str, str]) -> dict[str, list[str]]:
        """The tool names one turn in each of five sessions. The index beneath it ranks turns, as Stet does."""
        ways = {}
        for form, query in forms.items():
            sessions = json.loads(session_search(query, limit=5, db=db))["results"]
            ways[f"Hermes's tool, {form}"] = [refs[session["match_message_id"]] for session in sessions]
            ways[f"Hermes's index, {form}"] = [refs[row["id"]] for row in db.search_messages(query, limit=5)]
        return ways

    json.dump([found(forms) for forms in task["queries"]], sys.stdout)


if __name__ == "__main__":
    main()
