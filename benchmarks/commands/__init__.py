"""The guard's patterns against the commands that agents really ran."""
