"""Whether the guard holds, and whether a project keeps to what it has learnt."""
