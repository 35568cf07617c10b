"""Whether an approval, a prohibition or a memory applies to an action."""
